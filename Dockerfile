FROM python:3.12-slim
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source \
    && useradd --create-home hive && install -d -o hive /data
USER hive
ENV HIVE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["hive"]
CMD ["serve", "--host", "0.0.0.0"]

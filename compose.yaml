# Hive on PostgreSQL and Redis. Put HIVE_SECRET_KEY and POSTGRES_PASSWORD in .env: see docs/deployment.md.
x-hive: &hive
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 2m
  env_file: .env
  environment:
    HIVE_URL: ${HIVE_URL:-http://127.0.0.1:8000}
    HIVE_SECRET_KEY: ${HIVE_SECRET_KEY:?Set HIVE_SECRET_KEY in .env}
    DATABASE_URL: postgresql://hive@postgres/hive
    PGPASSWORD: ${POSTGRES_PASSWORD}  # Outside the URL, it may have any character.
    REDIS_URL: redis://redis:6379/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *hive
    command: serve --only web --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *hive
    command: serve --only worker
  beat:
    <<: *hive
    command: serve --only beat
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hive
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: pg_isready -h 127.0.0.1 -U hive, interval: 2s, retries: 30}
  redis:
    image: valkey/valkey:8
    restart: unless-stopped
    command: valkey-server --save "" --maxmemory-policy noeviction

volumes:
  postgres:

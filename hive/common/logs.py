"""One JSON object a line. Pass `extra={"execution": id}` to tie a line to a call."""

import logging
from datetime import UTC, datetime

from hive.common import jsontext


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": record.processName,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if execution := getattr(record, "execution", None):
            line["execution"] = execution
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return jsontext.dumps(line)


class WithoutRefusals(logging.Filter):
    """Django logs every 503 as an error, which under overload would add to the load."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", None) != 503

"""A server's log: one JSON object on each line, or plain lines on a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime


class Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and record.exc_info[0]:
            # An exception's own message may quote a query or a document, so only its kind and place are kept.
            frames = traceback.extract_tb(record.exc_info[2])
            fields |= {"error": record.exc_info[0].__name__, "stack": [f"{f.filename}:{f.lineno}" for f in frames]}
        if sys.stderr.isatty():
            return " ".join([record.getMessage(), *map(str, fields.values())])
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"time": time, "level": record.levelname.lower(), "message": record.getMessage(), **fields})


def log_as_a_server() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)

"""A service's log: one JSON object a line, on standard error."""

import json
import logging
import sys
from datetime import UTC, datetime

# These log each request or each start again, in prose.
_QUIET_LIBRARIES = ("a2a", "httpcore", "httpx", "uvicorn")


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        # ASCII escapes keep a peer's control characters off a terminal.
        return json.dumps(line, default=str)


def log_as_json(service: str, level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines(service))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    for name in _QUIET_LIBRARIES:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))


def log_event(event: str, level: int = logging.INFO, /, **fields: object) -> None:
    logging.getLogger("higgle").log(level, event, extra={"fields": fields})

"""Logging. Logs never hold a document's text or a secret."""

import json
import logging
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from ablage_common import context
from ablage_common.settings import ServiceSettings

log = logging.getLogger(__name__)


class TextFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__(f"%(asctime)s {service}: %(message)s", "%H:%M:%S")

    def formatException(self, exc_info: Any) -> str:
        """Types and places only. An unforeseen error's message can quote a document, as PostgreSQL's quote rows."""
        chain: list[BaseException] = []
        error = exc_info[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nwhich led to:\n".join(map(_without_message, reversed(chain)))


class JsonFormatter(TextFormatter):
    """A record is about the context's document, unless it names one in `extra={"document_id": ...}`."""

    def __init__(self, service: str) -> None:
        super().__init__(service)
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.getMessage(),
            "request_id": context.current().request_id,
            "document_id": getattr(record, "document_id", context.current().document_id),
            "traceback": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({key: value for key, value in entry.items() if value}, ensure_ascii=False)


def configure(service: str, settings: ServiceSettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter((JsonFormatter if settings.log_format == "json" else TextFormatter)(service))
    # Libraries stay at warnings: below that, some log addresses, queries and their parameters.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("ablage_common", f"ablage_{service}"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    threading.excepthook = lambda ended: log.error("A thread ended with an error", exc_info=ended.exc_value)


def _without_message(error: BaseException) -> str:
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    cause = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
    return "".join(traceback.format_tb(error.__traceback__)) + kind + cause

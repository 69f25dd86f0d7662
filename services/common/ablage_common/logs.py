"""Logging. Logs never hold a document's text or a secret."""

import json
import logging
from datetime import UTC, datetime

from ablage_common import context
from ablage_common.settings import ServiceSettings


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.getMessage(),
            "request_id": context.current().request_id,
            "document_id": context.current().document_id,
            "traceback": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({key: value for key, value in entry.items() if value}, ensure_ascii=False)


def configure(service: str, settings: ServiceSettings) -> None:
    handler = logging.StreamHandler()
    plain = logging.Formatter(f"%(asctime)s {service}: %(message)s", "%H:%M:%S")
    handler.setFormatter(JsonFormatter(service) if settings.log_format == "json" else plain)
    # Libraries stay at warnings: below that, some log addresses, queries and their parameters.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("ablage_common", f"ablage_{service}"):
        logging.getLogger(package).setLevel(settings.log_level.upper())

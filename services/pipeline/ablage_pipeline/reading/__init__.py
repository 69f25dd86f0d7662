"""Reading files: their text, their pages as pictures, and OCR.

The worker imports only this module, `tasks`, `text` and `tools.installed`. The rest loads large libraries and runs
in child processes.
"""

from dataclasses import dataclass, field
from pathlib import Path

from ablage_common.limits import MAX_TEXT_BYTES, MIB

MAX_PAGES = 10_000
# The largest phone cameras take 200 million.
MAX_PIXELS = 250_000_000
# Of the parts that are read: the XML within an office document, or an invoice within a PDF.
MAX_UNPACKED_BYTES = 128 * MIB
MAX_MEMORY_BYTES = 4096 * MIB

DAMAGED_PAGE = "The PDF is corrupt: a page cannot be drawn. Get a new copy and add that."
TOO_MUCH_TEXT = f"It holds more than {MAX_TEXT_BYTES // MIB} MiB of text. Split it and add the parts."


class Unreadable(Exception):
    """The file or page is at fault. The message is for users: it names the cause and what to do."""


class Crashed(Exception):
    """A child process died, ran out of time or met an error that may not be the file's fault."""


@dataclass(frozen=True)
class Source:
    """A job's own copy of an original."""

    path: Path
    mime_type: str


@dataclass(frozen=True)
class Page:
    """`method`, `confidence` and `reason` are those of the message PageReading."""

    text: str = ""
    method: str = "text"
    confidence: int = 0
    reason: str = ""
    # Of a first page that has positions: its text in rows, from which the date is read. It is not stored.
    layout: str = field(default="", compare=False)


@dataclass(frozen=True)
class Reading:
    pages: list[Page]
    engine: str
    # The fields of the message Invoice.
    invoice: dict[str, str] = field(default_factory=dict)

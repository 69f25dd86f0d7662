"""Plain text."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from ablage_common.limits import MAX_TEXT_BYTES
from ablage_pipeline.reading import TOO_MUCH_TEXT, Reading, Unreadable
from ablage_pipeline.reading.formats import Format, flowing


class PlainText(Format):
    def read(self, path: Path) -> Reading:
        # UTF-16 takes two bytes for what is stored in one.
        if path.stat().st_size > 2 * MAX_TEXT_BYTES:
            raise Unreadable(TOO_MUCH_TEXT)
        return flowing(decode(path.read_bytes()), "text")


def decode(content: bytes, declared: str = "utf-8") -> str:
    """By its byte order mark, or else the first encoding that fits. A statistical guess misreads short texts."""
    return UnicodeDammit(content, user_encodings=[declared, "utf-8", "cp1252", "cp850"]).unicode_markup or ""

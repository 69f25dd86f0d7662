"""Plain text."""

from pathlib import Path

import charset_normalizer

from ablage_common.limits import MAX_TEXT_BYTES
from ablage_pipeline.reading import TOO_MUCH_TEXT, Reading, Unreadable
from ablage_pipeline.reading.formats import Format, flowing


class PlainText(Format):
    def read(self, path: Path) -> Reading:
        # UTF-16 takes two bytes for what is stored in one.
        if path.stat().st_size > 2 * MAX_TEXT_BYTES:
            raise Unreadable(TOO_MUCH_TEXT)
        if (text := decode(path.read_bytes())) is None:
            raise Unreadable("The text's encoding is unknown. Save it as UTF-8 and add that.")
        return flowing(text, "text")


def decode(content: bytes) -> str | None:
    """Given every code page to choose from, the guess takes a short German text for Baltic or Chinese."""
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    guess = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=10).best()
    return None if guess is None else str(guess)

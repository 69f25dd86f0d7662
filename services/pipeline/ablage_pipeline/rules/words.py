"""Text made comparable."""

import re
import unicodedata

INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
ACCENTS = re.compile("[\u0300-\u036f]")
WORD = re.compile(r"[^\W_]+")
# Müller, Mueller and OCR's Muller are one name.
UMLAUT = re.compile("(?<=[aou])e")


def visible(text: str) -> str:
    """Without the characters that cannot be seen or stored."""
    return INVISIBLE.sub("", unicodedata.normalize("NFC", text))


def tidy(text: str) -> str:
    """The same, and without ligatures and special spaces."""
    return INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def fold(text: str) -> str:
    """In small letters, without accents."""
    return text.lower() if text.isascii() else ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def words(text: str) -> tuple[str, ...]:
    """What is left to compare of a name or a tag, however it is spelt."""
    return tuple(WORD.findall(UMLAUT.sub("", fold(text))))


def shorten(text: str, limit: int) -> str:
    """On one line, and cut between words if it is longer than the limit."""
    text = " ".join(text.split())
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0][: limit - 1].rstrip(",;:-– ") + "…"

"""Rules about a page's text: its clean form, and how two readings of it merge."""

import re
import unicodedata

from ablage_pipeline.reading.garble import is_garbled

SOFT_HYPHEN = "\N{SOFT HYPHEN}"
# NFKC would undo the ligatures too, but it also turns m² into m2.
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# First a terminal's colour codes.
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
# The hyphen of "Ein- und Ausgang" stands for a part that is left out.
SPLIT_WORD = re.compile(r"(?<=[^\W\d_]{2})[-‐¬⸗]\n\n?(?!(?:und|oder|bzw|sowie|bis|and|or)\b)(?=[a-zß-ÿ]{2})")
SPLIT_COMPOUND = re.compile(r"(?<=[^\W\d_]-)\n(?=[A-ZÄÖÜ])")
WORD = re.compile(r"\w+")


def tidy(text: str) -> str:
    """The text of one page, in NFC, without form feeds, unseen characters and runs of empty lines."""
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", text).translate(LIGATURES)).replace("\xa0", " ")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.splitlines())).strip("\n")


def join_split_words(text: str) -> str:
    """A soft hyphen marks the seam. It is not seen and search ignores it, but the printed halves can still be told."""
    marked = SPLIT_COMPOUND.sub("\0", SPLIT_WORD.sub(f"{SOFT_HYPHEN}\0", text))
    # The line now breaks after the word.
    return re.sub("(\0\\S+) ", "\\1\n", marked).replace("\0", "")


def words(text: str) -> list[str]:
    return WORD.findall(text.replace(SOFT_HYPHEN, "").casefold())


def merge(own: str, recognised: str) -> str:
    """A page's own text is exact but may be only a stamp. Unless it is far shorter, it leads and OCR adds lines."""
    # If OCR finds no language either, the page really is a list of codes.
    if is_garbled(own, scanned=True) and not is_garbled(recognised, scanned=True):
        return recognised
    if len(words(own)) >= 0.3 * len(words(recognised)):
        return _with_new_lines(own, recognised, 0.3)
    return _with_new_lines(recognised, own, 0)


def _with_new_lines(text: str, other: str, share: float) -> str:
    """Add the other's lines in which more than this share of the words is new."""
    known = set(words(text))
    lines = [line for line in other.splitlines() if sum(w not in known for w in words(line)) > share * len(words(line))]
    return "\n\n".join(filter(None, [text, "\n".join(lines)]))

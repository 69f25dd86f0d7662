"""Tells language from what a broken font map or a poor OCR layer gives, without a dictionary."""

import math
import re
import unicodedata
from collections.abc import Callable

SAMPLE_CHARACTERS = 5000
# Control characters and private use are what remains of a glyph that maps to no letter.
UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Strokes, figures and capitals in the midst of a word.
JUMBLE = re.compile(r"[^\W\d][|\\^~{}<>`]+[^\W\d]|[a-z]\d+[a-z]+\d|[a-z][A-Z]+[a-z]{1,2}[A-Z]")
PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{2,}")
NUMBER = re.compile(r"[(<>+±€$£-]*[\d.,]+[%€$£)*+,.;-]*")
LATIN_WORD = re.compile(r"[A-Za-zÀ-ž]{4,}")
# The share of a page's characters.
MAX_NONSENSE = 0.3
# These make up a half to two thirds of any language in Latin letters, and a third of letters chosen at random.
COMMON_LETTERS = "aeilnorst"


def is_garbled(text: str, scanned: bool = False) -> bool:
    """Codes and formulas look like misread words, so on a page that is no scan they are given the benefit."""
    tokens = text[:SAMPLE_CHARACTERS].split()

    def share(*tests: Callable[[str], object]) -> float:
        return sum(len(token) for token in odd if any(test(token) for test in tests)) / max(1, sum(map(len, tokens)))

    odd = [token for token in tokens if not PLAIN_WORD.fullmatch(token)]
    if scanned:
        nonsense = share(_is_unmapped, _is_symbols, _is_jumbled)
    else:
        wordless = len(PLAIN_WORD.findall(text[:SAMPLE_CHARACTERS])) <= sum(map(len, tokens)) / 100
        nonsense = share(_is_unmapped, _is_symbols) if wordless else share(_is_unmapped)
    return nonsense > MAX_NONSENSE or _is_scattered(tokens) or _has_wrong_letters(tokens)


def _is_unmapped(token: str) -> bool:
    """Alone, such a character is a bullet from a symbol font."""
    accents = sum("\xa1" <= character <= "ÿ" for character in token)
    return (len(token) > 1 and bool(UNMAPPED.search(token))) or (len(set(token)) > 3 and accents > 0.6 * len(token))


def _is_symbols(token: str) -> bool:
    """Mostly marks, and yet neither a number nor a ruled line."""
    if len(set(token)) <= 3 or NUMBER.fullmatch(token) or "..." in token or "___" in token:
        return False
    return sum(unicodedata.category(character)[0] in "LMN" for character in token) < 0.4 * len(token)


def _is_jumbled(token: str) -> bool:
    """A longer one is an id or an address."""
    return len(token) <= 16 and bool(JUMBLE.search(token))


def _is_scattered(tokens: list[str]) -> bool:
    singles = sum(
        len(token) == 1 and ((token.isascii() and token.isalpha()) or bool(UNMAPPED.match(token))) for token in tokens
    )
    return len(tokens) > 10 and singles > 0.6 * len(tokens)


def _has_wrong_letters(tokens: list[str]) -> bool:
    """Each word counts once, since a table repeats its few. The fewer the letters, the more is left to chance."""
    words = {word.lower() for token in tokens if LATIN_WORD.fullmatch(word := token.strip(".,:;!?()"))}
    letters = [letter for letter in "".join(words) if letter.isascii()]
    common = sum(letter in COMMON_LETTERS for letter in letters)
    return common < min(0.45 * len(letters), 0.58 * len(letters) - 1.5 * math.sqrt(len(letters)))

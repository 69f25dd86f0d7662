"""Tells language from what a broken font map or a poor OCR layer gives, without a dictionary."""

import math
import re
import unicodedata

SAMPLE_CHARACTERS = 5000
# Control characters and private use are what remains of a glyph that maps to no letter.
UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Strokes, figures and capitals in the midst of a word.
JUMBLE = re.compile(r"[^\W\d][|\\^~{}<>`]+[^\W\d]|[a-z]\d+[a-z]+\d|[a-z][A-Z]+[a-z]{1,2}[A-Z]")
LATIN_WORD = re.compile(r"[A-Za-zÀ-ž]{4,}")
# Real pages, with their formulas and codes, stay below a fifth.
MAX_NONSENSE = 0.3
# These make up a half to two thirds of any language in Latin letters, and a third of letters chosen at random.
COMMON_LETTERS = "aeilnorst"


def is_garbled(text: str) -> bool:
    tokens = text[:SAMPLE_CHARACTERS].split()
    nonsense = sum(len(token) for token in tokens if _is_nonsense(token))
    return nonsense > MAX_NONSENSE * sum(map(len, tokens)) or _is_scattered(tokens) or _has_wrong_letters(tokens)


def _is_nonsense(token: str) -> bool:
    """Neither a word, a number, a code nor a ruled line."""
    if token.isalpha() and token.isascii() and token[1:].islower():
        return False
    if UNMAPPED.search(token):
        # Alone, it is a bullet from a symbol font.
        return len(token) > 1
    if len(set(token)) <= 2 or len(token) <= 3 or "..." in token or "___" in token:
        return False
    if sum(unicodedata.category(character)[0] in "LMN" for character in token) < 0.4 * len(token):
        return True
    accents = sum("\x80" <= character <= "ÿ" for character in token)
    return accents > 0.6 * len(token) or bool(JUMBLE.search(token))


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

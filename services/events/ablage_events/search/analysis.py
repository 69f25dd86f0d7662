"""Turns text into lexemes: the one spelling under which a word, a number or a date is stored and looked up.

A lexeme holds only letters, digits, ",", "-" and a leading sign. Any change here needs `ablage rebuild`.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ablage_events.search import compounds, figures

# Where a lexeme starts and ends in tidied text, and the lexeme.
Token = tuple[int, int, str]

# Stands before the rest of a compound.
INSIDE = "~"

MAX_LEXEME_CHARACTERS = 80
# An IBAN has up to 34 characters in 9 groups.
MAX_REFERENCE_CHARACTERS = 34
MAX_REFERENCE_GROUPS = 9

_INVISIBLE = re.compile("\u00ad[ \t\r]*\n[ \t]*|[\0\u00ad\u200b-\u200f\u2060\ufeff]")
_DASH = re.compile("[\u2010-\u2012\u2212]")
# "Haus-\nund Grundbesitz" is no split word.
_SPLIT_WORD = re.compile(r"[-¬](?<=[^\W\d_]{2}.)[ \t\r]*\n\s{0,40}(?=[a-zäöüß])(?!(?:und|oder|bzw|sowie|and|or)\b)")
_ACCENT = re.compile("[\u0300-\u036f]")
_UMLAUT_E = re.compile("e(?<=[aou]e)e*")
_PLAIN_LETTERS = {"æ": "a", "ø": "o", "œ": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "þ": "th"}
_ODD_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")

# Thai, kana and Han put no spaces between words, so each character is a token.
_UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u30fc\u3400-\u9fff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
_TOKEN = re.compile(rf"(?=\d)(?:{figures.PATTERN})|(?:EUR|CHF|USD)(?=\d)|[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
LETTERS_OR_DIGITS = re.compile(r"\d+|[^\W\d]+")
_NO_LETTER = re.compile(r"[\W\d_]+")
_HYPHEN = re.compile(r"-\s*|['’&]")
_IBAN = re.compile(r"[a-z]{2}[0-9]{2}[a-z0-9]{4}[0-9]{7}[a-z0-9]{0,19}")
_INTERNATIONAL = re.compile(r"004[139]0?(\d{6,13})")
_GROUP_GAP = re.compile(r" ?[-–/._)] ?|\s| ?\(")


def tidy(text: str) -> str:
    """Text without ligatures, invisible characters and words that are split across lines."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return _SPLIT_WORD.sub("", _DASH.sub("-", text))


def fold(text: str) -> str:
    """Müller, MUELLER and Muller all become "muller"."""
    return _UMLAUT_E.sub("", _plain(text))


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text.casefold())))
    return _ODD_LETTER.sub(lambda letter: _PLAIN_LETTERS[letter[0]], bare)


@lru_cache(maxsize=8192)
def _lexeme(word: str) -> str:
    return fold(word)[:MAX_LEXEME_CHARACTERS]


def tokens(text: str) -> list[Token]:
    """The words, numbers and dates of tidied text, in order."""
    return [
        (*match.span(), figures.lexeme(match) if match.lastgroup else _lexeme(match[0][: 2 * MAX_LEXEME_CHARACTERS]))
        for match in _TOKEN.finditer(text)
    ]


def parts(text: str, found: Iterable[Token]) -> Iterator[Token]:
    """The lexemes that find the compounds among these by their later parts: "~vertrag" for Mietvertrag."""
    for start, end, lexeme in found:
        if end - start >= 2 * compounds.MIN_PART and lexeme.isalpha():
            yield from ((start, end, part) for part in _parts(text[start : min(end, start + MAX_LEXEME_CHARACTERS)]))


@lru_cache(maxsize=8192)
def _parts(word: str) -> tuple[str, ...]:
    # Folding comes last, as it would take the e from Netto|einkommen.
    letters = _NO_LETTER.sub("", _plain(word))
    return tuple(INSIDE + _UMLAUT_E.sub("", rest) for rest in compounds.rests(letters))


def is_word(lexeme: str) -> bool:
    """Whether it is made of letters, or of letters between which OCR has read a few digits."""
    if lexeme.isalpha():
        return True
    digits = sum(map(str.isdigit, lexeme)) if lexeme.isalnum() else 0
    return digits <= 2 and len(lexeme) - digits >= 4 * digits > 0 and lexeme[-1].isalpha()


def aliases(text: str, found: Sequence[Token]) -> Iterator[Token]:
    """Further lexemes that find a stretch of the text: "email" for E-Mail, "2024" for 14.03.2024."""
    for start, end, lexeme in found:
        if lexeme.isalpha():
            continue
        if lexeme.isdigit():
            yield from dialled(text, [(start, end, lexeme)]) if len(lexeme) > 8 else ()
        elif figures.is_figure(lexeme):
            yield from ((start, end, alias) for alias in figures.coarser(lexeme))
        elif _IBAN.fullmatch(lexeme):
            yield start, end, lexeme[2:]
            yield from _stretches([(start, end, lexeme[i : i + 4]) for i in range(0, len(lexeme), 4)])
        elif not is_word(lexeme) and len(pieces := LETTERS_OR_DIGITS.findall(lexeme)) <= 4:
            yield from ((start, end, piece) for piece in pieces if len(piece) > 1)
    for chain in hyphenated(text, found):
        stretches = [chain] if len(chain) == 2 else [chain, *pairwise(chain)]
        yield from (joined(stretch) for stretch in stretches)
    yield from figures.spelled_out(text)
    for groups in references(text, found):
        yield from _stretches(groups)
        if groups[0][2].startswith(("004", "4")):
            for last in range(2, min(len(groups), MAX_REFERENCE_GROUPS) + 1):
                yield from dialled(text, groups[:last])


def joined(stretch: Sequence[Token]) -> Token:
    return stretch[0][0], stretch[-1][1], fold("".join(token[2] for token in stretch))[:MAX_LEXEME_CHARACTERS]


def hyphenated(text: str, found: Sequence[Token]) -> Iterator[list[Token]]:
    """The chains of words that hyphens, apostrophes or ampersands hold together."""
    chain: list[Token] = []
    for left, right in pairwise(found):
        if text[left[1]] in "-'’&" and _HYPHEN.fullmatch(text, left[1], right[0]) and (left[2] + right[2]).isalpha():
            chain = chain or [left]
            chain.append(right)
        elif chain:
            yield chain
            chain = []
    if chain:
        yield chain


def references(text: str, found: Sequence[Token]) -> Iterator[list[Token]]:
    """The runs of groups that could be one number: DE89 3704 0044, RE-2024/0815, (030) 12 34 56."""
    groups: list[Token] = []
    for token in (*found, (len(text), len(text), "")):
        group = _group(text, token)
        if groups and not (group and _GROUP_GAP.fullmatch(text, groups[-1][1], token[0])):
            if len(groups) > 1 and not all(other[2].isalpha() for other in groups):
                yield groups
            groups = []
        if group:
            groups.append((token[0], token[1], group))


def _group(text: str, token: Token) -> str:
    start, end, lexeme = token
    if lexeme.isalpha():
        tied = text[end : end + 1] in ("-", "/") or text[start - 1 : start] in ("-", "/")
        signs = (end - start <= 4) + tied + text[start:end].isupper()
        return lexeme if signs >= 2 else ""
    if lexeme.isalnum():
        return lexeme
    # What reads as a date or an amount is a group only where it is tied to others: RE-2024-03-14, 12.34.567.
    if figures.is_tied(text, start, end):
        return "".join(filter(str.isdigit, text[start:end]))
    return ""


def _stretches(groups: Sequence[Token]) -> Iterator[Token]:
    """Nothing says where in a run the number starts and ends, so every stretch of it counts."""
    for first, (start, _, lexeme) in enumerate(groups):
        for _, end, group in groups[first + 1 : first + MAX_REFERENCE_GROUPS]:
            lexeme += group
            if len(lexeme) > MAX_REFERENCE_CHARACTERS:
                break
            if not lexeme.isalpha():
                yield start, end, lexeme


def dialled(text: str, groups: Sequence[Token]) -> list[Token]:
    """A phone number from Germany, Austria or Switzerland, as it is dialled there: +49 (0)30 1234 is 0301234."""
    start, end, number = joined(groups)
    match = _INTERNATIONAL.fullmatch(f"00{number}" if text[start - 1 : start] == "+" else number)
    return [(start, end, f"0{match[1]}")] if match else []

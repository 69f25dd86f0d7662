"""Rules about a page's text: its clean form, whether it is language at all, and how two readings of it merge."""

import re
import unicodedata

SOFT_HYPHEN = "\N{SOFT HYPHEN}"
# NFKC would undo the ligatures too, but it also turns m² into m2.
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
# The hyphen of "Ein- und Ausgang" stands for a part that is left out.
SPLIT_WORD = re.compile(
    r"(?<=[^\W\d_]{2})[-‐¬⸗]\n\n?(?!(?:und|oder|bzw|sowie|bis|and|or|to)\b)(?=[a-zß-ÿ]{2})(\S+)[ \n]?"
)
SPLIT_COMPOUND = re.compile(r"(?<=\w-)\n(?=[A-ZÄÖÜ])(\S+)[ \n]?")
WORD = re.compile(r"\w+")

PUNCTUATION = re.compile(r"""[\s.,:;!?'"‚„“”‘’«»()\[\]/@&_*+=%€$£§#°·•–—-]+""")
LATIN = re.compile(r"[A-Za-zÀ-ž]+")
VOWEL = re.compile(r"[aeiouyÀ-ž]", re.IGNORECASE)
CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{5}|q[^u]|[jxq]{2}", re.IGNORECASE)
UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Real pages, with their formulas and codes, stay below a fifth. Broken fonts give more than a half.
MAX_NONSENSE = 0.3


def tidy(text: str) -> str:
    """The text of one page, in NFC, without form feeds, unseen characters and runs of empty lines."""
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", text).translate(LIGATURES)).replace("\xa0", " ")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.splitlines())).strip("\n")


def join_split_words(text: str) -> str:
    """A soft hyphen marks the seam. It is not seen and search ignores it, but the printed halves can still be told."""
    return SPLIT_COMPOUND.sub("\\1\n", SPLIT_WORD.sub(f"{SOFT_HYPHEN}\\1\n", text)).rstrip("\n")


def is_nonsense(token: str) -> bool:
    """Whether a run of characters without a space is neither words, numbers, a code nor a ruled line."""
    if UNMAPPED.search(token):
        # Alone, it is a bullet from a symbol font.
        return len(token) > 1
    if len(set(token)) <= 2:
        return False
    parts = PUNCTUATION.split(token)
    letters = sum(unicodedata.category(character)[0] in "LMN" for character in token)
    if letters < 0.4 * len(token) and len(token) > 3 and "..." not in token and "___" not in token:
        return True
    return any(_is_unspeakable(part) for part in parts if len(part) > 3)


def _is_unspeakable(part: str) -> bool:
    if re.search(r"[^\W\d][|\\^~{}<>`]+[^\W\d]|[a-z]\d+[a-z]+\d|[a-z][A-Z]+[a-z]{1,2}[A-Z]", part):
        return True
    letters = part.lstrip("0123456789")
    if len(letters) < 4 or not LATIN.fullmatch(letters):
        return False
    accents = sum(not character.isascii() for character in letters)
    vowels = len(VOWEL.findall(letters))
    # German piles up consonants, but with the help of ch and sch.
    piled = CONSONANTS.search(re.sub("s?ch|ck|ng|pf|tz|[gpt]h|st", "c", letters.lower()))
    return accents > 0.6 * len(letters) or not vowels or bool(piled)


def nonsense_share(text: str) -> float:
    tokens = text[:10_000].split()
    # A poor OCR layer falls apart into single letters.
    singles = sum(len(token) == 1 and token.isascii() and token.isalpha() for token in tokens)
    unmapped = sum(bool(UNMAPPED.fullmatch(token)) for token in tokens)
    scattered = singles + unmapped if singles + unmapped > 0.6 * len(tokens) and len(tokens) > 10 else 0
    nonsense = sum(len(token) for token in tokens if is_nonsense(token))
    return (nonsense + scattered) / max(1, sum(map(len, tokens)))


def is_garbled(text: str) -> bool:
    return nonsense_share(text) > MAX_NONSENSE


def words(text: str) -> list[str]:
    return WORD.findall(text.replace(SOFT_HYPHEN, "").casefold())


def merge(own: str, recognised: str) -> str:
    """A page's own text is exact but may be only a stamp. The fuller reading leads, and the other adds its lines."""
    if len(words(own)) >= 0.6 * len(words(recognised)):
        return _with_new_lines(own, recognised, 0.3)
    return _with_new_lines(recognised, own, 0)


def _with_new_lines(text: str, other: str, share: float) -> str:
    """Add the other's lines in which more than this share of the words is new."""
    known = set(words(text))
    lines = [line for line in other.splitlines() if sum(w not in known for w in words(line)) > share * len(words(line))]
    return "\n\n".join(filter(None, [text, "\n".join(lines)]))

"""Which German and English words are forms of each other. All words here are lexemes."""

import re

from ablage_events.search.compounds import MIN_PART

STOP_WORDS = frozenset(
    """
    am an auf aus bei beim bis das dem den der des die ein eine einem einen einer eines fur im in ist mein meine meinem
    meinen meiner meines mit nach oder uber um und unser unsere unserem unseren unserer vom von wegen zu zum zur
    a about and at by for from is my of on or our the to with
    """.split()  # noqa: SIM905
)

# "Steuer" and "Frau" have lost the e of their endings to the folding of umlauts, hence "n" and "r".
_ENDINGS = ("e", "en", "n", "s", "es")
_ENGLISH_ENDINGS = ("ed", "ing")
_ADJECTIVE = re.compile(r".{2,}(?:lich|ig|isch|bar|sam|haft|los|end|iv|al|ll|iert)|(?:ge|be|er|ver).{3,}t|privat|alt")
# Few nouns take "er" in the plural. Anywhere else it makes another word: Müll and Müller, Miete and Mieter.
_PLURAL_IN_ER = re.compile(
    r"(?:amt|bad|band|bild|blatt|buch|dach|dorf|fach|feld|gehalt|geld|glas|glied|grab|gut|haus|holz|kind|kleid|kraut"
    r"|land|licht|lied|loch|mann|rad|schild|schloss|tuch|wald|wort)$"
)
# Each pair may stand for each other at the end of a word.
_ALTERNATIONS = (
    ("y", "ies"),
    ("y", "ied"),
    ("nis", "nisse"),
    ("nis", "nissen"),
    ("in", "innen"),
    ("onto", "onten"),
    ("irma", "irmen"),
)
# Nouns and the verbs that they come from. A short stem would join too much: Zeitung and Zeiten.
_DERIVED = re.compile(r"(?:ge)?(.{5,}?)(?:ung|ungen|ance|ation|en|ed|t)")
_VOWELS = frozenset("aeiouy")


def bases(word: str) -> set[str]:
    """The word, and what it may be without an ending."""
    found = {word} | {
        word.removesuffix(end) for end in _ENDINGS if word.endswith(end) and _takes(word[: -len(end)], end)
    }
    for ending in ("er", "ern", "em"):
        base = word.removesuffix(ending)
        if _ADJECTIVE.fullmatch(base) if ending == "em" else _takes_er(base):
            found.add(base)
    for ending in _ENGLISH_ENDINGS:
        if len(base := word.removesuffix(ending)) >= 3 and base != word and _VOWELS.intersection(base):
            found |= {base, base[:-1]} if base[-1] == base[-2] and len(base) > 3 else {base}
    return found


def _takes(base: str, ending: str) -> bool:
    if len(base) < 3:
        return False
    if ending == "n":
        return base.endswith(("e", "er", "el", "ur", "au", "eu", "ar"))
    return ending != "s" or not base.endswith(("s", "au", "ei", "ur"))


def _takes_er(base: str) -> bool:
    return bool(_PLURAL_IN_ER.search(base) or (_ADJECTIVE.fullmatch(base) and not base.endswith("ull")))


def forms(word: str) -> set[str]:
    """All that could be forms of the word. Most of them are not words at all, which does no harm."""
    roots = bases(word)
    for root in list(roots):
        for one, other in (*_ALTERNATIONS, *(pair[::-1] for pair in _ALTERNATIONS)):
            if root.endswith(one) and len(stem := root.removesuffix(one)) + min(len(one), len(other)) >= 5:
                roots.add(stem + other)
    found = set(roots)
    for root in roots:
        found.update(root + ending for ending in _ENDINGS if _takes(root, ending))
        if len(root) >= 3:
            found.update(stem + ending for stem in (root, root + root[-1]) for ending in _ENGLISH_ENDINGS)
        if _takes_er(root):
            found.update(root + ending for ending in ("er", "ern", "em"))
    return found


def relatives(word: str) -> set[str]:
    """Kündigung, kündigen and gekündigt; insurance and insured."""
    if not (match := _DERIVED.fullmatch(word)):
        return set()
    stem = match[1]
    return {f"ge{stem}t", *(stem + ending for ending in ("ung", "ungen", "ance", "ation", "en", "ed", "t"))}


def root(word: str) -> str:
    """What stands for the word inside a compound: "miet" for Miete, as in Mietvertrag."""
    return min((base for base in bases(word) if len(base) > MIN_PART), key=len, default=word)


def distance(word: str, other: str) -> int:
    """The typos between two words: a letter missing, added, wrong, or swapped with the next."""
    earlier = previous = list(range(len(other) + 1))
    for i, letter in enumerate(word):
        current = [i + 1]
        for j, theirs in enumerate(other):
            cost = min(previous[j + 1] + 1, current[j] + 1, previous[j] + (letter != theirs))
            if i and j and letter == other[j - 1] and word[i - 1] == theirs:
                cost = min(cost, earlier[j - 1] + 1)
            current.append(cost)
        earlier, previous = previous, current
    return previous[-1]

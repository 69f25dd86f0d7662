"""Finds the lexemes that a term stands for, in the table of the archive's words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection, text

from ablage_events.search import analysis, indexing, morphology
from ablage_events.search.query import Term

MIN_TYPO_LETTERS = 4
TWO_TYPOS_LETTERS = 8
MAX_SIMILAR_CANDIDATES = 400
_LETTERS = "abcdefghijklmnopqrstuvwxyz015"
# What OCR reads in the place of a letter.
_SLIPS = (("rn", "m"), ("cl", "d"), ("vv", "w"), ("ii", "u"), ("0", "o"), ("1", "l"), ("5", "s"))

_KNOWN = "SELECT word FROM search_words WHERE word = ANY (string_to_array(:words, ' '))"
_HOLDING = "SELECT word FROM search_words WHERE word LIKE :pattern{0}"
_SIMILAR = text("""
    SELECT word FROM search_words WHERE :word <% word
    GROUP BY word ORDER BY word_similarity(:word, word) DESC, similarity(:word, word) DESC, word LIMIT :limit
""")
_OVERFLOWING = text("""
    SELECT DISTINCT wanted, CAST(document_id AS text) FROM unnest(CAST(:wanted AS text[])) AS wanted, LATERAL (
        SELECT document_id FROM search_overflow WHERE lexemes @@ CAST(wanted AS tsquery) OFFSET 0
    ) AS found
""")


@dataclass(frozen=True)
class Lexemes:
    """A set of lexemes: some listed, and all that have one of some beginnings."""

    listed: frozenset[str]
    beginnings: tuple[str, ...] = ()

    def __contains__(self, lexeme: str) -> bool:
        return lexeme in self.listed or lexeme.startswith(self.beginnings)

    def items(self, sign: str = "", weights: str = "") -> list[str]:
        listed = sorted(lexeme for lexeme in self.listed if not lexeme.startswith(self.beginnings))
        return [f"'{sign}{lexeme}'{weights and ':'}{weights}" for lexeme in listed] + [
            f"'{sign}{beginning}':*{weights}" for beginning in self.beginnings
        ]


@dataclass(frozen=True)
class Meaning:
    """What a term finds."""

    # The word and its forms, or words with one typo.
    close: Lexemes
    # These and all others.
    wide: Lexemes


def meanings(connection: Connection, terms: Iterable[Term]) -> dict[Term, Meaning]:
    """Each word with its forms and the compounds that hold it."""
    found = {term: Meaning(only := Lexemes(frozenset([term.lexeme])), only) for term in terms}
    forms = {term: morphology.forms(term.lexeme) for term in found if term.flexible}
    if not forms:
        return found
    parts = {term: morphology.core(term.lexeme) for term in forms if len(term.lexeme) >= morphology.MIN_PART}
    known = _look_up(connection, set().union(*forms.values()), set(parts.values()))
    for term, possible in forms.items():
        close = Lexemes(frozenset(possible & known | {term.lexeme}))
        found[term] = Meaning(close, _with_compounds(close, term.lexeme, known) if term in parts else close)
    return found


def _look_up(connection: Connection, words: set[str], parts: Iterable[str] = ()) -> set[str]:
    """Those of the words that the archive has, and all that hold one of the parts after their first letter."""
    patterns = {f"pattern{number}": f"_%{part}%" for number, part in enumerate(parts)}
    selects = " UNION ALL ".join([_KNOWN, *map(_HOLDING.format, range(len(patterns)))])
    statement = text(f"SELECT coalesce(string_agg(word, ' '), '') FROM ({selects}) AS known")
    return set(connection.execute(statement, {"words": " ".join(words), **patterns}).scalar_one().split())


def _with_compounds(close: Lexemes, word: str, known: set[str]) -> Lexemes:
    listed, beginnings = set(close.listed), {morphology.root(word)}
    for compound, open_ended in morphology.compounds(word, known):
        (beginnings if open_ended else listed).add(compound)
    return Lexemes(frozenset(listed), tuple(sorted(beginnings)))


def unfinished(term: Term, meaning: Meaning) -> Meaning:
    """The meaning of a word of one or two letters that is still being typed."""
    return replace(meaning, wide=replace(meaning.wide, beginnings=(*meaning.wide.beginnings, term.lexeme)))


def may_have_typos(term: Term) -> bool:
    """Digits count as slips only between letters, so that no number is matched loosely."""
    word = term.lexeme
    slipped = len(word) >= TWO_TYPOS_LETTERS and re.fullmatch(r"[a-z]+[015][a-z]+", word)
    return len(word) >= MIN_TYPO_LETTERS and bool(term.flexible or slipped)


def with_typos(connection: Connection, term: Term, meaning: Meaning) -> Meaning:
    """The meaning, with similar words and the compounds that hold one."""
    word = term.lexeme
    close = _look_up(connection, _one_typo_away(word))
    wide = set(close)
    if len(word) > morphology.MIN_PART + 2:
        for other in connection.scalars(_SIMILAR, {"word": word, "limit": MAX_SIMILAR_CANDIDATES}):
            whole, inside = morphology.distances(_unslipped(word), _unslipped(other))
            if whole <= 1:
                close.add(other)
            if min(whole - (len(word) >= TWO_TYPOS_LETTERS), inside + (len(word) < TWO_TYPOS_LETTERS - 1)) <= 1:
                wide.add(other)
    return Meaning(_plus(meaning.close, close), _plus(meaning.wide, close | wide))


def _one_typo_away(word: str) -> set[str]:
    """Trigrams miss typos in short words, so these are all tried."""
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    variants = {left + right[1:] for left, right in cuts}
    variants |= {left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1}
    variants |= {left + letter + right[skip:] for left, right in cuts for letter in _LETTERS for skip in (0, 1)}
    for one, other in (*_SLIPS, *(slip[::-1] for slip in _SLIPS)):
        variants |= {left + other + right.removeprefix(one) for left, right in cuts if right.startswith(one)}
    folded = variants | {analysis.fold(variant) for variant in variants}
    return {variant for variant in folded if len(variant) >= MIN_TYPO_LETTERS} - morphology.STOP_WORDS


def _unslipped(word: str) -> str:
    for slip, letter in _SLIPS:
        word = word.replace(slip, letter)
    return word


def _plus(lexemes: Lexemes, more: Iterable[str]) -> Lexemes:
    return replace(lexemes, listed=lexemes.listed.union(more))


def with_overflow(connection: Connection, found: Mapping[Term, Meaning]) -> dict[Term, Meaning]:
    """The meanings, with the marks of the very long documents that have them."""
    wanted = {side: "|".join(side.items()) for meaning in found.values() for side in (meaning.close, meaning.wide)}
    rows = connection.execute(_OVERFLOWING, {"wanted": list(wanted.values())}).all()

    def marked(side: Lexemes) -> Lexemes:
        return _plus(side, (indexing.overflow_mark(owner) for query, owner in rows if query == wanted[side]))

    return {term: Meaning(marked(meaning.close), marked(meaning.wide)) for term, meaning in found.items()}

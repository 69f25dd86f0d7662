"""Finds the lexemes that a term stands for, with the help of the table of the archive's words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection, text

from ablage_events.search import analysis, indexing, morphology
from ablage_events.search.analysis import INSIDE
from ablage_events.search.compounds import MIN_PART
from ablage_events.search.query import Term

MIN_TYPO_LETTERS = 4
TYPO_IN_PART_LETTERS = 7
TWO_TYPOS_LETTERS = 8
MAX_SIMILAR_CANDIDATES = 200
_LETTERS = "abcdefghijklmnopqrstuvwxyz015"
# What OCR reads in the place of a letter.
_SLIPS = (("rn", "m"), ("cl", "d"), ("vv", "w"), ("ii", "u"), ("0", "o"), ("1", "l"), ("5", "s"))

_KNOWN = text("SELECT word FROM search_words WHERE word = ANY (string_to_array(:words, ' '))")
_SIMILAR = text("""
    SELECT word FROM search_words WHERE :word <% word
    GROUP BY word ORDER BY word_similarity(:word, word) DESC, similarity(:word, word) DESC, word LIMIT :limit
""")
# The table of words also has those that were edited away, and no result may depend on them.
_USED = text(f"""
    {_KNOWN.text} AND EXISTS (SELECT FROM search_entries WHERE lexemes @@ CAST(quote_literal(word) AS tsquery) OFFSET 0)
""")
_OVERFLOWING = text("""
    SELECT DISTINCT wanted, CAST(document_id AS text) FROM unnest(CAST(:wanted AS text[])) AS wanted, LATERAL (
        SELECT document_id FROM search_overflow WHERE lexemes @@ CAST(wanted AS tsquery) OFFSET 0
    ) AS found
""")


@dataclass(frozen=True)
class Lexemes:
    """A set of lexemes: some listed, and all that have one of some beginnings."""

    listed: frozenset[str] = frozenset()
    beginnings: frozenset[str] = frozenset()

    def __contains__(self, lexeme: str) -> bool:
        return lexeme in self.listed or lexeme.startswith(self._shortest_beginnings)

    def __or__(self, other: "Lexemes") -> "Lexemes":
        return Lexemes(self.listed | other.listed, self.beginnings | other.beginnings)

    @cached_property
    def _shortest_beginnings(self) -> tuple[str, ...]:
        return tuple(sorted(one for one in self.beginnings if not one[:-1].startswith(tuple(self.beginnings))))

    def tsquery(self, sign: str = "", weights: str = "") -> str:
        """Matches any of them that stands behind the sign and has one of the weights."""
        listed = sorted(lexeme for lexeme in self.listed if not lexeme.startswith(self._shortest_beginnings))
        whole = [f"'{sign}{lexeme}'{weights and ':'}{weights}" for lexeme in listed]
        return "|".join(whole + [f"'{sign}{beginning}':*{weights}" for beginning in self._shortest_beginnings])


@dataclass(frozen=True)
class Meaning:
    """What a term finds."""

    # The word and its forms, or words with one typo.
    close: Lexemes
    # These and all others.
    wide: Lexemes


def meanings(connection: Connection, terms: Iterable[Term]) -> dict[Term, Meaning]:
    """Each word with its forms, its relatives and the compounds that hold it."""
    forms = {term: morphology.forms(term.lexeme) if term.flexible else set() for term in terms}
    relatives = {term: morphology.relatives(term.lexeme) for term in forms if term.flexible}
    # GIN spends time on every lexeme of a query for every hit, so only forms that occur go into it.
    known = _known(connection, set().union(*forms.values(), *relatives.values()))
    found = {}
    for term, possible in forms.items():
        close = Lexemes(frozenset(possible & known | {term.lexeme}))
        further = _compounds(term.lexeme) | Lexemes(frozenset(relatives[term] & known)) if term.flexible else Lexemes()
        found[term] = Meaning(close, close | further)
    return found


def _known(connection: Connection, words: set[str]) -> set[str]:
    return set(connection.scalars(_KNOWN, {"words": " ".join(words)})) if words else set()


def _compounds(word: str) -> Lexemes:
    root = morphology.root(word)
    if len(root) > MIN_PART:
        return Lexemes(beginnings=frozenset([root, INSIDE + root]))
    if len(root) == MIN_PART:
        # So short a word counts at the start and the end of another. In the middle it is mostly an accident.
        return Lexemes(frozenset(INSIDE + root + ending for ending in ("", "e", "er", "es", "s")), frozenset([root]))
    return Lexemes()


def unfinished(term: Term, meaning: Meaning) -> Meaning:
    """The meaning of a word of one or two letters that is still being typed."""
    return Meaning(meaning.close, meaning.wide | Lexemes(beginnings=frozenset([term.lexeme])))


def may_have_typos(term: Term) -> bool:
    """Digits count as slips only between letters, so that no number is matched loosely."""
    word = term.lexeme
    slipped = len(word) >= TWO_TYPOS_LETTERS and re.fullmatch(r"[a-z]+[015][a-z]+", word)
    return len(word) >= MIN_TYPO_LETTERS and bool(term.flexible or slipped)


def with_typos(connection: Connection, term: Term, meaning: Meaning) -> Meaning:
    """The meaning, with similar words and the compounds that hold one."""
    word = term.lexeme
    variants = _one_typo_away(word)
    close, far, parts = _known(connection, variants), set(), set()
    if len(word) >= TYPO_IN_PART_LETTERS:
        for other in connection.scalars(_SIMILAR, {"word": word, "limit": MAX_SIMILAR_CANDIDATES}):
            parts |= variants & {other[i : i + len(word) + more] for i in range(len(other)) for more in (-1, 0, 1)}
            if word in other:
                # `compounds` has seen no seam there.
                far.add(other)
            elif abs(len(word) - len(other)) <= 2:
                typos = morphology.distance(_unslipped(word), _unslipped(other))
                if typos <= 1 or (typos == 2 and len(word) >= TWO_TYPOS_LETTERS):
                    (far if typos == 2 else close).add(other)
    # Without its first letter a word is often the end of another.
    parts.discard(word[1:])
    wide = Lexemes(frozenset(close | far), frozenset(sign + part for part in parts for sign in ("", INSIDE)))
    return Meaning(meaning.close | Lexemes(frozenset(close)), meaning.wide | wide)


def halves(connection: Connection, term: Term) -> list[tuple[Term, Term]]:
    """The ways to take a compound apart, for a letter that says "Rechnung für Strom" and not "Stromrechnung"."""
    word = term.lexeme
    cuts = {(word[:cut], word[cut:]) for cut in range(MIN_PART, len(word) - MIN_PART)}
    cuts |= {(left[:-1], right) for left, right in cuts if left.endswith("s") and len(left) > MIN_PART + 1}
    cuts = {(left, right) for left, right in cuts if morphology.STOP_WORDS.isdisjoint((left, right))}
    wanted = " ".join({half for cut in cuts for half in cut if len(half) > MIN_PART})
    used = set(connection.scalars(_USED, {"words": wanted})) if wanted else set()
    return [(Term(left, True), Term(right, True)) for left, right in sorted(cuts) if used.intersection((left, right))]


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


def with_overflow(connection: Connection, found: Mapping[Term, Meaning]) -> dict[Term, Meaning]:
    """The meanings, with the marks of the very long documents that have them."""
    wanted = {side: side.tsquery() for meaning in found.values() for side in (meaning.close, meaning.wide)}
    rows = connection.execute(_OVERFLOWING, {"wanted": list(wanted.values())}).all() if wanted else []

    def marked(side: Lexemes) -> Lexemes:
        return side | Lexemes(frozenset(indexing.overflow_mark(id) for query, id in rows if query == wanted[side]))

    return {term: Meaning(marked(meaning.close), marked(meaning.wide)) for term, meaning in found.items()}

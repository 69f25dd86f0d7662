"""Writes a query as tsqueries: which documents are hits, which tier each is in, and how it scores within its tier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ablage_events.search.compounds import MIN_PART
from ablage_events.search.indexing import EVERY_ENTRY, IN_TITLE
from ablage_events.search.query import Clause, Term
from ablage_events.search.vocabulary import Lexemes, Meaning


@dataclass(frozen=True)
class Ranking:
    # What every hit matches. Empty where all documents do.
    hits: str
    # A hit belongs to the first of these that it matches. The last is `hits`.
    tiers: list[str]
    # A hit scores the points of each of these that it matches.
    points: list[tuple[str, int]]


def both(parts: Iterable[str]) -> str:
    return "&".join(f"({part})" for part in parts if part)


def rank(clauses: Sequence[Clause], meanings: Mapping[Term, Meaning], labels: Sequence[str]) -> Ranking:
    def exact(term: Term) -> Lexemes:
        return Lexemes(frozenset([term.lexeme]))

    def close(term: Term) -> Lexemes:
        return meanings[term].close

    def wide(term: Term) -> Lexemes:
        return meanings[term].wide

    def unwanted(term: Term) -> Lexemes:
        # A short word would hide documents by its accidental compounds.
        return wide(term) if len(term.lexeme) > MIN_PART + 1 else close(term)

    wanted = [clause for clause in clauses if not clause.excluded]
    filters = [f"'{label}'" for label in labels]
    filters += [f"!({_tsquery(clause, unwanted)})" for clause in clauses if clause.excluded and not clause.phrase]
    if filters and not wanted and not labels:
        filters.append(f"'{EVERY_ENTRY}'")

    def all_of(side: Callable[[Term], Lexemes], sign: str = "") -> list[str]:
        return [_tsquery(clause, side, sign) for clause in wanted]

    titled = [all_of(wide, IN_TITLE)]
    if len(wanted) > 1:
        titled.append([*all_of(wide), "|".join(all_of(wide, IN_TITLE))])
    # A short word begins many others by accident, so it must count as itself before it counts as their part.
    short = any(term.flexible and len(term.lexeme) <= MIN_PART for clause in wanted for term in clause.readings[0])
    middle = [all_of(close), *titled] if short else [*titled, all_of(close)]
    tiers = list(dict.fromkeys(both(tier + filters) for tier in (all_of(close, IN_TITLE), *middle, all_of(wide))))
    hits = both(all_of(wide) + filters)
    levels = (
        (close, IN_TITLE, "", 4),
        (exact, IN_TITLE, "", 2),
        (close, "", "", 4),
        (exact, "", "", 4),
        (close, "", "B", 2),
        (close, "", "C", 1),
    )
    points = [(_tsquery(clause, side, sign, weights), n) for clause in wanted for side, sign, weights, n in levels]
    return Ranking(hits, [tier for tier in tiers if tier != hits] + [hits], points)


def _tsquery(clause: Clause, side: Callable[[Term], Lexemes], sign: str = "", weights: str = "") -> str:
    return "|".join(both(side(term).tsquery(sign, weights) for term in reading) for reading in clause.readings)

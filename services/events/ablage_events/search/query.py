"""Reads what a user typed into the search box. Nothing is a syntax error."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ablage_events.search import analysis, figures, morphology
from ablage_events.search.analysis import Token

# A pasted paragraph is searched by its beginning.
MAX_QUERY_CHARACTERS = 1000
MAX_CLAUSES = 24

_QUOTES = str.maketrans(dict.fromkeys("„“”‟«»", '"'))
# A minus before an amount is its sign.
_OPERATOR = re.compile(r'(?P<minus>(?<!\S)-)?"(?P<phrase>[^"]*)"?|(?<!\S)-(?![\d.]+,\d)(?P<word>[^\W_][^\s"]*)')
# A document writes the letters of a number in capitals, and a user need not: nl91 abna 0417.
_LETTERS_IN_NUMBER = re.compile(r"(?<=\d )[a-z]{1,4}(?= \d)")
# Beside a number these say nothing, and the document may put them another way.
_UNITS = frozenset(["eur", "euro", "nr", "no"])
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})\.([0-9]{1,2})\.")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


@dataclass(frozen=True)
class Term:
    lexeme: str
    # Whether its forms, its compounds and similar words will do.
    flexible: bool = False


@dataclass(frozen=True)
class Clause:
    """Something that a hit must have, or must not have."""

    # A document has the clause if it has all terms of one reading.
    readings: tuple[tuple[Term, ...], ...]
    # If not empty, these lexemes must also follow each other.
    phrase: str = ""
    excluded: bool = False

    @property
    def terms(self) -> list[Term]:
        return [term for reading in self.readings for term in reading]


def parse(typed: str) -> list[Clause]:
    text = analysis.tidy(typed[:MAX_QUERY_CHARACTERS]).translate(_QUOTES)
    text = _LETTERS_IN_NUMBER.sub(lambda letters: letters[0].upper(), text)
    clauses: list[Clause] = []
    position = 0
    for match in _OPERATOR.finditer(text):
        clauses += _words(text[position : match.start()])
        position = match.end()
        if match["word"]:
            clauses += _excluded(list(_words(match["word"])))
        else:
            clauses += [replace(clause, excluded=bool(match["minus"])) for clause in _quoted(match["phrase"])]
    clauses += _words(text[position:])
    idle = morphology.STOP_WORDS | _UNITS if any(map(str.isdigit, text)) else morphology.STOP_WORDS
    telling = [clause for clause in clauses if not _is_one_of(clause, idle)]
    return list(dict.fromkeys(telling if any(not clause.excluded for clause in telling) else clauses))[:MAX_CLAUSES]


def _is_one_of(clause: Clause, words: frozenset[str]) -> bool:
    first, *others = clause.terms
    return not others and not clause.excluded and first.flexible and first.lexeme in words


def _excluded(clauses: list[Clause]) -> list[Clause]:
    if len(clauses) > 1:
        clauses = [Clause((tuple(term for clause in clauses for term in clause.readings[0]),))]
    return [replace(clause, excluded=True) for clause in clauses]


def _quoted(text: str) -> Iterator[Clause]:
    found = analysis.tokens(text)
    lexemes = [token[2] for token in found]
    groups = next(analysis.references(text, found), [])
    if groups and len(groups) == len(found) and _is_indexed_whole(groups):
        yield Clause(((Term(analysis.joined(groups)[2]),),))
    elif lexemes:
        yield _phrase(lexemes)


def _phrase(lexemes: Sequence[str]) -> Clause:
    return Clause((tuple(map(Term, lexemes[:MAX_CLAUSES])),), " ".join(lexemes) if len(lexemes) > 1 else "")


def _words(text: str) -> Iterator[Clause]:
    """A clause for each token, or for several that belong together."""
    found = analysis.tokens(text)
    together: dict[int, tuple[int, Clause]] = {}
    for start, end, clause in _stretches(text, found):
        if all(end <= other or other_end <= start for other, (other_end, _) in together.items()):
            together[start] = end, clause
    position = 0
    for token in found:
        if token[0] in together:
            position, clause = together[token[0]]
            yield clause
        elif token[0] >= position:
            yield Clause(_readings(text, token))


def _stretches(text: str, found: Sequence[Token]) -> Iterator[tuple[int, int, Clause]]:
    def apart(start: int, end: int) -> tuple[Term, ...]:
        return tuple(_term(token[2]) for token in found if start <= token[0] < end)

    for start, end, figure in (*figures.months_and_dates(text), *figures.spaced_amounts(text)):
        if not figures.is_tied(text, start, end):
            # "Abrechnung März 2024" may mean a letter that says März here and 2024 there.
            loose = figure.count("-") == 1 and text[start].isalpha()
            yield start, end, Clause(((Term(figure),), apart(start, end)) if loose else ((Term(figure),),))
    for groups in analysis.references(text, found):
        yield from _reference(text, groups)
    for chain in analysis.hyphenated(text, found):
        start, end, whole = analysis.joined(chain)
        yield start, end, Clause((apart(start, end), (_term(whole),)))
    for match in re.finditer(analysis.UNSPACED.pattern + "{2,}", text):
        yield *match.span(), _phrase([term.lexeme for term in apart(*match.span())])


def _reference(text: str, groups: list[Token]) -> Iterator[tuple[int, int, Clause]]:
    """Groups that are tied by marks are one number. Spaces may as well stand between several things."""
    units = [[groups[0]]]
    for left, right in pairwise(groups):
        if text[left[1] : right[0]].isspace():
            units.append([])
        units[-1].append(right)
    # The letters in "IBAN DE89 3704" need not stand beside the number.
    for end in (0, -1):
        while len(units) > 1 and analysis.joined(units[end])[2].isalpha():
            del units[end]
    groups = [group for unit in units for group in unit]
    if len(groups) < 2 or not _is_indexed_whole(groups):
        return
    start, stop, whole = analysis.joined(groups)
    numbers = [whole, *(number for _, _, number in analysis.dialled(text, groups))]
    readings: list[tuple[Term, ...]] = [(Term(number),) for number in numbers]
    apart = tuple(_term(analysis.joined(unit)[2]) for unit in units)
    dated = any(_YEAR.fullmatch(term.lexeme) for term in (apart[0], apart[-1]))
    lettered = any(term.flexible for term in apart)
    if len(units) == 2 or (len(units) > 2 and (dated or lettered or all(len(term.lexeme) > 4 for term in apart))):
        readings.append(tuple(term for term in apart if term.lexeme not in morphology.STOP_WORDS | _UNITS))
    yield start, stop, Clause(tuple(readings))


def _is_indexed_whole(groups: Sequence[Token]) -> bool:
    length = sum(len(group[2]) for group in groups)
    return len(groups) <= analysis.MAX_REFERENCE_GROUPS and length <= analysis.MAX_REFERENCE_CHARACTERS


def _readings(text: str, token: Token) -> tuple[tuple[Term, ...], ...]:
    start, _, lexeme = token
    if figures.is_figure(lexeme):
        if (day := _DAY_AND_MONTH.match(text, start)) and "," in lexeme:
            return (Term(f"{day[2]:0>2}-{day[1]:0>2}"),), (Term(lexeme),)
        return ((Term(lexeme),),)
    pieces = analysis.LETTERS_OR_DIGITS.findall(lexeme)
    if len(pieces) == 2 and len(max(pieces, key=str.isalpha)) > 4:
        return (Term(lexeme),), tuple(map(_term, pieces))
    return ((_term(lexeme),), *((Term(number),) for _, _, number in analysis.dialled(text, [token])))


def _term(lexeme: str) -> Term:
    return Term(lexeme, flexible=lexeme.isalpha() and not analysis.UNSPACED.match(lexeme))

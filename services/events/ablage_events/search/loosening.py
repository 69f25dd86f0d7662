"""A query that finds nothing is loosened step by step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from sqlalchemy import Connection

from ablage.v1.document_pb2 import Document
from ablage_events.search import analysis, indexing, vocabulary
from ablage_events.search.compounds import MIN_PART
from ablage_events.search.query import Clause, Term
from ablage_events.search.vocabulary import Meaning

MAX_SIMILAR_WORDS = 5
# Each costs several milliseconds, and a longer query is hardly ever saved by it.
MAX_DOUBTFUL_WORDS = 6


class Looseness(IntEnum):
    AS_TYPED = 0
    UNFINISHED = 1
    SIMILAR = 2


@dataclass(frozen=True)
class Attempt:
    looseness: Looseness
    clauses: Sequence[Clause]
    meanings: dict[Term, Meaning]
    # The meanings before any similar word was added.
    strict: dict[Term, Meaning]


def attempts(connection: Connection, clauses: Sequence[Clause]) -> Iterator[Attempt]:
    strict = vocabulary.meanings(connection, (term for clause in clauses for term in clause.terms))
    yield Attempt(Looseness.AS_TYPED, clauses, strict, strict)

    excluded = {term for clause in clauses if clause.excluded for term in clause.terms}
    wanted = [term for clause in clauses if not clause.phrase for term in clause.readings[0] if term not in excluded]
    # A longer word already finds all that begin with it.
    if wanted and (last := wanted[-1]).flexible and len(last.lexeme) < MIN_PART:
        strict = strict | {last: vocabulary.unfinished(last, strict[last])}
        yield Attempt(Looseness.UNFINISHED, clauses, strict, strict)

    if doubtful := list(filter(vocabulary.may_have_typos, dict.fromkeys(wanted)))[:MAX_DOUBTFUL_WORDS]:
        similar = {term: vocabulary.with_typos(connection, term, strict[term]) for term in doubtful}
        halves = {term: tuple(vocabulary.halves(connection, term)) for term in doubtful}
        apart = vocabulary.meanings(connection, (half for cuts in halves.values() for cut in cuts for half in cut))
        clauses = [
            replace(clause, readings=clause.readings + halves.get(clause.terms[0], ()))
            if len(clause.terms) == 1
            else clause
            for clause in clauses
        ]
        yield Attempt(Looseness.SIMILAR, clauses, apart | strict | similar, strict)


def similar_words(attempt: Attempt, documents: Sequence[Document]) -> list[str]:
    """The words that were found in the place of those typed, as the first documents spell them."""

    def finds(meanings: dict[Term, Meaning], lexemes: list[str]) -> bool:
        return any(lexeme in meaning.wide for meaning in meanings.values() for lexeme in lexemes)

    spellings: dict[str, str] = {}
    for document in documents[:MAX_SIMILAR_WORDS] if attempt.looseness is Looseness.SIMILAR else ():
        details = (detail[: indexing.PASSAGE_CHARACTERS] for detail in indexing.details(document))
        shown = analysis.tidy("\n".join([document.snippet.text, *details]))
        for start, end, lexeme in analysis.tokens(shown):
            own = [lexeme, *(part for _, _, part in analysis.parts(shown, [(start, end, lexeme)]))]
            if finds(attempt.meanings, own) and not finds(attempt.strict, own):
                spellings.setdefault(lexeme, shown[start:end])
    return list(spellings.values())[:MAX_SIMILAR_WORDS]

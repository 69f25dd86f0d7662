"""The gRPC service that lists and finds documents."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import grpc
from sqlalchemy import Connection, Engine, text

from ablage.v1.document_pb2 import Document
from ablage.v1.search_service_pb2 import ListDocumentsRequest, ListDocumentsResponse
from ablage.v1.search_service_pb2_grpc import SearchServiceServicer
from ablage_common.errors import Invalid
from ablage_events.search import analysis, indexing, paging, query, ranking, results, selection, vocabulary
from ablage_events.search.compounds import MIN_PART
from ablage_events.search.hits import NEWEST, ORDERS, Hits
from ablage_events.search.query import Clause, Term
from ablage_events.search.vocabulary import Meaning

DEFAULT_PAGE_SIZE = 25
MAX_PAGE_SIZE = 200
MAX_SIMILAR_WORDS = 5

# A query that finds nothing is loosened step by step.
AS_TYPED, UNFINISHED, SIMILAR = range(3)

# Plans are made for each tsquery and never scan a table, as statistics lag behind an import. Starting parallel workers
# takes longer than a search. The memory keeps GIN's bitmaps exact, or else each hit's vector would be read.
_PREPARE = text("""
    SELECT EXISTS (SELECT FROM search_overflow),
        (SELECT reltuples FROM pg_class WHERE oid = CAST('search_entries' AS regclass)),
        set_config('enable_seqscan', 'off', true),
        set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true),
        set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '30s', true),
        set_config('pg_trgm.word_similarity_threshold', '0.4', true)
""")


class SearchService(SearchServiceServicer):
    def __init__(self, engine: Engine) -> None:
        # All queries of one answer see the same moment.
        self._engine = engine.execution_options(isolation_level="REPEATABLE READ")

    def ListDocuments(self, request: ListDocumentsRequest, context: grpc.ServicerContext) -> ListDocumentsResponse:
        if request.page_size < 0:
            raise Invalid("page_size must not be negative.")
        if request.sort not in ("", "relevance", *ORDERS):
            raise Invalid(f"sort must be one of relevance, {', '.join(ORDERS)}.")
        with self._engine.begin() as connection:
            return _answer(connection, request)


def _answer(connection: Connection, request: ListDocumentsRequest) -> ListDocumentsResponse:
    typed = query.parse(request.q)
    selected = selection.select(request, typed)
    order = ORDERS.get(request.sort, NEWEST)
    after = paging.place(request, order)
    size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
    overflows, stored = connection.execute(_PREPARE).one()[:2]
    hits = Hits(connection, selected, stored)

    strict: dict[Term, Meaning] = {}
    for looseness, clauses, meanings in _loosening(connection, typed):
        strict = strict or meanings
        if looseness < after.looseness:
            continue
        marked = vocabulary.with_overflow(connection, meanings) if overflows and meanings else meanings
        ranked = ranking.rank(clauses, marked, selected.labels)
        if total := hits.count(ranked.hits):
            break
    else:
        return ListDocumentsResponse(facets={} if request.facets else None)

    after = replace(after, looseness=looseness)
    if ranked.points and request.sort not in ORDERS:
        walk = paging.by_relevance(hits, ranked, after)
    else:
        walk = paging.in_order(hits, ranked.hits, order, after, size + 1)
    places = list(islice(walk, size + 1 if total > hits.max_count else min(size + 1, total)))
    documents = results.documents(
        connection, [place.key[-1] for place in places[:size]], results.sought(clauses, meanings)
    )
    return ListDocumentsResponse(
        documents=documents,
        next_page_token=paging.token(request, places[size - 1]) if len(places) > size else "",
        total_size=min(total, hits.max_count),
        total_is_lower_bound=total > hits.max_count,
        approximate=looseness == SIMILAR,
        similar_words=_similar_words(documents, strict, meanings) if looseness == SIMILAR else [],
        facets=hits.facets(ranked.hits) if request.facets else None,
    )


def _loosening(
    connection: Connection, clauses: Sequence[Clause]
) -> Iterator[tuple[int, Sequence[Clause], dict[Term, Meaning]]]:
    meanings = vocabulary.meanings(connection, (term for clause in clauses for term in clause.terms))
    yield AS_TYPED, clauses, meanings
    excluded = {term for clause in clauses if clause.excluded for term in clause.terms}
    wanted = [term for clause in clauses if not clause.phrase for term in clause.readings[0] if term not in excluded]
    if wanted and (last := wanted[-1]).flexible and len(last.lexeme) < MIN_PART:
        meanings = meanings | {last: vocabulary.unfinished(last, meanings[last])}
        yield UNFINISHED, clauses, meanings
    if doubtful := set(filter(vocabulary.may_have_typos, wanted)):
        similar = {term: vocabulary.with_typos(connection, term, meanings[term]) for term in doubtful}
        halves = {((term,),): tuple(vocabulary.halves(connection, term)) for term in doubtful}
        apart = vocabulary.meanings(connection, (half for cuts in halves.values() for cut in cuts for half in cut))
        clauses = [replace(clause, readings=clause.readings + halves.get(clause.readings, ())) for clause in clauses]
        yield SIMILAR, clauses, apart | meanings | similar


def _similar_words(documents: Sequence[Document], strict: dict[Term, Meaning], loose: dict[Term, Meaning]) -> list[str]:
    """The words that were found in the place of those typed, as the documents spell them."""

    def finds(meanings: dict[Term, Meaning], lexemes: list[str]) -> bool:
        return any(lexeme in meaning.wide for meaning in meanings.values() for lexeme in lexemes)

    spellings: dict[str, str] = {}
    for document in documents[:MAX_SIMILAR_WORDS]:
        shown = analysis.tidy("\n".join([document.snippet.text, *indexing.details(document)]))
        for start, end, lexeme in analysis.tokens(shown):
            own = [lexeme, *(part for _, _, part in analysis.parts(shown, [(start, end, lexeme)]))]
            if finds(loose, own) and not finds(strict, own):
                spellings.setdefault(lexeme, shown[start:end])
    return list(spellings.values())[:MAX_SIMILAR_WORDS]

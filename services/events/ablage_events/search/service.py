"""The gRPC service that lists and finds documents."""

import threading
from dataclasses import replace
from itertools import islice

import grpc
from sqlalchemy import Connection, Engine, text

from ablage.v1.search_service_pb2 import Facets, ListDocumentsRequest, ListDocumentsResponse
from ablage_common.errors import Busy, Invalid
from ablage_events.search import loosening, paging, query, ranking, results, selection, vocabulary
from ablage_events.search.hits import NEWEST, ORDERS, Hits

DEFAULT_PAGE_SIZE = 25
MAX_PAGE_SIZE = 200
MAX_WAIT_SECONDS = 30

# Plans are made for each tsquery and never scan a table, as statistics lag behind an import. Starting parallel workers
# takes longer than a search. The memory keeps GIN's bitmaps exact, or else each hit's vector would be read.
_PREPARE = text("""
    SELECT EXISTS (SELECT FROM search_overflow),
        set_config('enable_seqscan', 'off', true),
        set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true),
        set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '30s', true),
        set_config('pg_trgm.word_similarity_threshold', '0.4', true)
""")


class SearchService:
    def __init__(self, engine: Engine, connections: int) -> None:
        # Half are kept for the other calls, so that slow searches never cost a worker its lease.
        self._turns = threading.Semaphore(max(connections // 2, 1))
        # All queries of one answer see the same moment.
        self._engine = engine.execution_options(isolation_level="REPEATABLE READ")

    def ListDocuments(self, request: ListDocumentsRequest, call: grpc.ServicerContext) -> ListDocumentsResponse:
        if request.page_size < 0:
            raise Invalid("page_size must not be negative.")
        if request.sort not in ("", "relevance", *ORDERS):
            raise Invalid(f"sort must be one of relevance, {', '.join(ORDERS)}.")
        if not self._turns.acquire(timeout=MAX_WAIT_SECONDS):
            raise Busy("Too many searches are running. Try again shortly.")
        try:
            with self._engine.begin() as connection:
                return _answer(connection, request)
        finally:
            self._turns.release()


def _answer(connection: Connection, request: ListDocumentsRequest) -> ListDocumentsResponse:
    clauses = query.parse(request.q)
    selected = selection.select(request, clauses)
    order = ORDERS.get(request.sort, NEWEST)
    after = paging.place(request, order)
    size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
    overflows = connection.scalar(_PREPARE)
    hits = Hits(connection, selected)

    for attempt in loosening.attempts(connection, clauses):
        # Later pages stay as loose as the first, even if an exact match has arrived since.
        if attempt.looseness >= after.looseness:
            meanings = vocabulary.with_overflow(connection, attempt.meanings) if overflows else attempt.meanings
            ranked = ranking.rank(attempt.clauses, meanings, selected.labels)
            if total := hits.count(ranked.hits):
                break
    else:
        return ListDocumentsResponse(facets=Facets() if request.facets else None)

    after = replace(after, looseness=attempt.looseness)
    if ranked.points and request.sort not in ORDERS:
        walk = paging.by_relevance(hits, ranked, after)
    else:
        walk = paging.in_order(hits, ranked.hits, order, after, size + 1)
    more_than_counted = total > hits.max_count
    places = list(islice(walk, size + 1 if more_than_counted else min(size + 1, total)))
    ids = [place.key[-1] for place in places[:size]]
    documents = results.documents(connection, ids, results.sought(attempt.clauses, attempt.meanings))
    return ListDocumentsResponse(
        documents=documents,
        next_page_token=paging.token(request, places[size - 1]) if len(places) > size else "",
        total_size=min(total, hits.max_count),
        total_is_lower_bound=more_than_counted,
        approximate=attempt.looseness is loosening.Looseness.SIMILAR,
        similar_words=loosening.similar_words(attempt, documents),
        facets=hits.facets(ranked.hits) if request.facets else None,
    )

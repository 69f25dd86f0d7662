import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

from grpc import ServicerContext
from psycopg.errors import UniqueViolation
from sqlalchemy import Column, ColumnElement, Connection, func, select, union
from sqlalchemy.dialects.postgresql import insert

from ablage.v1 import trail_service_pb2 as pb
from ablage_common.errors import AlreadyExists, Conflict, Invalid
from ablage_common.limits import MIB
from ablage_events import audit, cutoff, database, proof, restoring
from ablage_events.rebuild import rebuild
from ablage_events.schema import documents, events, orphans, payloads, source_marks, texts
from ablage_events.search import entries
from ablage_events.store import Store, read_records, whole_id

PAGE_DOCUMENTS = 200
PAGE_SECONDS = 3
PAGE_BYTES = 2 * MIB
PAGE_MARKS = 5000

# A document counts if any of these knows it, so that the loss of all its events shows.
_ANYWHERE = (events.c.document_id, documents.c.id, texts.c.document_id)


class TrailService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def GetCutoff(self, request: pb.GetCutoffRequest, call: ServicerContext) -> pb.GetCutoffResponse:
        answer = pb.GetCutoffResponse()
        with self._store.direct.connect() as connection:
            answer.cutoff.FromDatetime(cutoff.settle(connection))
            answer.total_size = connection.execute(select(func.count()).where(events.c.seq == 1)).scalar_one()
        return answer

    def ListTrails(self, request: pb.ListTrailsRequest, call: ServicerContext) -> pb.ListTrailsResponse:
        answer, size, only = pb.ListTrailsResponse(), 0, []
        if request.HasField("purged_after"):
            only = [events.c.event_type == "DocumentPurged", events.c.created_at > request.purged_after.ToDatetime(UTC)]
        with self._store.direct.connect() as connection:
            page = _Page(connection, request.page_token, request.id, (events.c.document_id,), *only)
            for document_id in page:
                written = json.dumps(proof.to_json(read_records(connection, document_id)), ensure_ascii=False)
                answer.trails.add(document_id=document_id, events=written)
                if (size := size + len(written)) > PAGE_BYTES:
                    break
        answer.next_page_token = page.next_token()
        return answer

    def CheckTrails(self, request: pb.CheckTrailsRequest, call: ServicerContext) -> pb.CheckTrailsResponse:
        with self._snapshot() as connection:
            page = _Page(connection, request.page_token, request.id, _ANYWHERE)
            trails = [audit.check(connection, document_id) for document_id in page]
        return pb.CheckTrailsResponse(trails=trails, next_page_token=page.next_token())

    def RebuildDocuments(
        self, request: pb.RebuildDocumentsRequest, call: ServicerContext
    ) -> pb.RebuildDocumentsResponse:
        answer = pb.RebuildDocumentsResponse()
        with self._store.direct.connect() as connection:
            page = _Page(connection, request.page_token, "", _ANYWHERE)
        for document_id in page:
            try:
                with self._store.engine.begin() as connection:
                    kind, message = "text", rebuild(connection, document_id, trust_events=request.trust_events)
                answer.rebuilt += 1
            except proof.Broken as broken:
                kind, message = "trail", f"{broken} It was not rebuilt."
            except Conflict as twin:
                kind, message = "projection", str(twin)
            if message:
                answer.faults.add(kind=kind, document_id=document_id, message=message)
        answer.next_page_token = page.next_token()
        if not answer.next_page_token:
            entries.prune(self._store.engine)
        return answer

    def ListMarks(self, request: pb.ListMarksRequest, call: ServicerContext) -> pb.ListMarksResponse:
        mark, after = source_marks.c.mark, _mark(request.page_token) if request.page_token else b""
        with self._store.direct.connect() as connection:
            marks = [
                m.hex() for m in connection.scalars(select(mark).where(mark > after).order_by(mark).limit(PAGE_MARKS))
            ]
        return pb.ListMarksResponse(marks=marks, next_page_token=marks[-1] if len(marks) == PAGE_MARKS else "")

    def RestoreMarks(self, request: pb.RestoreMarksRequest, call: ServicerContext) -> pb.RestoreMarksResponse:
        if rows := [{"mark": _mark(mark)} for mark in request.marks]:
            with self._store.engine.begin() as connection:
                connection.execute(insert(source_marks).on_conflict_do_nothing(), rows)
        return pb.RestoreMarksResponse()

    def FindOwners(self, request: pb.FindOwnersRequest, call: ServicerContext) -> pb.FindOwnersResponse:
        ids = [_whole_id(each) for each in request.ids]
        known = select(
            events.c.document_id,
            func.bool_or(events.c.event_type == "DocumentPurged"),
            func.min(payloads.c.payload["path"].astext).filter(events.c.seq == 1),
        )
        known = known.select_from(events.outerjoin(payloads)).where(events.c.document_id.in_(ids))
        moving = select(orphans.c.document_id, orphans.c.due_at <= func.now()).where(orphans.c.document_id.in_(ids))
        with self._snapshot() as connection:
            rows, orphaned = connection.execute(known.group_by(events.c.document_id)).all(), connection.execute(moving)
            purged = {document_id for document_id, is_purged, _ in rows if is_purged}
            return pb.FindOwnersResponse(
                paths={document_id: path or "" for document_id, is_purged, path in rows if not is_purged},
                # A purged document that waits for its second sweep should have no files.
                in_transit=[document_id for document_id, due in orphaned if due or document_id not in purged],
            )

    def ReserveTrail(self, request: pb.ReserveTrailRequest, call: ServicerContext) -> pb.ReserveTrailResponse:
        copy = restoring.read(request.restored)
        with self._store.engine.begin() as connection:
            restoring.reserve(connection, copy)
        return pb.ReserveTrailResponse(document=copy.state.document)

    def RestoreTrail(self, request: pb.RestoreTrailRequest, call: ServicerContext) -> pb.RestoreTrailResponse:
        copy = restoring.read(request.restored)
        try:
            with self._store.engine.begin() as connection:
                restoring.write(connection, copy)
        except UniqueViolation:
            raise AlreadyExists("The archive already has this document or its file.") from None
        self._store.announce(copy.state.document)
        return pb.RestoreTrailResponse(document=copy.state.document)

    @contextmanager
    def _snapshot(self) -> Iterator[Connection]:
        with self._store.engine.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            # It locks no row that a frozen replica could keep.
            database.allow_long_idling(connection)
            yield connection


class _Page:
    """The next document ids. Going through them ends early once the time for a page is up."""

    def __init__(
        self, connection: Connection, token: str, only: str, among: tuple[Column[Any], ...], *where: ColumnElement[bool]
    ) -> None:
        parts = []
        for column in among:
            part = select(column.label("id")).distinct().where(*where).order_by(column).limit(PAGE_DOCUMENTS + 1)
            part = part.where(column > _whole_id(token)) if token else part
            parts.append(part.where(column == _whole_id(only)) if only else part)
        self._ids: list[str] = sorted(connection.scalars(union(*parts)))
        self._last = ""

    def __iter__(self) -> Iterator[str]:
        deadline = time.monotonic() + PAGE_SECONDS
        for document_id in self._ids[:PAGE_DOCUMENTS]:
            self._last = document_id
            yield document_id
            if time.monotonic() > deadline:
                return

    def next_token(self) -> str:
        return self._last if self._ids and self._last != self._ids[-1] else ""


def _mark(given: str) -> bytes:
    if not re.fullmatch("[0-9a-f]{64}", given):
        raise Invalid("A mark is 64 hexadecimal digits in lower case.")
    return bytes.fromhex(given)


def _whole_id(given: str) -> str:
    if document_id := whole_id(given):
        return document_id
    raise Invalid("Give a whole document id, and the page token as the last page gave it.")

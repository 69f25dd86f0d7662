from contextlib import suppress

from grpc import ServicerContext
from sqlalchemy import ColumnElement, and_, or_, select

from ablage.v1 import document_service_pb2 as pb
from ablage.v1.document_pb2 import Details, Document
from ablage.v1.event_pb2 import DocumentRestored, DocumentTrashed
from ablage_common.errors import Conflict, Invalid, NotFound
from ablage_events import chain, corrections, decisions, fold, queue
from ablage_events.schema import documents
from ablage_events.store import Store


class DocumentService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def GetDocument(self, request: pb.GetDocumentRequest, call: ServicerContext) -> pb.GetDocumentResponse:
        document = self._store.state(request.id).document
        if request.HasField("version"):
            if not 1 <= request.version <= document.version:
                raise NotFound(f"The document has the versions 1 to {document.version}, not {request.version}.")
            document = fold.replay(self._store.records(document.id)[: request.version]).document
        return pb.GetDocumentResponse(document=document)

    def ListEvents(self, request: pb.ListEventsRequest, call: ServicerContext) -> pb.ListEventsResponse:
        records = self._store.records(self._store.state(request.id).document.id)
        return pb.ListEventsResponse(events=map(chain.event_of, records))

    def GetText(self, request: pb.GetTextRequest, call: ServicerContext) -> pb.GetTextResponse:
        state = self._store.state(request.id)
        decisions.refuse_if_purged(state)
        return pb.GetTextResponse(text=self._store.text(state.document.id))

    def UpdateDocument(self, request: pb.UpdateDocumentRequest, call: ServicerContext) -> pb.UpdateDocumentResponse:
        details = Details(**{name: getattr(request, name) for name in fold.DETAIL_FIELDS})
        correction = corrections.correction(request.update_mask.paths, details)
        with self._store.edit(request.id) as trail:
            if request.HasField("expected_version"):
                trail.expect(request.expected_version)
            trail.append(correction)
        return pb.UpdateDocumentResponse(document=trail.state.document)

    def ReprocessDocument(
        self, request: pb.ReprocessDocumentRequest, call: ServicerContext
    ) -> pb.ReprocessDocumentResponse:
        return pb.ReprocessDocumentResponse(document=self._reprocess(request.id, request.from_stage, bulk=False))

    def ReprocessDocuments(
        self, request: pb.ReprocessDocumentsRequest, call: ServicerContext
    ) -> pb.ReprocessDocumentsResponse:
        column = documents.c
        filed = column.status == "filed"
        kinds: list[ColumnElement[bool]] = []
        if request.failed:
            kinds.append(column.status == "failed")
        if request.skipped:
            kinds.append(and_(filed, column.enrichment_skipped))
        for used, wanted in (
            (column.model, request.unless_model),
            (column.prompt_version, request.unless_prompt_version),
        ):
            if wanted:
                kinds.append(and_(filed, used.not_in(["", wanted.replace("\0", "")])))
        if not kinds:
            raise Invalid("Choose at least one of: failed, skipped, unless_model, unless_prompt_version.")

        with self._store.direct.connect() as connection:
            chosen = connection.execute(select(column.id, column.status).where(or_(*kinds)).order_by(column.created_at))
        queued = 0
        for document_id, status in chosen:
            # One that a worker holds, or that has changed since, is passed over.
            with suppress(Conflict, Invalid, NotFound):
                self._reprocess(document_id, "" if status == "failed" else "enrich", bulk=True)
                queued += 1
        return pb.ReprocessDocumentsResponse(queued=queued)

    def TrashDocument(self, request: pb.TrashDocumentRequest, call: ServicerContext) -> pb.TrashDocumentResponse:
        with self._store.edit(request.id) as trail:
            if not trail.state.trashed:
                trail.append(DocumentTrashed())
        return pb.TrashDocumentResponse(document=trail.state.document)

    def RestoreDocument(self, request: pb.RestoreDocumentRequest, call: ServicerContext) -> pb.RestoreDocumentResponse:
        with self._store.edit(request.id) as trail:
            decisions.refuse_if_purged(trail.state)
            if trail.state.trashed:
                trail.append(DocumentRestored())
        return pb.RestoreDocumentResponse(document=trail.state.document)

    def _reprocess(self, reference: str, from_stage: str, *, bulk: bool) -> Document:
        with self._store.edit(reference) as trail:
            decisions.refuse_if_purged(trail.state)
            _, running = queue.lock_job(trail)
            if running:
                stage = trail.state.document.next_stage
                raise Conflict(f"A worker is running the stage {stage} on this document. Try again when it is done.")
            trail.append(decisions.reprocess(trail.state, from_stage, bulk=bulk))
        return trail.state.document

import logging
import uuid
from datetime import timedelta

from google.protobuf.message import Message
from grpc import ServicerContext
from sqlalchemy import bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ablage.v1 import custody_service_pb2 as pb
from ablage.v1.document_pb2 import Details, Document
from ablage.v1.event_pb2 import DocumentPurged, DocumentTrashed, EnrichmentSkipped, TextExtracted
from ablage.v1.state_pb2 import State
from ablage_common.errors import Conflict
from ablage_events import corrections
from ablage_events.schema import documents, events, orphans
from ablage_events.store import Store

log = logging.getLogger(__name__)

# Ingest has the whole file by then, and needs this time only to write it to storage.
RESERVED_FOR = timedelta(hours=1)
BATCH = 1000

_ITS = orphans.c.document_id == bindparam("id")
_BY_HASH = select(documents.c.state).where(documents.c.sha256 == bindparam("sha256"))
_RESERVE = insert(orphans).values(due_at=func.now() + RESERVED_FOR)
ADOPT = delete(orphans).where(_ITS, orphans.c.due_at > func.clock_timestamp())
# A preview can land just after a purge, from an ingest that dies before it notices. A second sweep removes it.
_SWEEP_AGAIN = (
    update(orphans)
    .where(_ITS, events.c.document_id == orphans.c.document_id, events.c.event_type == "DocumentPurged")
    .where(events.c.created_at + RESERVED_FOR > func.now())
    .values(due_at=events.c.created_at + RESERVED_FOR)
)


class CustodyService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def Reserve(self, request: pb.ReserveRequest, call: ServicerContext) -> pb.ReserveResponse:
        if existing := self._with_hash(request.sha256):
            return pb.ReserveResponse(existing=existing)
        reserved_id = str(uuid.uuid4())
        with self._store.direct.connect() as connection:
            connection.execute(_RESERVE, {"document_id": reserved_id})
        return pb.ReserveResponse(reserved_id=reserved_id)

    def Receive(self, request: pb.ReceiveRequest, call: ServicerContext) -> pb.ReceiveResponse:
        request.received.tags[:] = corrections.tags(request.received.tags)
        known = _already_known(request.imported) if request.HasField("imported") else []
        try:
            with self._store.edit(request.reserved_id, create=True) as trail:
                if not trail.connection.execute(ADOPT, {"id": trail.document_id}).rowcount:
                    raise Conflict("Storing the file took too long. Send it again.")
                trail.append(request.received, *known, text=request.imported.text)
        except IntegrityError:
            winner = self._with_hash(request.received.sha256)
            if winner is None:
                raise
            with self._store.direct.connect() as connection:
                connection.execute(update(orphans).where(_ITS).values(due_at=func.now()), {"id": request.reserved_id})
            return pb.ReceiveResponse(document=winner, created=False)
        log.info("Received a document", extra={"document_id": trail.document_id})
        return pb.ReceiveResponse(document=trail.state.document, created=True)

    def Erase(self, request: pb.EraseRequest, call: ServicerContext) -> pb.EraseResponse:
        with self._store.edit(request.id) as trail:
            if trail.state.document.status != "purged":
                trail.append(DocumentPurged())
        return pb.EraseResponse(document=trail.state.document)

    def ListOrphans(self, request: pb.ListOrphansRequest, call: ServicerContext) -> pb.ListOrphansResponse:
        # The lock passes over a reservation that a Receive is adopting at this moment.
        due = select(orphans.c.document_id).where(orphans.c.due_at <= func.now()).with_for_update(skip_locked=True)
        with self._store.direct.connect() as connection:
            return pb.ListOrphansResponse(ids=connection.scalars(due.limit(BATCH)))

    def ForgetOrphan(self, request: pb.ForgetOrphanRequest, call: ServicerContext) -> pb.ForgetOrphanResponse:
        with self._store.direct.connect() as connection:
            if not connection.execute(_SWEEP_AGAIN, {"id": request.id}).rowcount:
                connection.execute(delete(orphans).where(_ITS), {"id": request.id})
        return pb.ForgetOrphanResponse()

    def _with_hash(self, sha256: str) -> Document | None:
        with self._store.direct.connect() as connection:
            state = connection.scalar(_BY_HASH, {"sha256": sha256})
        return State.FromString(state).document if state else None


def _already_known(imported: pb.Imported) -> list[Message]:
    """The events that follow DocumentReceived for a document from another archive."""
    known: list[Message] = []
    if imported.correction.fields:
        known.append(corrections.correction(imported.correction.fields, imported.correction.details))
    if imported.text:
        details = corrections.correction(["language"], Details(language=imported.language)).details
        known.append(TextExtracted(engine="import", page_count=max(imported.page_count, 0), details=details))
    known.append(EnrichmentSkipped(reason="The document was imported with its description."))
    if imported.trashed:
        known.append(DocumentTrashed())
    return known

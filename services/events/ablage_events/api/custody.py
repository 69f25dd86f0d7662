import logging
import uuid

from google.protobuf.message import Message
from grpc import ServicerContext
from psycopg.errors import UniqueViolation
from sqlalchemy import bindparam, select

from ablage.v1 import custody_service_pb2 as pb
from ablage.v1.document_pb2 import Details, Document
from ablage.v1.event_pb2 import DocumentPurged, DocumentTrashed, EnrichmentSkipped, TextExtracted
from ablage.v1.state_pb2 import State
from ablage_common.errors import Conflict
from ablage_events import corrections, orphanage
from ablage_events.schema import documents
from ablage_events.store import Store

log = logging.getLogger(__name__)

_BY_HASH = select(documents.c.state).where(documents.c.sha256 == bindparam("sha256"))


class CustodyService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def Reserve(self, request: pb.ReserveRequest, call: ServicerContext) -> pb.ReserveResponse:
        if existing := self._with_hash(request.sha256):
            return pb.ReserveResponse(existing=existing)
        reserved_id = str(uuid.uuid4())
        with self._store.direct.connect() as connection:
            orphanage.reserve(connection, reserved_id)
        return pb.ReserveResponse(reserved_id=reserved_id)

    def Receive(self, request: pb.ReceiveRequest, call: ServicerContext) -> pb.ReceiveResponse:
        request.received.tags[:] = corrections.tags(request.received.tags)
        known = _already_known(request.imported) if request.HasField("imported") else []
        try:
            with self._store.edit(request.reserved_id, create=True) as trail:
                if not orphanage.adopt(trail.connection, trail.document_id):
                    raise Conflict("Storing the file took too long. Send it again.")
                trail.append(request.received, *known, text=request.imported.text)
        except UniqueViolation:
            winner = self._with_hash(request.received.sha256)
            if winner is None:
                raise
            with self._store.direct.connect() as connection:
                orphanage.cancel(connection, request.reserved_id)
            return pb.ReceiveResponse(document=winner, created=False)
        log.info("Received a document", extra={"document_id": trail.document_id})
        return pb.ReceiveResponse(document=trail.state.document, created=True)

    def Erase(self, request: pb.EraseRequest, call: ServicerContext) -> pb.EraseResponse:
        with self._store.edit(request.id) as trail:
            if trail.state.document.status != "purged":
                trail.append(DocumentPurged())
        return pb.EraseResponse(document=trail.state.document)

    def ListOrphans(self, request: pb.ListOrphansRequest, call: ServicerContext) -> pb.ListOrphansResponse:
        with self._store.direct.connect() as connection:
            return pb.ListOrphansResponse(ids=orphanage.due(connection))

    def ForgetOrphan(self, request: pb.ForgetOrphanRequest, call: ServicerContext) -> pb.ForgetOrphanResponse:
        with self._store.direct.connect() as connection:
            orphanage.forget(connection, request.id)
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

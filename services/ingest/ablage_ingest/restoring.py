"""Takes in a document from an export: first its files, then its events."""

from ablage.v1.ingest_service_pb2 import Cover, UploadResponse
from ablage.v1.trail_service_pb2 import ReserveTrailRequest, RestoreTrailRequest
from ablage.v1.trail_service_pb2_grpc import TrailServiceStub
from ablage_common.errors import Invalid
from ablage_ingest import names
from ablage_ingest.intake import Spooled
from ablage_ingest.storage import Storage


def restore(storage: Storage, trails: TrailServiceStub, original: Spooled, cover: Cover) -> UploadResponse:
    # Events checks the caller's scope and the chain here, before anything is written.
    document = trails.ReserveTrail(ReserveTrailRequest(restored=cover.restored)).document
    if original.size_bytes:
        if original.sha256 != document.sha256:
            raise Invalid("The file is not the original that the events name.")
        if not names.is_key(document.path) or document.path.rpartition("/")[0] != names.original_folder(document.id):
            raise Invalid("The events name a place in storage that is not this document's.")
        storage.put(document.path, original.rewound())
    if cover.restored_preview and document.has_preview:
        storage.put(names.preview_key(document.id), cover.restored_preview)
    restored = trails.RestoreTrail(RestoreTrailRequest(restored=cover.restored))
    return UploadResponse(document=restored.document, created=True)

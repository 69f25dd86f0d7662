"""The gRPC calls of ingest. ingest_service.proto describes them."""

import re
from collections.abc import Iterator

import grpc

from ablage.v1 import ingest_service_pb2 as pb
from ablage.v1.custody_service_pb2 import EraseRequest
from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage.v1.document_pb2 import Document
from ablage.v1.document_service_pb2 import GetDocumentRequest
from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.trail_service_pb2_grpc import TrailServiceStub
from ablage_common.errors import Invalid, NotFound
from ablage_ingest import names, restoring
from ablage_ingest.intake import Intake
from ablage_ingest.storage import Storage


class IngestService:
    def __init__(self, intake: Intake, storage: Storage, events: grpc.Channel) -> None:
        self._intake = intake
        self._storage = storage
        self._custody = CustodyServiceStub(events)
        self._documents = DocumentServiceStub(events)
        self._trails = TrailServiceStub(events)

    def Upload(self, requests: Iterator[pb.UploadRequest], call: grpc.ServicerContext) -> pb.UploadResponse:
        cover = pb.Cover()

        def chunks() -> Iterator[bytes]:
            for request in requests:
                if request.HasField("cover"):
                    cover.CopyFrom(request.cover)
                    return
                self._intake.check_size(request.at_least_bytes)
                yield request.chunk
            # gRPC can end the stream of a client that dropped just as it ends a whole one.
            raise Invalid("The upload ended without its cover, so it may be incomplete. Send it again.")

        with self._intake.spool(chunks()) as spooled:
            if cover.HasField("restored"):
                return restoring.restore(self._storage, self._trails, spooled, cover)
            return self._intake.take(spooled, cover)

    def Download(self, request: pb.DownloadRequest, call: grpc.ServicerContext) -> Iterator[pb.DownloadResponse]:
        document = self._document(request.id)
        if request.preview and document.has_preview:
            key, filename, mime_type = names.preview_key(document.id), "preview.jpg", "image/jpeg"
        elif not request.preview and document.path:
            key, filename, mime_type = document.path, document.filename, document.mime_type
        else:
            wanted = "preview" if request.preview else "original"
            raise NotFound(f"The document has no {wanted}. Its status is {document.status}.")
        size, chunks = self._storage.read(key)
        yield pb.DownloadResponse(header=pb.DownloadHeader(filename=filename, mime_type=mime_type, size_bytes=size))
        for chunk in chunks:
            yield pb.DownloadResponse(chunk=chunk)

    def PutPreview(self, request: pb.PutPreviewRequest, call: grpc.ServicerContext) -> pb.PutPreviewResponse:
        document_id = request.id if re.fullmatch(names.WHOLE_ID, request.id) else self._document(request.id).id
        self._storage.put(names.preview_key(document_id), request.image)
        try:
            # Asked afterwards, since a purge that came before the file would not have seen it.
            document = self._document(document_id)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND:
                self._storage.remove_folder(names.preview_folder(document_id))
            raise
        if document.status == "purged":
            self._intake.remove_files(document_id)
        return pb.PutPreviewResponse()

    def ReadOriginal(
        self, request: pb.ReadOriginalRequest, call: grpc.ServicerContext
    ) -> Iterator[pb.ReadOriginalResponse]:
        for chunk in self._storage.read(request.path)[1]:
            yield pb.ReadOriginalResponse(chunk=chunk)

    def HashOriginal(self, request: pb.HashOriginalRequest, call: grpc.ServicerContext) -> pb.HashOriginalResponse:
        return pb.HashOriginalResponse(sha256=self._storage.sha256(request.path))

    def PurgeDocument(self, request: pb.PurgeDocumentRequest, call: grpc.ServicerContext) -> pb.PurgeDocumentResponse:
        # From here on the document is an orphan, so the sweep finishes what a crash leaves.
        document = self._custody.Erase(EraseRequest(id=request.id)).document
        self._intake.remove_files(document.id)
        return pb.PurgeDocumentResponse(document=document)

    def _document(self, reference: str) -> Document:
        return self._documents.GetDocument(GetDocumentRequest(id=reference)).document

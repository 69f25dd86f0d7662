"""The calls that stages make to the other services."""

import time
from pathlib import Path

import grpc

from ablage.v1.document_service_pb2 import GetTextRequest
from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.ingest_service_pb2 import HashOriginalRequest, PutPreviewRequest, ReadOriginalRequest
from ablage.v1.ingest_service_pb2_grpc import IngestServiceStub
from ablage.v1.label_service_pb2 import ListCorrespondentsRequest, ListTagsRequest
from ablage.v1.label_service_pb2_grpc import LabelServiceStub
from ablage.v1.status_service_pb2 import Check, ReportCheckRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage.v1.token_service_pb2 import GetCallerRequest
from ablage.v1.token_service_pb2_grpc import TokenServiceStub

# The list of correspondents is kept for this many times as long as it took to fetch, so that a large archive
# spends at most 1% of a core on it, and a small one sees a new name within a moment.
KEEP_FACTOR = 100


class Archive:
    def __init__(self, events: grpc.Channel, ingest: grpc.Channel) -> None:
        self._documents = DocumentServiceStub(events)
        self._labels = LabelServiceStub(events)
        self._status = StatusServiceStub(events)
        self._tokens = TokenServiceStub(events)
        self._ingest = IngestServiceStub(ingest)
        self._correspondents: list[str] = []
        self._correspondents_until = 0.0

    def download(self, path: str, target: Path) -> None:
        with target.open("wb") as file:
            for part in self._ingest.ReadOriginal(ReadOriginalRequest(path=path)):
                file.write(part.chunk)

    def put_preview(self, document_id: str, image: bytes) -> None:
        self._ingest.PutPreview(PutPreviewRequest(id=document_id, image=image))

    def hash_original(self, path: str) -> str:
        return self._ingest.HashOriginal(HashOriginalRequest(path=path)).sha256

    def text(self, document_id: str) -> str:
        return self._documents.GetText(GetTextRequest(id=document_id)).text

    def tags(self) -> list[str]:
        """Most used first."""
        return [tag.name for tag in self._labels.ListTags(ListTagsRequest()).tags]

    def correspondents(self) -> list[str]:
        """Those that a person, an e-invoice or an LLM has named, most used first."""
        started = time.monotonic()
        if started >= self._correspondents_until:
            answer = self._labels.ListCorrespondents(ListCorrespondentsRequest(confirmed=True))
            self._correspondents = [correspondent.name for correspondent in answer.correspondents]
            self._correspondents_until = started + min(KEEP_FACTOR * (time.monotonic() - started), 10)
        return self._correspondents

    def ping(self) -> None:
        """Raises unless events answers and takes this worker's credential."""
        self._tokens.GetCaller(GetCallerRequest())

    def report(self, check: Check) -> None:
        self._status.ReportCheck(ReportCheckRequest(check=check))

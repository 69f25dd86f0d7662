"""What was taken from sources that keep their copy. All replicas share it, and it outlives them."""

import hashlib
import json
from collections.abc import Sequence

import grpc

from ablage.v1.source_service_pb2 import RecallRequest, RememberRequest
from ablage.v1.source_service_pb2_grpc import SourceServiceStub

BATCH = 5000


def mark(*facts: str | int) -> bytes:
    """Marks are stored, so the same facts must always give the same one."""
    return hashlib.sha256(json.dumps(facts).encode()).digest()


class Memory:
    def __init__(self, events: grpc.Channel) -> None:
        self._sources = SourceServiceStub(events)

    def recall(self, marks: Sequence[bytes]) -> set[bytes]:
        batches = (RecallRequest(marks=marks[start : start + BATCH]) for start in range(0, len(marks), BATCH))
        return {known for batch in batches for known in self._sources.Recall(batch).marks}

    def remember(self, *marks: bytes) -> None:
        self._sources.Remember(RememberRequest(marks=marks))

import threading
from collections.abc import Iterator

from grpc import ServicerContext
from psycopg.errors import UniqueViolation

from ablage.v1 import event_store_service_pb2 as pb
from ablage_common.errors import Conflict, Invalid, Unavailable
from ablage_events import chain
from ablage_events.grouping import Appender
from ablage_events.store import Store
from ablage_events.wakeups import POLL_SECONDS


class EventStoreService:
    def __init__(self, store: Store, stopping: threading.Event) -> None:
        self._store = store
        self._stopping = stopping
        self._appender = Appender(store)

    def Append(self, request: pb.AppendRequest, call: ServicerContext) -> pb.AppendResponse:
        if not request.payloads:
            raise Invalid("Give at least one event to append.")
        payloads = [chain.unpack(packed) for packed in request.payloads]
        try:
            state = self._appender.append(request.document_id, request.expected_version, payloads, request.text)
        except UniqueViolation:
            if request.expected_version:
                raise
            raise Conflict("Another document has this id or this sha256.") from None
        return pb.AppendResponse(document=state.document)

    def AppendEach(self, requests: Iterator[pb.AppendRequest], call: ServicerContext) -> Iterator[pb.AppendResponse]:
        # It holds a thread while it is idle, so it counts among the waiting calls.
        with self._store.wakeups.listen([]):
            for request in requests:
                if self._stopping.is_set():
                    raise Unavailable("This replica is stopping. Send the unanswered requests again.")
                yield self.Append(request, call)

    def Read(self, request: pb.ReadRequest, call: ServicerContext) -> pb.ReadResponse:
        document_id = self._store.state(request.document_id).document.id
        return pb.ReadResponse(events=map(chain.event_of, self._store.records(document_id, request.after_seq)))

    def Follow(self, request: pb.FollowRequest, call: ServicerContext) -> Iterator[pb.FollowResponse]:
        document_id, seq = self._store.state(request.document_id).document.id, request.after_seq
        with self._store.wakeups.listen([document_id]) as woken:
            call.add_callback(woken.set)
            while call.is_active():
                if self._stopping.is_set():
                    raise Unavailable("This replica is stopping. Follow again from the last seq.")
                woken.clear()
                for record in self._store.records(document_id, seq):
                    seq = record.seq
                    yield pb.FollowResponse(event=chain.event_of(record))
                woken.wait(POLL_SECONDS)

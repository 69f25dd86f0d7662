import threading
import time
from collections.abc import Sequence

from grpc import ServicerContext

from ablage.v1 import queue_service_pb2 as pb
from ablage_common.errors import Invalid
from ablage_common.stages import STAGES
from ablage_events import chain
from ablage_events.decisions import Failure
from ablage_events.queue import Queue
from ablage_events.wakeups import POLL_SECONDS, Wakeups

MAX_WAIT_SECONDS = 30


class QueueService:
    def __init__(self, queue: Queue, wakeups: Wakeups, stopping: threading.Event) -> None:
        self._queue = queue
        self._wakeups = wakeups
        self._stopping = stopping

    def Claim(self, request: pb.ClaimRequest, call: ServicerContext) -> pb.ClaimResponse:
        stages = _known(request.stages)
        deadline = time.monotonic() + min(MAX_WAIT_SECONDS, request.wait_seconds)
        with self._wakeups.listen(stages) as woken:
            while call.is_active() and not self._stopping.is_set():
                woken.clear()
                if job := self._queue.claim(stages):
                    return pb.ClaimResponse(job=job)
                if not woken.wait(min(POLL_SECONDS, deadline - time.monotonic())) and time.monotonic() >= deadline:
                    break
        return pb.ClaimResponse()

    def Renew(self, request: pb.RenewRequest, call: ServicerContext) -> pb.RenewResponse:
        self._queue.renew(request.lease)
        return pb.RenewResponse()

    def Complete(self, request: pb.CompleteRequest, call: ServicerContext) -> pb.CompleteResponse:
        stages = _known(request.then_claim) if request.then_claim else None
        self._queue.complete(request.lease, chain.unpack(request.payload), request.text)
        return pb.CompleteResponse(job=self._queue.claim(stages) if stages and call.is_active() else None)

    def Fail(self, request: pb.FailRequest, call: ServicerContext) -> pb.FailResponse:
        error = request.error or "The worker gave no reason."
        self._queue.fail(request.lease, Failure(error, request.retryable, request.retry_after_seconds, request.outage))
        return pb.FailResponse()

    def Release(self, request: pb.ReleaseRequest, call: ServicerContext) -> pb.ReleaseResponse:
        self._queue.release(request.lease)
        return pb.ReleaseResponse()


def _known(stages: Sequence[str]) -> list[str]:
    if not stages or not set(stages) <= set(STAGES):
        raise Invalid(f"Name the stages to claim, out of: {', '.join(STAGES)}.")
    return list(stages)

"""Keeps the leases of a worker's running jobs alive."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from ablage.v1.queue_service_pb2 import Job, RenewRequest
from ablage.v1.queue_service_pb2_grpc import QueueServiceStub

# A lease survives several renewals that are lost.
RENEWALS_PER_LEASE = 5


class Leases:
    def __init__(self, queue: QueueServiceStub) -> None:
        self._queue = queue
        self._withdrawn: set[threading.Event] = set()

    @contextmanager
    def keep(self, job: Job) -> Iterator[threading.Event]:
        """Renew the job's lease meanwhile. The event is set when the lease is lost or all work is withdrawn."""
        withdrawn, done = threading.Event(), threading.Event()
        self._withdrawn.add(withdrawn)
        threading.Thread(target=self._renew, args=(job, withdrawn, done), daemon=True).start()
        try:
            yield withdrawn
        finally:
            done.set()
            self._withdrawn.discard(withdrawn)

    def withdraw_all(self) -> None:
        for withdrawn in list(self._withdrawn):
            withdrawn.set()

    def _renew(self, job: Job, withdrawn: threading.Event, done: threading.Event) -> None:
        pause = job.lease_seconds / RENEWALS_PER_LEASE
        renewed = time.monotonic()
        while not done.wait(pause):
            try:
                self._queue.Renew(RenewRequest(lease=job.lease), timeout=max(pause, 1))
                renewed = time.monotonic()
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.ABORTED or time.monotonic() - renewed > job.lease_seconds:
                    withdrawn.set()
                    return

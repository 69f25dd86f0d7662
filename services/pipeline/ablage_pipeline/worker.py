"""The worker loop: claim a job, keep its lease, run its stage, report the outcome."""

import errno
import logging
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import grpc

from ablage.v1 import queue_service_pb2 as pb
from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from ablage_common import context
from ablage_common.errors import HTTP_STATUS, explain
from ablage_common.metrics import Histogram
from ablage_pipeline.archive import Archive
from ablage_pipeline.leases import Leases
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import StageFailed, Withdrawn, Work

log = logging.getLogger(__name__)

# A claim is never cancelled, since a job could be on its way in the answer. So this is also how long a stop takes.
CLAIM_SECONDS = 1.9
PAUSE_SECONDS = 0.25
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)

STAGE_SECONDS = Histogram(
    "stage_seconds", "Stages that ran to their end.", (0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300, 1800), stage=()
)

# Tells the queue how a job ended.
Report = Callable[[], object]


class Worker:
    def __init__(self, queue: QueueServiceStub, archive: Archive, folder: Path, stopping: threading.Event) -> None:
        self._queue = queue
        self._archive = archive
        self._folder = folder
        self._stopping = stopping
        self.leases = Leases(queue)

    def serve(self, stages: Mapping[str, Stage], slots: int) -> None:
        """Run jobs of these stages, so many at a time, until the worker stops and the last has been reported."""
        free = threading.Semaphore(slots)
        request = pb.ClaimRequest(stages=stages, wait_seconds=CLAIM_SECONDS)
        with ThreadPoolExecutor(slots) as pool:
            while free.acquire() and not self._stopping.is_set():
                try:
                    job = self._queue.Claim(request).job
                except grpc.RpcError as error:
                    if not _is_outage(error):
                        log.warning("Cannot claim a job: %s", explain(error))
                    self._stopping.wait(PAUSE_SECONDS if _is_outage(error) else 5)
                    job = pb.Job()
                if job.stage:
                    pool.submit(self._work_on, job, stages).add_done_callback(lambda _: free.release())
                else:
                    free.release()

    def _work_on(self, job: pb.Job, stages: Mapping[str, Stage]) -> None:
        """While there is a backlog, each completed job brings the next."""
        while isinstance(answer := self._handle(job, stages), pb.CompleteResponse) and answer.HasField("job"):
            job = answer.job

    def _handle(self, job: pb.Job, stages: Mapping[str, Stage]) -> object:
        """Gives the queue's answer to the report, if there was one."""
        started, answer = time.monotonic(), None
        with (
            context.within(context.Context(actor="system:worker", document_id=job.document.id)),
            self.leases.keep(job) as withdrawn,
        ):
            try:
                try:
                    answer = self._deliver(job, self._run(job, stages, withdrawn))
                except grpc.RpcError as error:
                    if _code(error) != grpc.StatusCode.INVALID_ARGUMENT:
                        raise
                    self._deliver(job, self._failure(job, explain(error), retryable=False))
            except grpc.RpcError as error:
                log.info("The outcome of %s was not recorded: %s", job.stage, explain(error))
            else:
                log.info("Ran %s in %.3f s", job.stage, time.monotonic() - started)
        return answer

    def _run(self, job: pb.Job, stages: Mapping[str, Stage], withdrawn: threading.Event) -> Report:
        release = partial(self._queue.Release, pb.ReleaseRequest(lease=job.lease))
        if self._stopping.is_set():
            return release
        try:
            with (
                tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder,
                STAGE_SECONDS.timing(job.stage),
            ):
                outcome = stages[job.stage](Work(job, self._archive, Path(folder), withdrawn))
            done = pb.CompleteRequest(lease=job.lease, text=outcome.text, then_claim=stages)
            done.payload.Pack(outcome.payload)
            return partial(self._queue.Complete, done)
        except Exception as error:
            if isinstance(error, Withdrawn) or withdrawn.is_set() or self._stopping.is_set():
                return release
            if _is_outage(error) and not _is_stated(error):
                # Another service is away, which is no fault of the document and costs it no attempt.
                self._stopping.wait(PAUSE_SECONDS)
                return release
            return self._failure_for(job, error)

    def _failure_for(self, job: pb.Job, error: Exception) -> Report:
        if isinstance(error, StageFailed):
            return self._failure(job, str(error), retryable=error.retryable, wait=error.retry_after_seconds)
        if isinstance(error, OSError) and error.errno in FULL_DISK:
            return self._failure(job, "The worker's disk is full. Free some space.", retryable=True, outage=True)
        if isinstance(error, grpc.RpcError):
            missing = _code(error) == grpc.StatusCode.NOT_FOUND
            return self._failure(job, explain(error), retryable=not missing, outage=_is_outage(error))
        # The message of an unknown error could quote the document, so only its type and place are told.
        kind = type(error).__name__
        log.error("%s in %s:\n%s", kind, job.stage, "".join(traceback.format_tb(error.__traceback__)))
        return self._failure(job, f"The worker met an error of its own ({kind}). See its log.", retryable=True)

    def _failure(self, job: pb.Job, error: str, *, retryable: bool, wait: float = 0, outage: bool = False) -> Report:
        log.warning("Attempt %d at %s of %s failed: %s", job.attempt, job.stage, job.document.id, error)
        failed = pb.FailRequest(
            lease=job.lease, error=error, retryable=retryable, retry_after_seconds=wait, outage=outage
        )
        return partial(self._queue.Fail, failed)

    def _deliver(self, job: pb.Job, report: Report) -> object:
        """Reports are safe to repeat, so one outlasts a restart of events. After a lease's length it is too late."""
        deadline = time.monotonic() + job.lease_seconds
        while True:
            try:
                return report()
            except grpc.RpcError as error:
                if not _is_outage(error) or time.monotonic() > deadline:
                    raise
            time.sleep(PAUSE_SECONDS)


def _code(error: Exception) -> grpc.StatusCode | None:
    return error.code() if isinstance(error, grpc.Call) else None


def _is_outage(error: Exception) -> bool:
    return _code(error) in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.CANCELLED)


def _is_stated(error: Exception) -> bool:
    """A service has answered that it cannot, as when storage fails. That may last, so it is recorded and backed off."""
    return isinstance(error, grpc.Call) and HTTP_STATUS in dict(error.trailing_metadata() or ())

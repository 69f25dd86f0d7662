"""The job queue and its leases. Every time is read from the database's clock."""

import itertools
import logging
import random
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache

from google.protobuf.message import Message
from sqlalchemy import Executable, bindparam, exists, func, select, update

from ablage.v1.queue_service_pb2 import Job, Lease
from ablage_common.errors import Conflict, Invalid
from ablage_common.metrics import Counter
from ablage_common.stages import STAGES
from ablage_events import decisions
from ablage_events.decisions import Failure, RetryPolicy
from ablage_events.schema import events, jobs
from ablage_events.store import CLOCK, Store, whole_id
from ablage_events.trail import Trail
from ablage_events.wakeups import POLL_SECONDS

log = logging.getLogger(__name__)

FAILURES = Counter("stage_failures", "Failed attempts, and what came next.", stage=STAGES, then=("retry", "give_up"))
EXPIRIES = Counter("leases_expired", "Leases whose worker stopped answering.", stage=STAGES)

# `expire` runs each second. A longer gap means that this replica or the database was away.
GAP_SECONDS = 2 * POLL_SECONDS
# One claim in so many takes the newest job, so that an upload gets past a heap which was not marked as bulk.
NEWEST_EVERY = 5

_ITS_JOB = jobs.c.document_id == bindparam("id")
_RUNNING = jobs.c.leased_until > func.clock_timestamp()
_HELD = _ITS_JOB & (jobs.c.lease_token == bindparam("token")) & _RUNNING
_UNTIL = func.clock_timestamp() + bindparam("length", timedelta())

_LOCK_JOB = select(jobs.c.lease_token, _RUNNING).where(_ITS_JOB).with_for_update()
_RENEW = update(jobs).where(_HELD).values(leased_until=_UNTIL)
_RELEASE = update(jobs).where(_HELD).values(lease_token=None, leased_until=None).returning(jobs.c.stage)
_REPORTED = select(exists().where(events.c.document_id == bindparam("id"), events.c.lease_token == bindparam("token")))
_RUN_OUT = select(jobs.c.document_id, jobs.c.leased_until).where(
    jobs.c.lease_token.is_not(None), jobs.c.leased_until <= func.now()
)


class Queue:
    def __init__(self, store: Store, lease_seconds: float, policy: RetryPolicy) -> None:
        self._store = store
        self._length = timedelta(seconds=lease_seconds)
        self._policy = policy
        self._turns: dict[frozenset[str], Iterator[int]] = defaultdict(lambda: itertools.count(1))
        self._looked_at = self._back_at = datetime.min.replace(tzinfo=UTC)

    def claim(self, stages: Sequence[str]) -> Job | None:
        token, wanted = str(uuid.uuid4()), frozenset(stages)
        claim = _claim(wanted, newest_first=next(self._turns[wanted]) % NEWEST_EVERY == 0)
        with self._store.direct.connect() as connection:
            row = connection.execute(claim, {"token": token, "length": self._length}).first()
        if row is None:
            return None
        # A second statement, because the first one's snapshot can be older than the job that it found.
        state = self._store.state(row.document_id)
        return Job(
            lease=Lease(document_id=row.document_id, token=token),
            lease_seconds=self._length.total_seconds(),
            stage=row.stage,
            attempt=state.attempts + 1,
            document=state.document,
            ocr_pages=state.ocr_pages,
        )

    def renew(self, lease: Lease) -> None:
        with self._store.direct.connect() as connection:
            if not connection.execute(_RENEW, _parameters(lease) | {"length": self._length}).rowcount:
                raise _lost()

    def release(self, lease: Lease) -> None:
        with self._store.direct.connect() as connection:
            stage = connection.scalar(_RELEASE, _parameters(lease))
        if stage is None:
            raise _lost()
        self._store.wakeups.wake(stage, 1)

    def complete(self, lease: Lease, payload: Message, text: str) -> None:
        with self._reporting(lease) as trail:
            if trail:
                if decisions.ENDS_STAGE.get(type(payload)) != (stage := trail.state.document.next_stage):
                    raise Invalid(f"{payload.DESCRIPTOR.name} does not end the stage '{stage}'.")
                trail.append(payload, text=text, lease_token=lease.token)

    def fail(self, lease: Lease, failure: Failure) -> None:
        with self._reporting(lease) as trail:
            if trail:
                self._record(trail, failure, lease.token)

    def expire(self) -> None:
        """Spend an attempt for each lease that ran out, so that a file which kills its worker cannot loop."""
        with self._store.direct.connect() as connection:
            run_out, now = connection.execute(_RUN_OUT).all(), connection.execute(CLOCK).scalar_one()
        if (now - self._looked_at).total_seconds() > GAP_SECONDS:
            self._back_at = now
        self._looked_at = now
        for document_id, leased_until in run_out:
            with self._store.edit(document_id) as trail:
                token, running = lock_job(trail)
                if token and not running:
                    stage = trail.state.document.next_stage
                    could_renew = leased_until - self._length > self._back_at
                    self._record(trail, decisions.expiry(trail.state, self._policy, could_renew=could_renew), None)
                    EXPIRIES.add(stage)
                    log.warning("A lease on %s ran out", stage, extra={"document_id": document_id})

    @contextmanager
    def _reporting(self, lease: Lease) -> Iterator[Trail | None]:
        """The locked document, or None if this lease has already reported."""
        parameters = _parameters(lease)
        with self._store.edit(lease.document_id) as trail:
            if lock_job(trail) == (lease.token, True):
                yield trail
            elif trail.connection.scalar(_REPORTED, parameters):
                yield None
            else:
                raise _lost()

    def _record(self, trail: Trail, failure: Failure, token: str | None) -> None:
        stage = trail.state.document.next_stage
        new = decisions.after_failure(trail.state, failure, self._policy, trail.now, random.random())
        trail.append(*new, lease_token=token)
        FAILURES.add(stage, "retry" if trail.state.HasField("retry_at") else "give_up")


def lock_job(trail: Trail) -> tuple[str | None, bool]:
    """Keep claims off the document's job. Gives its lease's token, and whether that lease still runs."""
    row = trail.connection.execute(_LOCK_JOB, {"id": trail.document_id}).first()
    return (row[0], bool(row[1])) if row else (None, False)


@cache
def _claim(stages: frozenset[str], *, newest_first: bool) -> Executable:
    """Interactive work before bulk work, and later stages first, so that what was begun gets done.

    COALESCE runs its subqueries one by one until one finds a job, and each is a single step into the index.
    """
    candidates = [
        select(jobs.c.document_id)
        .where(jobs.c.stage == stage, jobs.c.bulk == bulk, jobs.c.due_at <= func.now(), jobs.c.lease_token.is_(None))
        .order_by(jobs.c.due_at.desc() if newest_first and not bulk else jobs.c.due_at)
        .limit(1)
        .with_for_update(skip_locked=True)
        .correlate(None)
        .scalar_subquery()
        for bulk in (False, True)
        for stage in reversed(STAGES)
        if stage in stages
    ]
    return (
        update(jobs)
        .where(jobs.c.document_id == func.coalesce(*candidates))
        .values(lease_token=bindparam("token"), leased_until=_UNTIL)
        .returning(jobs.c.document_id, jobs.c.stage)
    )


def _parameters(lease: Lease) -> dict[str, object]:
    parameters: dict[str, object] = {"id": whole_id(lease.document_id), "token": whole_id(lease.token)}
    if not all(parameters.values()):
        raise Invalid("Send the lease as Claim gave it.")
    return parameters


def _lost() -> Conflict:
    return Conflict("The lease has run out or the job was withdrawn. Drop the work.")

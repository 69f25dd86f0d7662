from grpc import ServicerContext
from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert

from ablage.v1 import status_service_pb2 as pb
from ablage_common.stages import STAGES
from ablage_events.schema import checks, documents, jobs
from ablage_events.store import Store

STATUSES = ("processing", "filed", "failed", "trashed")

_waiting = jobs.c.lease_token.is_(None)
_QUEUES = select(
    jobs.c.stage,
    func.count().filter(_waiting),
    func.count().filter(~_waiting),
    func.extract("epoch", func.now() - func.min(jobs.c.due_at).filter(_waiting, jobs.c.due_at <= func.now())),
).group_by(jobs.c.stage)
_COUNTS = select(documents.c.status, func.count(), func.count().filter(documents.c.enrichment_skipped)).group_by(
    documents.c.status
)


class StatusService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def GetStatus(self, request: pb.GetStatusRequest, call: ServicerContext) -> pb.GetStatusResponse:
        return self.read()

    def read(self) -> pb.GetStatusResponse:
        status = pb.GetStatusResponse(counts=dict.fromkeys(STATUSES, 0), queues=self.queues())
        with self._store.direct.connect() as connection:
            for name, count, skipped in connection.execute(_COUNTS):
                if name in STATUSES:
                    status.counts[name] = count
                if name == "filed":
                    status.enrichments_skipped = skipped
            reports = connection.scalars(select(checks.c.report).order_by(checks.c.name))
            status.checks.extend(map(pb.Check.FromString, reports))
        return status

    def queues(self) -> list[pb.Queue]:
        queues = {stage: pb.Queue(stage=stage) for stage in STAGES}
        with self._store.direct.connect() as connection:
            for stage, depth, running, wait in connection.execute(_QUEUES):
                seconds = round(float(wait or 0), 3)
                queues[stage] = pb.Queue(stage=stage, depth=depth, running=running, oldest_wait_seconds=seconds)
        return list(queues.values())

    def ReportCheck(self, request: pb.ReportCheckRequest, call: ServicerContext) -> pb.ReportCheckResponse:
        check = request.check
        check.checked_at.GetCurrentTime()
        with self._store.engine.begin() as connection:
            stored = connection.scalar(select(checks.c.report).where(checks.c.name == check.name).with_for_update())
            earlier = pb.Check.FromString(stored or b"")
            if not check.ok:
                check.MergeFrom(pb.Check(last_error=check.detail, last_error_at=check.checked_at))
            elif earlier.last_error:
                check.MergeFrom(pb.Check(last_error=earlier.last_error, last_error_at=earlier.last_error_at))
            report = {"report": check.SerializeToString()}
            write = insert(checks).values(name=check.name, **report)
            connection.execute(write.on_conflict_do_update(index_elements=["name"], set_=report))
        return pb.ReportCheckResponse()

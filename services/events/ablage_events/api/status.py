from datetime import UTC, datetime, timedelta

from grpc import ServicerContext
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from ablage.v1 import status_service_pb2 as pb
from ablage_common.stages import STAGES
from ablage_events.fold import STATUSES
from ablage_events.schema import checks, documents, jobs
from ablage_events.store import Store

# Every part reports at least once a minute.
SILENT_AFTER = timedelta(minutes=3)
MAX_IMPORT_CHARACTERS = 1000

_waiting = jobs.c.lease_token.is_(None)
_QUEUES = select(
    jobs.c.stage,
    func.count().filter(_waiting),
    func.count().filter(~_waiting),
    func.extract("epoch", func.now() - func.min(jobs.c.due_at).filter(_waiting, jobs.c.due_at <= func.now())),
).group_by(jobs.c.stage)
# Apart, so that each reads only its small index and not the wide table. Every scrape of the metrics runs them.
_COUNTS = select(documents.c.status, func.count()).where(documents.c.status.in_(STATUSES)).group_by(documents.c.status)
_SKIPPED = select(func.count()).where(documents.c.enrichment_skipped, documents.c.status == "filed")


class StatusService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def GetStatus(self, request: pb.GetStatusRequest, call: ServicerContext) -> pb.GetStatusResponse:
        return self.read()

    def read(self) -> pb.GetStatusResponse:
        status = pb.GetStatusResponse(counts=dict.fromkeys(STATUSES, 0), queues=self._queues())
        with self._store.direct.connect() as connection:
            for name, count in connection.execute(_COUNTS):
                status.counts[name] = count
            status.enrichments_skipped = connection.execute(_SKIPPED).scalar_one()
            reports = connection.scalars(select(checks.c.report).order_by(checks.c.name))
            status.checks.extend(_judged(pb.Check.FromString(report)) for report in reports)
        return status

    def _queues(self) -> list[pb.Queue]:
        queues = {stage: pb.Queue(stage=stage) for stage in STAGES}
        with self._store.direct.connect() as connection:
            for stage, depth, running, wait in connection.execute(_QUEUES):
                seconds = round(float(wait or 0), 3)
                queues[stage] = pb.Queue(stage=stage, depth=depth, running=running, oldest_wait_seconds=seconds)
        return list(queues.values())

    def ReportCheck(self, request: pb.ReportCheckRequest, call: ServicerContext) -> pb.ReportCheckResponse:
        if request.switched_off:
            with self._store.direct.connect() as connection:
                connection.execute(delete(checks).where(checks.c.name == request.check.name))
        else:
            self._record(request.check)
        return pb.ReportCheckResponse()

    def ReportImport(self, request: pb.ReportImportRequest, call: ServicerContext) -> pb.ReportImportResponse:
        detail, error = request.detail[:MAX_IMPORT_CHARACTERS], request.error[:MAX_IMPORT_CHARACTERS]
        self._record(pb.Check(name="import", ok=True, detail=detail, last_error=error, finished=request.finished))
        return pb.ReportImportResponse()

    def _record(self, check: pb.Check) -> None:
        check.checked_at.GetCurrentTime()
        with self._store.engine.begin() as connection:
            stored = connection.scalar(select(checks.c.report).where(checks.c.name == check.name).with_for_update())
            earlier = pb.Check.FromString(stored or b"")
            if error := check.last_error if check.ok else check.detail:
                check.MergeFrom(pb.Check(last_error=error, last_error_at=check.checked_at))
            elif earlier.last_error:
                check.MergeFrom(pb.Check(last_error=earlier.last_error, last_error_at=earlier.last_error_at))
            report = {"report": check.SerializeToString()}
            write = insert(checks).values(name=check.name, **report)
            connection.execute(write.on_conflict_do_update(index_elements=["name"], set_=report))


def _judged(check: pb.Check) -> pb.Check:
    if check.finished or datetime.now(UTC) - check.checked_at.ToDatetime(UTC) <= SILENT_AFTER:
        return check
    if check.name == "import":
        # An import that was killed could not say so, and is no fault of the archive.
        check.finished = True
        check.detail += " Then it broke off. Run it again to go on."
    else:
        check.ok, check.silent, check.detail = False, True, "Its service has not reported lately. Is it running?"
    return check

"""The archive's status as metrics. It is read from the database, so every replica reports the same."""

from ablage.v1.status_service_pb2 import GetStatusResponse
from ablage_common.metrics import Gauge

DEPTH = Gauge("queue_depth", "Jobs that wait, also for a later attempt.", stage=())
RUNNING = Gauge("queue_running", "Jobs that a worker holds.", stage=())
OLDEST_WAIT = Gauge("queue_oldest_wait_seconds", "How long the oldest job that is due has waited.", stage=())
DOCUMENTS = Gauge("documents", "Documents in the archive.", status=())
CHECK_OK = Gauge("check_ok", "Whether a part of the archive passed its last check.", check=())


def show(status: GetStatusResponse) -> None:
    for queue in status.queues:
        DEPTH.set(queue.depth, queue.stage)
        RUNNING.set(queue.running, queue.stage)
        OLDEST_WAIT.set(queue.oldest_wait_seconds, queue.stage)
    for name, count in status.counts.items():
        DOCUMENTS.set(count, name)
    for check in status.checks:
        CHECK_OK.set(check.ok, check.name)

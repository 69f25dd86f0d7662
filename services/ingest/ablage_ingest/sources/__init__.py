"""The ways in that ingest looks after by itself: a watched folder and a mailbox."""

import threading
from collections.abc import Callable

import grpc

from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage_common import lifecycle
from ablage_ingest.intake import Intake
from ablage_ingest.settings import IngestSettings
from ablage_ingest.sources.memory import Memory
from ablage_ingest.sources.reporter import SEND_SECONDS, Reporter

# A chore is repeated sooner until it succeeds, and after this pause only when it has.
ONCE = 365 * 24 * 3600


def start(settings: IngestSettings, intake: Intake, events: grpc.Channel, stopping: threading.Event) -> None:
    """A source is imported only when it is set, since its libraries take memory."""

    def folder(reporter: Reporter) -> Callable[[], None]:
        from ablage_ingest.sources.folder import WatchedFolder

        return WatchedFolder(settings, intake, DocumentServiceStub(events), Memory(events), reporter, stopping).look

    def mailbox(reporter: Reporter) -> Callable[[], None]:
        from ablage_ingest.sources.mailbox import Mailbox

        return Mailbox(settings, intake, Memory(events), reporter, stopping).look

    def run(name: str, source: Callable[[Reporter], Callable[[], None]] | None, seconds: float) -> None:
        reporter = Reporter(name, events, seconds)
        if source is None:
            lifecycle.repeat(f"{name}-report", reporter.switch_off, ONCE, stopping)
            return
        look = source(reporter)

        def look_once_events_answers() -> None:
            reporter.delivered.wait()
            look()

        lifecycle.repeat(f"{name}-report", reporter.send, SEND_SECONDS, stopping)
        lifecycle.repeat(name, look_once_events_answers, seconds, stopping)

    run("folder", folder if settings.watch_dir else None, settings.watch_poll_seconds)
    run("mailbox", mailbox if settings.imap_host else None, settings.imap_poll_seconds)

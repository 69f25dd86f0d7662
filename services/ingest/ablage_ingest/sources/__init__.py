"""The ways in that ingest looks after by itself: a watched folder and a mailbox."""

import threading
from functools import partial

import grpc

from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage_common import lifecycle
from ablage_ingest.intake import Intake
from ablage_ingest.settings import IngestSettings
from ablage_ingest.sources.memory import Memory
from ablage_ingest.sources.reporter import SEND_SECONDS, Reporter

ONCE = threading.TIMEOUT_MAX


def start(settings: IngestSettings, intake: Intake, events: grpc.Channel, stopping: threading.Event) -> None:
    """A source is imported only when it is set, since its libraries take memory."""
    repeat = partial(lifecycle.repeat, stopping=stopping)

    reporter = Reporter("folder", events, settings.watch_poll_seconds)
    if settings.watch_dir:
        from ablage_ingest.sources.folder import WatchedFolder

        folder = WatchedFolder(settings, intake, DocumentServiceStub(events), Memory(events), reporter, stopping)
        repeat("folder", folder.look, settings.watch_poll_seconds)
        repeat("folder-report", reporter.send, SEND_SECONDS)
    else:
        repeat("folder-report", reporter.switch_off, ONCE)

    reporter = Reporter("mailbox", events, settings.imap_poll_seconds)
    if settings.imap_host:
        from ablage_ingest.sources.mailbox import Mailbox

        repeat(
            "mailbox", Mailbox(settings, intake, Memory(events), reporter, stopping).look, settings.imap_poll_seconds
        )
        repeat("mailbox-report", reporter.send, SEND_SECONDS)
    else:
        repeat("mailbox-report", reporter.switch_off, ONCE)

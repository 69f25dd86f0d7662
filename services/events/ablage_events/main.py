"""Starts the events service."""

import itertools
import logging
import threading

from ablage.v1.custody_service_pb2_grpc import add_CustodyServiceServicer_to_server
from ablage.v1.document_service_pb2_grpc import add_DocumentServiceServicer_to_server
from ablage.v1.event_store_service_pb2_grpc import add_EventStoreServiceServicer_to_server
from ablage.v1.label_service_pb2_grpc import add_LabelServiceServicer_to_server
from ablage.v1.queue_service_pb2_grpc import add_QueueServiceServicer_to_server
from ablage.v1.search_service_pb2_grpc import add_SearchServiceServicer_to_server
from ablage.v1.source_service_pb2_grpc import add_SourceServiceServicer_to_server
from ablage.v1.status_service_pb2_grpc import add_StatusServiceServicer_to_server
from ablage.v1.token_service_pb2_grpc import add_TokenServiceServicer_to_server
from ablage.v1.trail_service_pb2_grpc import add_TrailServiceServicer_to_server
from ablage_common import lifecycle, metrics
from ablage_common.errors import Unavailable
from ablage_common.server import Server
from ablage_events import database, gauges
from ablage_events.api.custody import CustodyService
from ablage_events.api.documents import DocumentService
from ablage_events.api.event_store import EventStoreService
from ablage_events.api.labels import LabelService
from ablage_events.api.queue import QueueService
from ablage_events.api.sources import SourceService
from ablage_events.api.status import StatusService
from ablage_events.api.tokens import TokenService
from ablage_events.api.trails import TrailService
from ablage_events.decisions import RetryPolicy
from ablage_events.queue import Queue
from ablage_events.search.service import SearchService
from ablage_events.settings import EventsSettings
from ablage_events.store import Store
from ablage_events.wakeups import POLL_SECONDS

log = logging.getLogger(__name__)


def serve() -> None:
    settings = EventsSettings()
    stopping = lifecycle.start("events", settings)
    store = Store(database.connect(settings))
    if not _await_database(store, stopping):
        return
    queue = Queue(store, settings.lease_seconds, RetryPolicy(settings.max_attempts, settings.backoff_seconds))
    status = StatusService(store)
    metrics.before_each_scrape(lambda: gauges.show(status.read()))
    tokens = TokenService(store)
    if settings.token:
        tokens.install_first_admin(settings.token.get_secret_value())

    server = Server(settings, settings.listen, tokens.identify)
    server.add(add_CustodyServiceServicer_to_server, CustodyService(store))
    server.add(add_DocumentServiceServicer_to_server, DocumentService(store))
    server.add(add_EventStoreServiceServicer_to_server, EventStoreService(store, stopping))
    server.add(add_LabelServiceServicer_to_server, LabelService(store))
    server.add(add_QueueServiceServicer_to_server, QueueService(queue, store.wakeups, stopping))
    server.add(add_SearchServiceServicer_to_server, SearchService(store.engine, settings.database_connections))
    server.add(add_SourceServiceServicer_to_server, SourceService(store))
    server.add(add_StatusServiceServicer_to_server, status)
    server.add(add_TokenServiceServicer_to_server, tokens)
    server.add(add_TrailServiceServicer_to_server, TrailService(store))

    lifecycle.repeat("queue", server.ready_while(queue.expire), POLL_SECONDS, stopping)
    server.run(stopping)


def _await_database(store: Store, stopping: threading.Event) -> bool:
    """Migrate as soon as the database answers. False if the service was stopped first."""
    for attempt in itertools.count(1):
        try:
            database.migrate(store.engine)
        except Unavailable as error:
            # A database that starts beside us needs a moment, which is not worth a warning.
            if attempt % 50 == 0:
                log.warning("%s", error)
            if stopping.wait(0.1):
                return False
        else:
            break
    return True

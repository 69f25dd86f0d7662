"""Starts the ingest service."""

import logging
from functools import partial

from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage.v1.ingest_service_pb2_grpc import add_IngestServiceServicer_to_server
from ablage.v1.status_service_pb2 import Check, ReportCheckRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage.v1.storage_service_pb2_grpc import add_StorageServiceServicer_to_server
from ablage_common import channels, lifecycle
from ablage_common.errors import Unavailable
from ablage_common.server import Server
from ablage_ingest import sources
from ablage_ingest.inspection import StorageService
from ablage_ingest.intake import Intake
from ablage_ingest.service import IngestService
from ablage_ingest.settings import IngestSettings
from ablage_ingest.storage import Storage, open_storage

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10
CHECK_SECONDS = 30


def serve() -> None:
    settings = IngestSettings()
    stopping = lifecycle.start("ingest", settings)
    events = channels.connect(settings.events_address, settings)
    storage = open_storage(settings.storage_url)
    intake = Intake(storage, CustodyServiceStub(events), settings.max_upload_bytes)

    server = Server(settings, settings.listen, channels.identify_through(events))
    server.add(add_IngestServiceServicer_to_server, IngestService(intake, storage, events))
    server.add(add_StorageServiceServicer_to_server, StorageService(storage, events))

    check = partial(_check_storage, storage, StatusServiceStub(events), server)
    lifecycle.repeat("storage", server.ready_while(check), CHECK_SECONDS, stopping)
    lifecycle.repeat("sweep", intake.sweep, SWEEP_SECONDS, stopping)
    sources.start(settings, intake, events, stopping)
    server.run(stopping)


def _check_storage(storage: Storage, status: StatusServiceStub, server: Server) -> None:
    check = Check(name="storage", ok=True, detail="Storage can be written.")
    try:
        storage.put("check", b"Ablage writes this file to see that it can.\n")
    except Unavailable as error:
        log.warning("%s", error)
        check = Check(name="storage", ok=False, detail=str(error))
    # Apart from readiness, since an archive that cannot store can still be searched.
    server.set_health("storage", check.ok)
    status.ReportCheck(ReportCheckRequest(check=check))

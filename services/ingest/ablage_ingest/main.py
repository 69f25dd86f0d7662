"""Starts the ingest service."""

import logging
import threading
from functools import partial
from pathlib import Path

import grpc

from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage.v1.ingest_service_pb2_grpc import add_IngestServiceServicer_to_server
from ablage.v1.status_service_pb2 import Check, GetStatusRequest, ReportCheckRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage.v1.storage_service_pb2_grpc import add_StorageServiceServicer_to_server
from ablage_common import channels, lifecycle
from ablage_common.errors import CannotStart, Unavailable
from ablage_common.server import Server
from ablage_ingest import sources
from ablage_ingest.inspection import StorageService
from ablage_ingest.intake import Intake
from ablage_ingest.service import IngestService
from ablage_ingest.settings import IngestSettings
from ablage_ingest.storage import FolderStorage, Storage, open_storage

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10
CHECK_SECONDS = 30


def serve() -> None:
    settings = IngestSettings()
    stopping = lifecycle.start("ingest", settings)
    events = channels.connect(settings.events_address, settings)
    storage = open_storage(settings.storage_url)
    if isinstance(storage, FolderStorage):
        _refuse_if_unmounted(storage.root, StatusServiceStub(events), stopping)
    if stopping.is_set():
        return
    intake = Intake(storage, CustodyServiceStub(events), settings.max_upload_bytes)

    server = Server(settings, settings.listen, channels.identify_through(events))
    server.add(add_IngestServiceServicer_to_server, IngestService(intake, storage, events))
    server.add(add_StorageServiceServicer_to_server, StorageService(storage, events))

    check = partial(_check_storage, storage, StatusServiceStub(events), server)
    lifecycle.repeat("storage", server.ready_while(check), CHECK_SECONDS, stopping)
    lifecycle.repeat("sweep", intake.sweep, SWEEP_SECONDS, stopping)
    sources.start(settings, intake, events, stopping)
    server.run(stopping)


def _refuse_if_unmounted(root: Path, status: StatusServiceStub, stopping: threading.Event) -> None:
    """What was written below an empty mount point would be hidden once the share is there."""
    has_documents = False
    while not stopping.is_set() and {path.name for path in root.iterdir()} <= {"lost+found"}:
        if has_documents:
            raise CannotStart(
                f"The archive has documents, but its storage {root} is empty. Mount it, or correct ABLAGE_STORAGE_URL. "
                f"To go on without the originals, create the file {root / 'check'}."
            )
        try:
            if not (has_documents := any(status.GetStatus(GetStatusRequest()).counts.values())):
                return
        except grpc.RpcError:
            stopping.wait(0.1)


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

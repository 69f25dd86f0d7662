"""An archive without workers, whose sources a test runs look by look."""

import hashlib
import threading
from contextlib import contextmanager

from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage_ingest.intake import Intake
from ablage_ingest.settings import IngestSettings
from ablage_ingest.sources.memory import Memory
from ablage_ingest.sources.reporter import Reporter
from ablage_ingest.storage import open_storage
from tests import harness


class Bench:
    """What a replica of ingest gives to a source."""

    def __init__(self, running, name, events=None, **settings):
        self.api, self.name = running.api, name
        storage_url = str(running.settings["storage_url"])
        self.settings = IngestSettings(service_token=harness.SERVICE_TOKEN, storage_url=storage_url, **settings)
        self.events = events or running.channel()
        self.intake = Intake(open_storage(storage_url), CustodyServiceStub(self.events), self.settings.max_upload_bytes)
        self.reporter = Reporter(name, running.channel(), 1)
        self.shared = (Memory(self.events), self.reporter, threading.Event())

    def check(self):
        self.reporter.send()
        return check(self.api, self.name)


def check(api, name):
    return next((each for each in api.get("/v1/status").json()["checks"] if each["name"] == name), None)


def documents(api):
    return api.get("/v1/documents", params={"page_size": 200}).json()["documents"]


def holding(api, content):
    """The document that has these bytes, or None."""
    return next((each for each in documents(api) if each["sha256"] == hashlib.sha256(content).hexdigest()), None)


@contextmanager
def replicas(running, count, **settings):
    processes = [running.serve("ingest", listen=f"unix:{running.folder}/r{n}", **settings) for n in range(count)]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()

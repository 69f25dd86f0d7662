"""Real archives for tests and benchmarks: a whole `ablage up`, or single services on a shared PostgreSQL."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg

from ablage_cli.local import background
from ablage_cli.local.children import spawn
from ablage_cli.local.folder import DataFolder
from ablage_cli.local.postgres import PrivatePostgres
from ablage_common import channels
from ablage_common.settings import ServiceSettings

TOKEN = "the-first-admin-token"
SERVICE_TOKEN = "the-service-credential"
ABLAGE = [sys.executable, "-m", "ablage_cli"]


def eventually(condition, seconds=120, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {seconds} s"
        time.sleep(pause)
    return value


def environment(**settings):
    """Ours without its ABLAGE_ variables, and these: `max_attempts=2` becomes ABLAGE_MAX_ATTEMPTS."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ABLAGE_")}
    return inherited | variables(settings)


def variables(settings):
    return {name if name.isupper() else f"ABLAGE_{name.upper()}": str(value) for name, value in settings.items()}


def channel(address, service_token=SERVICE_TOKEN):
    return channels.connect(address, ServiceSettings(service_token=service_token))


class Api(httpx.Client):
    """A user of the REST API."""

    def __init__(self, url, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)
        self.url, self.token = url, token

    def send_file(self, content, name="file.pdf"):
        return self.post("/v1/documents", files={"file": (name, content)})

    def upload(self, content, name="file.pdf"):
        return self.send_file(content, name).raise_for_status().json()["id"]

    def document(self, id):
        return self.get(f"/v1/documents/{id}").raise_for_status().json()

    def settled(self, id):
        """The document, once it has nothing left to do."""
        return eventually(lambda: None if (document := self.document(id))["next_stage"] else document)

    def file(self, content, name="file.pdf"):
        """Upload, and give the document once it is settled."""
        return self.settled(self.upload(content, name))

    def events(self, id):
        return self.get(f"/v1/documents/{id}/events").raise_for_status().json()["events"]

    def event_types(self, id):
        return [event["event_type"] for event in self.events(id)]

    def payloads(self, id, event_type):
        return [event["payload"] for event in self.events(id) if event["event_type"] == event_type]

    def text(self, id):
        return self.get(f"/v1/documents/{id}/text").raise_for_status().text

    def search(self, q="", **filters):
        answer = self.get("/v1/documents", params={"q": q, **filters}).raise_for_status().json()
        return [document["id"] for document in answer["documents"]]

    def ready(self):
        try:
            return self.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    def cli(self, *arguments, **options):
        env = environment(url=self.url, token=self.token)
        return subprocess.run([*ABLAGE, *map(str, arguments)], env=env, capture_output=True, text=True, **options)


@contextmanager
def up(data_dir, **settings):
    """A whole `ablage up`. Gives an Api that also has `process`, `folder`, `log`, `database_url` and `channel`."""
    folder = DataFolder(Path(data_dir))
    settings = {"token": TOKEN, "service_token": SERVICE_TOKEN} | settings
    with (
        tempfile.NamedTemporaryFile("ab") as log,
        background.archive(folder, variables(settings), log) as process,
        Api(folder.url.read_text().strip(), settings["token"]) as api,
    ):
        sockets = folder.sockets.resolve()
        api.process, api.folder, api.log = process, folder, Path(log.name)
        api.database_url = settings.get("database_url", f"postgresql://ablage@/postgres?host={sockets}/postgres")
        api.channel = lambda service="events": channel(f"unix:{sockets}/{service}")
        try:
            yield api
        finally:
            # pytest shows it when the test fails.
            print(api.log.read_text(), end="", file=sys.stderr)


class Postgres:
    def __init__(self, folder):
        self.private = PrivatePostgres(folder / "data", folder)
        self.process = self.private.start()
        eventually(self._answers)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.private.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.private.url(name)

    def _answers(self):
        try:
            psycopg.connect(self.private.url()).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        server = Postgres(Path(folder))
        try:
            yield server
        finally:
            server.process.send_signal(signal.SIGINT)
            server.process.wait()


class Services:
    """Services that a test starts, kills and replaces one by one. Nothing restarts them."""

    def __init__(self, folder, database_url, **settings):
        self.folder, self.database_url = folder, database_url
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.api = Api(f"http://127.0.0.1:{self.listener.getsockname()[1]}")
        self.processes = []
        self.settings = {
            "token": TOKEN,
            "service_token": SERVICE_TOKEN,
            "database_url": database_url,
            "storage_url": folder / "files",
            "temp_dir": folder / "temp",
            "events_address": f"unix:{folder}/events",
            "ingest_address": f"unix:{folder}/ingest",
            "log_level": "warning",
        } | settings

    def serve(self, service, **settings):
        own = {"listen": f"unix:{self.folder}/{service}", "listen_fd": self.listener.fileno()}
        return self._start(["serve", service], own | settings)

    def work(self, stages="extract,ocr,enrich,index,file", **settings):
        return self._start(["work", "--stages", stages], settings)

    def channel(self, service="events"):
        return channel(f"unix:{self.folder}/{service}")

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.api.close()
        self.listener.close()

    def _start(self, arguments, settings):
        env = environment(**self.settings | settings)
        self.processes.append(spawn([*ABLAGE, *arguments], env=env, pass_fds=[self.listener.fileno()]))
        return self.processes[-1]


@contextmanager
def services(database_url, **settings):
    """Events, ingest and the gateway, each also under its name, and no worker yet."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        running = Services(Path(folder), database_url, **settings)
        try:
            running.events, running.ingest, running.gateway = map(running.serve, ("events", "ingest", "gateway"))
            eventually(running.api.ready)
            yield running
        finally:
            running.close()

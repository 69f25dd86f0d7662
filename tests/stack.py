"""Fills a running archive the fast way, past its services, and damages it as only its owner could."""

import hashlib
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details
from ablage_cli.client import Client
from ablage_cli.local import postgres
from ablage_cli.upkeep import exporting, restoring, verifying
from ablage_cli.upkeep.checkpoint import Checkpoint
from ablage_cli.upkeep.folder import ExportFolder
from ablage_cli.upkeep.report import Report
from ablage_events import database
from ablage_events.settings import DatabaseSettings
from ablage_events.store import Store
from ablage_ingest import names
from tests import harness


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Shelves:
    """An archive's database and files."""

    def __init__(self, database_url, files):
        self.files, self.store = files, Store(database.connect(DatabaseSettings(database_url=database_url)))

    def add(self, title="Brief", text=None, filed=True, **details):
        """A document as the pipeline leaves it. With `filed=False` it waits for its first stage."""
        id = str(uuid.uuid4())
        text = f"Text von {title}" if text is None else text
        content, preview, path = f"{text}\n{id}".encode(), f"picture {id}".encode(), names.original_key(id, "a.txt")
        about = {"sha256": sha256(content), "path": path}
        events = [e.DocumentReceived(filename="a.txt", mime_type="text/plain", size_bytes=len(content), **about)]
        self.plant(path, content)
        if filed:
            self.plant(names.preview_key(id), preview)
            events += [
                e.TextExtracted(page_count=1, details=Details(title=title, **{"doc_date": "2024-03-05"} | details)),
                e.EnrichmentSkipped(reason="There is no LLM."),
                e.DocumentIndexed(has_preview=True, preview_sha256=sha256(preview)),
                e.DocumentFiled(**about),
            ]
        with self.store.edit(id, create=True) as trail:
            trail.append(*events, text=text)
        return id

    def plant(self, key, content=b"planted"):
        (path := self.files / key).parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(content)


class Stack(Shelves):
    """Events, ingest and the gateway, with no worker. The commands run in this process, which saves their start."""

    def __init__(self, services):
        super().__init__(services.database_url, services.settings["storage_url"])
        self.services, self.api = services, services.api
        self.client = Client(self.api.url, self.api.token)

    def append(self, id, *events, text=""):
        with self.store.edit(id) as trail:
            trail.append(*events, text=text)

    def correct(self, id, **fields):
        return self.api.patch(f"/v1/documents/{id}", json=fields).raise_for_status().json()

    def purge(self, id):
        return self.api.post(f"/v1/documents/{id}/purge").raise_for_status().json()

    def original(self, id):
        return next((self.files / names.original_folder(id)).iterdir())

    def preview(self, id):
        return self.files / names.preview_key(id)

    def sql(self, statement, **values):
        with psycopg.connect(self.services.database_url) as connection:
            cursor = psycopg.ClientCursor(connection).execute(statement, values or None)
            return cursor.fetchall() if cursor.description is not None else None

    def tamper(self, statement, **values):
        """With the triggers and foreign keys off."""
        self.sql(f"SET session_replication_role = replica; {statement}", **values)

    def empty(self):
        tables = "events, payloads, texts, documents, orphans, search_words, source_marks"
        self.tamper(f"TRUNCATE {tables} CASCADE")
        for path in self.files.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif not path.name.startswith("check"):
                path.unlink()

    def verify(self, checkpoint=None):
        verifying.verify(self.client, checkpoint and Checkpoint.find(checkpoint), report := Report())
        return report

    def rebuild(self, trust_events=False):
        verifying.rebuild(self.client, trust_events, report := Report())
        return report

    def export(self, path):
        exporting.export(self.client, ExportFolder(path), report := Report())
        return report

    def restore(self, path, merge=False):
        restoring.restore(self.client, ExportFolder(path), merge, report := Report())
        return report

    def contents(self, *queries):
        """All that a user can get out of the archive."""
        found = {query: self.api.get("/v1/documents", params={"q": query}).json() for query in queries}
        for (id,) in self.sql("SELECT DISTINCT document_id::text FROM events"):
            # As values, since each process has its own order for the keys of a map.
            found[id] = [self.api.get(f"/v1/documents/{id}{part}").json() for part in ("", "/events")]
            found[id] += [
                self.api.get(f"/v1/documents/{id}/{part}").content for part in ("text", "original", "preview")
            ]
        return found


@contextmanager
def running(database_url, **settings):
    with harness.services(database_url, **settings) as services:
        stack = Stack(services)
        try:
            yield stack
        finally:
            stack.client.http.close()
            stack.store.engine.dispose()


def kinds(report):
    return sorted((fault.kind, fault.document_id) for fault in report.faults)


def program(name):
    """One of PostgreSQL's, of the version that the tests' server has."""
    return str(postgres._programs(Path("/nonexistent")) / name)


def dump(database_url, *options):
    command = [program("pg_dump"), "--no-owner", *options, database_url]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout

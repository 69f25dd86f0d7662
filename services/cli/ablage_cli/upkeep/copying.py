"""Brings one document's copy in an export up to date. A copy gives way only to one that is proven good."""

import hashlib
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx
from google.protobuf import json_format

from ablage.v1.document_pb2 import Document
from ablage.v1.state_pb2 import State
from ablage_cli.client import Client, Json, Refused
from ablage_cli.problems import Problem
from ablage_cli.upkeep import tree
from ablage_cli.upkeep.folder import ExportFolder, Part, as_bytes, extends, history, parts, record_path
from ablage_cli.upkeep.pairing import Trail, trails
from ablage_cli.upkeep.report import Fault
from ablage_events import proof

# The pauses before each attempt at a download, which outlast the restart of a service.
PAUSES = (0, 0.5, 2)
KEPT = "The export keeps its copy."


@dataclass
class Copied:
    document_id: str
    # "written", "unchanged", "mended", "erased" or "kept".
    result: str = "unchanged"
    faults: list[Fault] = field(default_factory=list)
    state: State = field(default_factory=State)


class NotCopied(Exception):
    pass


class Copier:
    def __init__(self, client: Client, folder: ExportFolder) -> None:
        self._client = client
        self._folder = folder

    def copy(self, trail: Trail) -> Copied:
        while (copied := self._attempt(trail)).faults:
            # The text and the files were fetched after the events, and the document may have moved on.
            again = next(trails(self._client, id=trail.document_id), trail)
            if again == trail:
                break
            trail = again
        return copied

    def _attempt(self, trail: Trail) -> Copied:
        document_id, folder = trail.document_id, self._folder
        held = folder.record(document_id)
        if not trail.events:
            return self._keep(document_id, held, "The archive does not have this document.")
        try:
            records, state = history(document_id, {"events": trail.events})
        except proof.Broken as broken:
            if folder.has(document_id):
                return self._keep(document_id, held, str(broken))
            copied = self._update(trail, self._as_served(document_id), {}, "")
            copied.faults.append(Fault("trail", str(broken), document_id))
            return copied

        old, damaged = folder.original(document_id, held), False
        if held.get("events") != trail.events:
            try:
                if not extends(records, history(document_id, held)[0]):
                    return self._keep(document_id, held, "The archive's trail is shorter than the export's or differs.")
            except proof.Broken:
                damaged = folder.has(document_id)
        if not old and (folder.root / record_path(document_id)).parent.exists() and (damaged or not held):
            old = folder.search_original(document_id)
        copied = self._update(trail, state, held, old)
        return replace(copied, result="mended") if damaged else copied

    def _keep(self, document_id: str, held: Json, why: str) -> Copied:
        faults = [Fault("trail", f"{why} {KEPT}", document_id)]
        try:
            state = history(document_id, held)[1]
        except proof.Broken as broken:
            faults.append(Fault("export", str(broken), document_id, record_path(document_id)))
        else:
            faults += faults_of_copy(self._folder, state, held)
        return Copied(document_id, "kept", faults)

    def _as_served(self, document_id: str) -> State:
        """A broken trail must not keep the original out of the backup."""
        document = Document(id=document_id)
        with suppress(Refused):
            json_format.ParseDict(self._client.get(f"/v1/documents/{document_id}"), document, True)
        return State(document=document)

    def _update(self, trail: Trail, state: State, held: Json, old: str) -> Copied:
        """In an order that can stop anywhere: the record names only texts that are there, and every original."""
        folder, document = self._folder, state.document
        copied = Copied(document.id, state=state)
        wanted = parts(state, self._place(document, old) if document.sha256 else "")
        record = {"document": _as_json(document), "events": trail.events} | {part.kind: part.path for part in wanted}
        place, fetched, failed = str(record.get("original", "")), None, set()

        for part in wanted:
            if not folder.flaw(replace(part, path=old) if part.kind == "original" and old else part):
                continue
            try:
                draft = self._fetch(document.id, part)
            except NotCopied as error:
                copied.faults.append(Fault(part.kind, str(error), document.id, part.path))
                failed.add(part.kind)
                continue
            copied.result = "mended" if held.get("events") == trail.events else "written"
            if part.kind == "original":
                fetched = draft
            else:
                folder.put(draft, part.path)

        if old and old != place:
            if place:
                folder.write(record_path(document.id), as_bytes(record | {"moved_from": old}))
                folder.move(folder.root / old, place)
            else:
                (folder.root / old).unlink()
        if folder.write(record_path(document.id), as_bytes(record)) and copied.result == "unchanged":
            copied.result = "erased" if old and not place else "written"
        if fetched:
            folder.put(fetched, place)
        # Only a whole chain can say that an older one is no longer needed.
        for kind in {"text", "preview"} - failed if state.head_hash else ():
            folder.remove_others(document.id, kind, keep=str(record.get(kind, "")))
        return copied

    def _place(self, document: Document, old: str) -> str:
        root = self._folder.root
        for place in tree.places(document):
            if not os.path.lexists(root / place) or place == old:
                return place
            # A share may not tell the two names apart. Without an old copy, the file there may be it.
            if old and (root / place).exists() and (root / place).samefile(root / old):
                return place
            if not old and not self._folder.flaw(Part("original", place, document.sha256)):
                return place
        raise Problem(f"A file that is not the export's own is in the way: {root / place}. Move it elsewhere.")

    def _fetch(self, document_id: str, part: Part) -> Path:
        draft, why = self._folder.draft(), ""
        for pause in PAUSES:
            time.sleep(pause)
            try:
                with self._client.http.stream("GET", f"/v1/documents/{document_id}/{part.kind}") as response:
                    if response.is_success:
                        if part.sha256 in (_save(response, draft), ""):
                            return draft
                        why = "The archive's own copy is damaged."
                        break
                    why = f"The archive answered {response.status_code}."
                    if response.status_code == 404:
                        why = "It is missing from the archive."
                        break
            except httpx.TransportError as error:
                why = f"The download broke off ({error})."
        draft.unlink()
        # This raises if the archive as a whole is gone, which is no fault of the file.
        self._client.request("GET", "/readyz")
        raise NotCopied(f"{why} It was not exported.")


def faults_of_copy(folder: ExportFolder, state: State, record: Json) -> list[Fault]:
    document = state.document
    wanted = parts(state, folder.original(document.id, record) or tree.places(document)[0])
    return [Fault(part.kind, flaw, document.id, part.path) for part in wanted if (flaw := folder.flaw(part))]


def _save(response: httpx.Response, path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in response.iter_bytes():
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()


def _as_json(document: Document) -> Json:
    return json_format.MessageToDict(
        document, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )

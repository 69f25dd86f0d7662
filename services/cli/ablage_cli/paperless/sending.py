"""Checks one document's file, and sends it with its values in a single upload. Safe to repeat."""

import hashlib
import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO

from ablage_cli.client import Client, Json, Refused
from ablage_cli.paperless import values
from ablage_cli.paperless.export import READ_ERRORS, Export, cause_of
from ablage_cli.paperless.plan import Entry
from ablage_common.errors import Unsupported
from ablage_common.limits import CHUNK_BYTES, MAX_TEXT_BYTES, MIB
from ablage_ingest import filetypes
from ablage_pipeline.rules.language import language_of

IN_MEMORY_BYTES = 8 * MIB
# No setting lets the archive take more.
MAX_FILE_BYTES = 2**32
# The text travels as JSON beside the values, and both share one limit.
MAX_SENT_TEXT_BYTES = MAX_TEXT_BYTES * 3 // 4


class Unfit(Exception):
    """This document cannot be imported, but others can."""


# Marks a document that came in another way as having been given its values, so that a second run leaves it alone.
NUMBERS = "Number in paperless-ngx"


@dataclass
class Outcome:
    # In paperless-ngx.
    number: int
    title: str
    # "new", "present", "failed", or in a dry run "ready".
    result: str = "ready"
    id: str = ""
    error: str = ""
    remarks: list[str] = field(default_factory=list)
    trashed: bool = False
    has_text: bool = False
    # False where the archived PDF stands in for it, or where it failed.
    original_kept: bool = False


def send(entry: Entry, text: str, export: Export, client: Client | None) -> Outcome:
    """Without a client, only check."""
    document = entry.document
    outcome = Outcome(document["pk"], entry.values.get("title", ""), remarks=[*entry.remarks], trashed=entry.trashed)
    if len(text) > MAX_SENT_TEXT_BYTES // 12 and len(json.dumps(text)) > MAX_SENT_TEXT_BYTES:
        text = ""
        outcome.remarks.append("Its text is too long to send, so the file is read again here.")
    outcome.has_text = bool(text.strip())
    try:
        with _file_of(document, export, outcome) as (file, filename):
            if client:
                _upload(client, file, filename, entry, text if outcome.has_text else "", outcome)
    except (Unfit, Refused) as error:
        if isinstance(error, Refused) and error.status not in (400, 409, 413, 415):
            raise
        outcome.result, outcome.error, outcome.original_kept = "failed", str(error), False
    return outcome


def _upload(client: Client, file: IO[bytes], filename: str, entry: Entry, text: str, outcome: Outcome) -> None:
    imported = {
        "correction": {"fields": list(entry.values), "details": entry.values},
        "text": text,
        "language": language_of(text),
        "page_count": entry.document.get("page_count") or 0,
        "trashed": entry.trashed,
    }
    source = {"kind": "paperless", "reference": str(outcome.number)}
    document, new = client.upload(file, filename, imported=imported, source=source, bulk=True)
    outcome.id, outcome.result = document["id"], "new" if new else "present"
    # What an earlier run has brought may have been corrected since, and is left alone.
    if not new and any(document["source"][name] != source[name] for name in source):
        outcome.remarks += _complete(client, document, entry, source["reference"])


def _complete(client: Client, document: Json, entry: Entry, number: str) -> Iterator[str]:
    """Give the values to a file that came in another way. What a person has set here stays."""
    origins = document["origins"]
    if number in (numbers := document["custom_values"].get(NUMBERS, "").split()):
        return
    own = {name: document[name] for name in entry.values if origins.get(name) == "person"}
    if "tags" in entry.values and document["tags"]:
        own["tags"] = document["tags"]
    given = {name: value for name, value in entry.values.items() if own.get(name, True)}
    wanted, lost = values.merged({name: value for name, value in own.items() if value}, given)
    lost += entry.values.keys() - given.keys()
    custom = wanted.get("custom_values") or document["custom_values"]
    wanted, cut = values.within_limits(wanted | {"custom_values": custom | {NUMBERS: " ".join([*numbers, number])}})
    if changes := {n: value for n, value in wanted.items() if value != document[n] or origins.get(n) != "person"}:
        client.json("PATCH", f"/v1/documents/{document['id']}", json=changes)
        yield "Its file was here already, and has been given its values."
    if lost or cut:
        yield f"What was set here stays, so this is left out: {', '.join(lost + cut)}."
    if entry.trashed != (document["status"] == "trashed"):
        yield f"It is in the trash {'there but not here' if entry.trashed else 'here but not there'}, and stays so."


@contextmanager
def _file_of(document: Json, export: Export, outcome: Outcome) -> Iterator[tuple[IO[bytes], str]]:
    if not document["original"]:
        raise Unfit("The export names no file for it. Export again, without --data-only.")
    filename = document.get("original_filename") or PurePosixPath(document["original"]).name
    with _checked(export, document["original"], document.get("checksum")) as file:
        try:
            filetypes.tell(file)
        except Unsupported:
            kind = f"The archive does not read its type, {document.get('mime_type')}"
            if not document["archived"]:
                raise Unfit(f"{kind}, and the export has no PDF of it.") from None
        else:
            outcome.original_kept = True
            yield file, filename
            return
    outcome.remarks.append(f"{kind}, so its PDF stands in. The original stays in the export: {document['original']}")
    with _checked(export, document["archived"], document.get("archive_checksum")) as file:
        yield file, f"{filename}.pdf"


@contextmanager
def _checked(export: Export, name: str, checksum: str | None) -> Iterator[IO[bytes]]:
    """A copy, so that the bytes which are sent are those that were checked, and a zip is inflated only once."""
    if not checksum:
        raise Unfit(f"The export has no checksum for {name}.")
    # MD5 before version 3.
    digest = hashlib.md5(usedforsecurity=False) if len(checksum) == 32 else hashlib.sha256()
    with ExitStack() as files:
        try:
            source = files.enter_context(export.open(name))
            chunk = source.read(IN_MEMORY_BYTES)
            copy = io.BytesIO() if len(chunk) < IN_MEMORY_BYTES else files.enter_context(tempfile.TemporaryFile())
            while chunk:
                digest.update(chunk)
                copy.write(chunk)
                if copy.tell() >= MAX_FILE_BYTES:
                    raise Unfit(f"{name} is larger than 4 GiB.")
                chunk = source.read(CHUNK_BYTES)
            copy.flush()
        except READ_ERRORS as error:
            raise Unfit(f"Cannot read {name}: {cause_of(error)}.") from None
        if digest.hexdigest() != checksum.lower():
            raise Unfit(f"{name} does not match its checksum. Run paperless-ngx's sanity checker, and export again.")
        if not copy.tell():
            raise Unfit(f"{name} is empty.")
        yield copy

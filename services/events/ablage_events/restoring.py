"""Takes in a document from an export, with the very events that it had."""

import json
from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from ablage.v1.custody_service_pb2 import Restored
from ablage.v1.state_pb2 import State
from ablage_common.errors import AlreadyExists, Busy, Conflict, Invalid
from ablage_events import orphanage, projection, proof
from ablage_events.chain import Record
from ablage_events.schema import documents, events
from ablage_events.trail import write_record, write_text
from ablage_events.writes import Writes


@dataclass(frozen=True)
class Copy:
    records: list[Record]
    state: State
    text: str | None


def read(restored: Restored) -> Copy:
    """Raises Invalid unless the chain is whole and the text is the one that it names."""
    try:
        text = restored.text.decode() if restored.HasField("text") else None
        records = proof.from_json(json.loads(restored.events))
        state = proof.replay(records)
    except (ValueError, RecursionError):
        raise Invalid("The events must be JSON and the text UTF-8, as in an export.") from None
    if text is not None and (flaw := proof.text_flaw(state, text)):
        raise Invalid(flaw)
    return Copy(records, state, text)


def reserve(connection: Connection, copy: Copy) -> None:
    """The id is an orphan until `write`, so that the sweep removes the files of a restore that broke off."""
    document = copy.state.document
    # Reserving first waits for a `write` of the same document, which the next statement then sees.
    reserved = orphanage.reserve(connection, document.id)
    if connection.scalar(select(exists().where(events.c.document_id == document.id))):
        raise AlreadyExists("The archive already has this document.")
    others = select(documents.c.id).where(documents.c.id != document.id)
    if twin := connection.scalar(others.filter_by(sha256=document.sha256)):
        raise AlreadyExists(f"The archive has the same file as the document {twin}.")
    if not reserved:
        raise Busy("The files of an earlier attempt are being removed. Try again shortly.")


def write(connection: Connection, copy: Copy) -> None:
    document_id = copy.state.document.id
    if not orphanage.adopt(connection, document_id):
        raise Conflict("Storing the file took too long. Restore it again.")
    writes = Writes(connection)
    for record in copy.records:
        write_record(writes, record)
    if copy.text is not None:
        write_text(writes, document_id, copy.text)
    projection.write(writes, State(), copy.state, copy.text)
    projection.schedule(writes, copy.state)
    writes.send()

"""Compares all that the database holds about a document with the replay of its events."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any

from google.protobuf.message import DecodeError
from sqlalchemy import Connection, Row, bindparam, func, select

from ablage.v1.state_pb2 import State
from ablage.v1.trail_service_pb2 import CheckedTrail
from ablage_events import projection, proof
from ablage_events.chain import Record
from ablage_events.schema import documents, jobs
from ablage_events.search import comparison
from ablage_events.store import read_records, read_text

REBUILD = "Run `ablage rebuild`."

_ROW = (
    select(documents, jobs.c.stage, jobs.c.due_at, func.clock_timestamp().label("now"))
    .select_from(documents.outerjoin(jobs))
    .where(documents.c.id == bindparam("id"))
)


def check(connection: Connection, document_id: str) -> CheckedTrail:
    """The connection must read from one snapshot, or a change in between would look like a fault."""
    records = read_records(connection, document_id)
    row = connection.execute(_ROW, {"id": document_id}).first()
    checked = CheckedTrail(document_id=document_id, version=records[-1].seq if records else 0)
    for record in records:
        checked.links.add(hash=record.hash.hex()).created_at.FromDatetime(record.created_at)
    try:
        state = proof.replay(records)
        refuse_lost_history(records, row.state if row else b"")
    except proof.Broken as broken:
        faults = [("trail", str(broken))]
        # The projection is then the best word on the files.
        state = remembered(row.state if row else b"")
    else:
        faults = list(_differences(connection, state, row))
    checked.path, checked.sha256 = state.document.path, state.document.sha256
    checked.has_preview, checked.preview_sha256 = state.document.has_preview, proof.settled_preview(state)
    for kind, message in faults:
        checked.faults.add(kind=kind, document_id=document_id, message=message)
    return checked


def remembered(stored: bytes) -> State:
    with suppress(DecodeError):
        return State.FromString(stored)
    return State()


def refuse_lost_history(records: Sequence[Record], stored: bytes) -> None:
    """A chain that was cut short or hashed anew is sound in itself. The projection still knows its former end."""
    state = remembered(stored)
    version = state.document.version
    if state.document.id != records[0].document_id or version < 1:
        return
    if version > len(records):
        raise proof.Broken(f"The trail was shortened: it ends at event {len(records)}, and had reached {version}.")
    if records[version - 1].hash.hex() != state.head_hash:
        raise proof.Broken(f"The trail was rewritten: event {version} had another hash.")


def _differences(connection: Connection, state: State, row: Row[Any] | None) -> Iterator[tuple[str, str]]:
    text = read_text(connection, state.document.id)
    if flaw := proof.text_flaw(state, text):
        yield "text", flaw
    if row is None:
        yield "projection", f"The document has no row in the projection. {REBUILD}"
        return
    # The bytes of a message may differ between versions of protobuf.
    found, expected = row._asdict() | {"state": remembered(row.state)}, projection.row(state) | {"state": state}
    if columns := [name for name in expected if found[name] != expected[name]]:
        yield "projection", f"The projection differs from the events in: {', '.join(columns)}. {REBUILD}"
    if not flaw and (difference := comparison.difference(connection, state.document, text or "")):
        yield "search", f"{difference} {REBUILD}"
    if not job_fits(state, found):
        stage = state.document.next_stage
        wrong = f"The job for the stage {stage} is lost." if stage else "There is a job, but nothing left to do."
        yield "job", f"{wrong} {REBUILD}"


def job_fits(state: State, job: Mapping[Any, Any] | None) -> bool:
    """`job` has the `stage` and `due_at` of the document's job, and the time `now`."""
    if job is None or job["stage"] is None:
        return not state.document.next_stage
    latest = max(job["now"], state.retry_at.ToDatetime(UTC))
    return bool(job["stage"] == state.document.next_stage and job["due_at"] <= latest)

"""Writes all that follows from a document's events anew, while others go on using it."""

import uuid

from sqlalchemy import Connection, bindparam, delete, exists, func, select, update

from ablage.v1.state_pb2 import State
from ablage_common.errors import Conflict
from ablage_events import audit, projection, proof
from ablage_events.schema import documents, jobs, payloads, texts
from ablage_events.search import entries
from ablage_events.store import read_records, read_text
from ablage_events.writes import Writes

_LOCK_ROW = select(documents.c.state).where(documents.c.id == bindparam("id")).with_for_update()
_JOB = select(jobs.c.stage, jobs.c.due_at, func.clock_timestamp().label("now")).filter_by(document_id=bindparam("id"))
_TWIN = select(documents.c.id).where(documents.c.sha256 == bindparam("sha256"), documents.c.id != bindparam("id"))


def rebuild(connection: Connection, document_id: str, *, trust_events: bool) -> str:
    """One transaction's work. Gives what is wrong with the text, or "". Raises Broken, or Conflict for a twin."""
    # The row's lock keeps writers out. Where the row is lost there are none, but there may be a second rebuild.
    connection.execute(select(func.pg_advisory_xact_lock(uuid.UUID(document_id).int >> 65)))
    stored = connection.scalar(_LOCK_ROW, {"id": document_id}) or b""
    records = read_records(connection, document_id)
    if trust_events and not records:
        connection.execute(delete(documents).filter_by(id=document_id))
        connection.execute(delete(texts).filter_by(document_id=document_id))
        return ""
    state = proof.replay(records)
    if not trust_events:
        audit.refuse_lost_history(records, stored)

    _free_hash(connection, state)
    text = read_text(connection, document_id)
    if text is not None and not state.text_sha256:
        connection.execute(delete(texts).filter_by(document_id=document_id))
        text = None
    writes = Writes(connection)
    projection.write(writes, State(), state, text)
    # A job that fits stays as it is, and with it the lease of its worker.
    if not audit.job_fits(state, connection.execute(_JOB, {"id": document_id}).mappings().first()):
        projection.schedule(writes, state)
    writes.send()
    if state.document.status == "purged":
        entries.erase(connection, document_id)
    return proof.text_flaw(state, text)


def _free_hash(connection: Connection, state: State) -> None:
    """A hash stands in one row only, and a damaged row that is still to be rebuilt may have this one."""
    sha256 = state.document.sha256
    if twin := connection.scalar(_TWIN, {"sha256": sha256, "id": state.document.id}):
        its_own = exists().where(payloads.c.document_id == twin, payloads.c.payload["sha256"].astext == sha256)
        if connection.scalar(select(its_own)):
            raise Conflict(f"The same file came in again as {twin}. Purge that one, then rebuild again.")
        connection.execute(update(documents).filter_by(id=twin).values(sha256=None))

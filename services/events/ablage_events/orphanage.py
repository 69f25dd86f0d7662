"""Orphans are ids whose files no document owns: reserved for a file on its way in, or purged.

Once an orphan is due, ingest removes its files and has it forgotten. Until then a new document can adopt it.
"""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ablage_events.schema import events, orphans

# Ingest has the whole file by then, and needs this time only to write it to storage.
RESERVED_FOR = timedelta(hours=1)
BATCH = 1000

_ITS = orphans.c.document_id == bindparam("id")
_RESERVED = orphans.c.due_at > func.clock_timestamp()
_new = insert(orphans).values(document_id=bindparam("id"), due_at=func.now() + RESERVED_FOR)
_RESERVE = _new.on_conflict_do_update(
    index_elements=["document_id"], set_={"due_at": _new.excluded.due_at}, where=_RESERVED
).returning(orphans.c.document_id)
_ADOPT = delete(orphans).where(_ITS, _RESERVED)
# The lock passes over a reservation that is being adopted at this moment.
_DUE = select(orphans.c.document_id).where(orphans.c.due_at <= func.now()).with_for_update(skip_locked=True)
# A preview can land just after a purge, from an ingest that dies before it notices. A second sweep removes it.
_SWEEP_AGAIN = (
    update(orphans)
    .where(_ITS, events.c.document_id == orphans.c.document_id, events.c.event_type == "DocumentPurged")
    .where(events.c.created_at + RESERVED_FOR > func.now())
    .values(due_at=events.c.created_at + RESERVED_FOR)
)


def reserve(connection: Connection, document_id: str) -> bool:
    """False if the id is due already, so that its files may be removed at any moment."""
    return connection.scalar(_RESERVE, {"id": document_id}) is not None


def adopt(connection: Connection, document_id: str) -> bool:
    """False if the reservation has run out."""
    return bool(connection.execute(_ADOPT, {"id": document_id}).rowcount)


def cancel(connection: Connection, document_id: str) -> None:
    """End a reservation early. One that has been adopted stays so."""
    connection.execute(update(orphans).where(_ITS).values(due_at=func.now()), {"id": document_id})


def add_purged(connection: Connection, document_id: str) -> None:
    connection.execute(insert(orphans).values(document_id=document_id, due_at=func.now()))


def due(connection: Connection) -> Sequence[str]:
    return connection.scalars(_DUE.limit(BATCH)).all()


def forget(connection: Connection, document_id: str) -> None:
    if not connection.execute(_SWEEP_AGAIN, {"id": document_id}).rowcount:
        connection.execute(delete(orphans).where(_ITS), {"id": document_id})

"""The append-only store: reads documents and their events, and locks a document for a change."""

import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, bindparam, func, select

from ablage.v1.document_pb2 import Document
from ablage.v1.state_pb2 import State
from ablage_common import context
from ablage_common.errors import Invalid, NotFound
from ablage_events import database
from ablage_events.chain import Record
from ablage_events.schema import documents, events, payloads, texts
from ablage_events.trail import Trail
from ablage_events.wakeups import Wakeups

_WHOLE_ID = re.compile("([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{12})")

_RECORDS = select(*(c for c in events.c if c.name != "lease_token"), payloads.c.salt, payloads.c.payload).select_from(
    events.outerjoin(payloads)
)
_READ = _RECORDS.where(events.c.document_id == bindparam("id"), events.c.seq > bindparam("after")).order_by(
    events.c.seq
)
_STATE = select(documents.c.state).where(documents.c.id == bindparam("id"))
CLOCK = select(func.clock_timestamp())
# A writer reads the clock only once it has its locks, which `cutoff` relies on.
_LOCKING = """
    SELECT wanted, state, clock_timestamp() FROM json_array_elements_text(%s) AS wanted
    LEFT JOIN LATERAL (SELECT state FROM documents WHERE id = wanted::uuid FOR UPDATE {}) AS locked ON true
"""
_LOCK = _LOCKING.format("")
# OFFSET 0 keeps the plan to one index probe.
_LOCK_FREE = f"""{_LOCKING.format("SKIP LOCKED")}
    WHERE state IS NOT NULL OR NOT EXISTS (SELECT FROM documents WHERE id = wanted::uuid OFFSET 0)
"""
_TEXT = select(texts.c.text).where(texts.c.document_id == bindparam("id"))


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        # For single statements, which need no BEGIN and COMMIT around them.
        self.direct = engine.execution_options(isolation_level="AUTOCOMMIT")
        self.wakeups = Wakeups()

    @contextmanager
    def edit(self, reference: str, *, create: bool = False) -> Iterator[Trail]:
        with self.engine.begin() as connection:
            (trail,) = _trails(connection, _LOCK, {resolve(connection, reference): context.current().actor})
            if not (version := trail.state.document.version) and not create:
                raise _unknown(reference)
            yield trail
        if trail.state.document.version != version:
            self.announce(trail.state.document)

    def announce(self, document: Document) -> None:
        """Wake whoever waits for a change that is now committed."""
        self.wakeups.wake(document.next_stage, 1)
        self.wakeups.wake(document.id)

    def state(self, reference: str) -> State:
        with self.direct.connect() as connection:
            state = connection.scalar(_STATE, {"id": resolve(connection, reference)})
        if state is None:
            raise _unknown(reference)
        return State.FromString(state)

    def records(self, document_id: str, after_seq: int = 0) -> list[Record]:
        with self.direct.connect() as connection:
            return read_records(connection, document_id, after_seq)

    def text(self, document_id: str) -> str:
        with self.direct.connect() as connection:
            return read_text(connection, document_id) or ""


def read_records(connection: Connection, document_id: str, after_seq: int = 0) -> list[Record]:
    return [Record(**row._asdict()) for row in connection.execute(_READ, {"id": document_id, "after": after_seq})]


def read_text(connection: Connection, document_id: str) -> str | None:
    return connection.execute(_TEXT, {"id": document_id}).scalar_one_or_none()


def lock_free(connection: Connection, actors: Mapping[str, str]) -> list[Trail]:
    """The trails with these ids, each for its actor, but for those that someone else has locked."""
    return _trails(connection, _LOCK_FREE, actors)


def _trails(connection: Connection, locking: str, actors: Mapping[str, str]) -> list[Trail]:
    """An unknown id gets an empty trail, and has no row to lock. The key of `events` settles a race for it."""
    return [
        Trail(connection, document_id, State.FromString(state or b""), now, actors[document_id])
        for document_id, state, now in database.run(connection, locking, json.dumps(list(actors)))
    ]


def whole_id(reference: str) -> str | None:
    """As the database spells it."""
    groups = _WHOLE_ID.fullmatch(reference.lower().replace("-", ""))
    return "-".join(groups.groups()) if groups else None


def resolve(connection: Connection, reference: str) -> str:
    """The whole id for an id or its first characters."""
    if whole := whole_id(reference):
        return whole
    digits = reference.lower().replace("-", "")
    if not re.fullmatch("[0-9a-f]{6,32}", digits):
        raise _unknown(reference)
    first, last = (str(uuid.UUID(digits.ljust(32, fill))) for fill in "0f")
    found = connection.scalars(select(documents.c.id).where(documents.c.id.between(first, last)).limit(2)).all()
    if len(found) > 1:
        raise Invalid(f"Several documents have an id that starts with {reference}. Give more of it.")
    if not found:
        raise _unknown(reference)
    return str(found[0])


def _unknown(reference: str) -> NotFound:
    return NotFound(f"There is no document with the id '{reference[:40]}'.")

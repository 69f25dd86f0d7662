"""The append-only store. One transaction locks a document, appends, projects and schedules its next job."""

import hashlib
import re
import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from google.protobuf.message import Message
from sqlalchemy import Connection, Engine, bindparam, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from ablage.v1.event_pb2 import DocumentCorrected, OCRCompleted, TextExtracted
from ablage.v1.state_pb2 import State
from ablage_common import context
from ablage_common.errors import Conflict, Invalid, NotFound
from ablage_common.limits import MAX_TEXT_BYTES, MIB
from ablage_events import chain, decisions, fold, projection
from ablage_events.chain import Record
from ablage_events.schema import documents, events, orphans, payloads, texts
from ablage_events.wakeups import Wakeups

RECORDS = select(*(c for c in events.c if c.name != "lease_token"), payloads.c.salt, payloads.c.payload).select_from(
    events.outerjoin(payloads)
)
_READ = RECORDS.where(events.c.document_id == bindparam("id"), events.c.seq > bindparam("after")).order_by(events.c.seq)
_STATE = select(documents.c.state).where(documents.c.id == bindparam("id"))
CLOCK = select(func.clock_timestamp())
# A writer reads the clock no earlier than this statement, which `cutoff` relies on.
_LOCK = _STATE.add_columns(func.clock_timestamp()).with_for_update()
_TEXT = select(texts.c.text).where(texts.c.document_id == bindparam("id"))
_WRITE_ENVELOPE, _write_payload = (
    table.insert().values({column: bindparam(f"new_{column.name}") for column in table.c})
    for table in (events, payloads)
)
_WRITE_RECORD = _write_payload.add_cte(_WRITE_ENVELOPE.cte())
_new_text = insert(texts)
_WRITE_TEXT = _new_text.on_conflict_do_update(index_elements=["document_id"], set_={"text": _new_text.excluded.text})


@dataclass
class Trail:
    """One document, locked for the length of a transaction."""

    connection: Connection
    document_id: str
    state: State
    # By the database's clock, which all replicas share.
    now: datetime

    def expect(self, version: int) -> None:
        if version != (found := self.state.document.version):
            raise Conflict(f"The document is at version {found}, not {version}. Read it again, then repeat the change.")

    def append(self, *new: Message, text: str = "", lease_token: str | None = None) -> None:
        before, new_text = self.state, None
        for payload in new:
            decisions.admit(self.state, payload, self.now)
            if isinstance(payload, TextExtracted | OCRCompleted):
                new_text = text.replace("\0", "")
                payload.text_sha256 = _text_hash(new_text)
            seq, previous = self.state.document.version + 1, bytes.fromhex(self.state.head_hash)
            actor, salt = context.current().actor, secrets.token_bytes(16)
            record = chain.seal(self.document_id, seq, previous, payload, salt, actor, self.now)
            self.state = fold.apply(self.state, record)
            write_record(self.connection, record, lease_token)

        if self.state.document.status == "purged":
            self._erase()
        elif new_text is not None:
            write_text(self.connection, self.document_id, new_text)
        projection.write(self.connection, before, self.state, new_text)
        # A correction leaves a running job alone.
        if not all(isinstance(payload, DocumentCorrected) for payload in new):
            projection.schedule(self.connection, self.state)

    def _erase(self) -> None:
        earlier = (payloads.c.document_id == self.document_id) & (payloads.c.seq < self.state.document.version)
        self.connection.execute(delete(payloads).where(earlier))
        self.connection.execute(delete(texts).where(texts.c.document_id == self.document_id))
        self.connection.execute(insert(orphans).values(document_id=self.document_id, due_at=self.now))


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        # For single statements, which need no BEGIN and COMMIT around them.
        self.direct = engine.execution_options(isolation_level="AUTOCOMMIT")
        self.wakeups = Wakeups()

    @contextmanager
    def edit(self, reference: str, *, create: bool = False) -> Iterator[Trail]:
        with self.engine.begin() as connection:
            document_id = resolve(connection, reference)
            if row := connection.execute(_LOCK, {"id": document_id}).first():
                trail = Trail(connection, document_id, State.FromString(row[0]), row[1])
            elif create:
                # There is no row to lock yet. The key of `events` settles a race for it.
                trail = Trail(connection, document_id, State(), connection.execute(CLOCK).scalar_one())
            else:
                raise _unknown(reference)
            version = trail.state.document.version
            yield trail
        if trail.state.document.version != version:
            self.wakeups.wake(trail.state.document.next_stage, 1)
            self.wakeups.wake(document_id)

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
            return connection.scalar(_TEXT, {"id": document_id}) or ""


def read_records(connection: Connection, document_id: str, after_seq: int = 0) -> list[Record]:
    return [Record(**row._asdict()) for row in connection.execute(_READ, {"id": document_id, "after": after_seq})]


def write_record(connection: Connection, record: Record, lease_token: str | None = None) -> None:
    row = {f"new_{name}": getattr(record, name) for name in Record.__slots__} | {"new_lease_token": lease_token}
    connection.execute(_WRITE_ENVELOPE if record.payload is None else _WRITE_RECORD, row)


def write_text(connection: Connection, document_id: str, text: str) -> None:
    connection.execute(_WRITE_TEXT, {"document_id": document_id, "text": text})


def resolve(connection: Connection, reference: str) -> str:
    """The whole id for an id or its first characters."""
    digits = reference.lower().replace("-", "")
    if not re.fullmatch("[0-9a-f]{6,32}", digits):
        raise _unknown(reference)
    first, last = (str(uuid.UUID(digits.ljust(32, fill))) for fill in "0f")
    if first == last:
        return first
    found = connection.scalars(select(documents.c.id).where(documents.c.id.between(first, last)).limit(2)).all()
    if len(found) > 1:
        raise Invalid(f"Several documents have an id that starts with {reference}. Give more of it.")
    if not found:
        raise _unknown(reference)
    return str(found[0])


def _unknown(reference: str) -> NotFound:
    return NotFound(f"There is no document with the id '{reference[:40]}'.")


def _text_hash(text: str) -> str:
    if len(encoded := text.encode()) > MAX_TEXT_BYTES:
        raise Invalid(f"The text is longer than {MAX_TEXT_BYTES // MIB} MiB. Split the file.")
    return hashlib.sha256(encoded).hexdigest()

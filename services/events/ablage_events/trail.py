"""Appending to one document: its events, its text, its projection and its next job go into one transaction."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from google.protobuf.message import Message
from sqlalchemy import Connection, delete

from ablage.v1.event_pb2 import DocumentCorrected, DocumentPurged, OCRCompleted, TextExtracted
from ablage.v1.state_pb2 import State
from ablage_common.errors import Conflict, Invalid
from ablage_common.limits import MAX_TEXT_BYTES, MIB
from ablage_events import chain, decisions, fold, orphanage, projection
from ablage_events.chain import Record
from ablage_events.schema import events, payloads, texts
from ablage_events.search import entries
from ablage_events.writes import Step, Writes, inserting, replacing

_WRITE_ENVELOPE = Step(f"{inserting(events)} RETURNING 1")
_WRITE_PAYLOAD = Step(f"{inserting(payloads)} RETURNING 1")
_WRITE_TEXT = Step(f"{inserting(texts)} {replacing(texts)} RETURNING 1")


@dataclass
class Trail:
    """One document, locked for the length of a transaction."""

    connection: Connection
    document_id: str
    state: State
    # By the database's clock, which all replicas share.
    now: datetime
    actor: str

    def expect(self, version: int) -> None:
        if version != (found := self.state.document.version):
            raise Conflict(f"The document is at version {found}, not {version}. Read it again, then repeat the change.")

    def append(self, *new: Message, text: str = "", lease_token: str | None = None) -> None:
        writes = Writes(self.connection)
        self.prepare(writes, new, text, lease_token)
        writes.send()
        if purges(new):
            self._erase()

    def prepare(self, writes: Writes, new: Sequence[Message], text: str, lease_token: str | None = None) -> None:
        """Add all the rows of these events, or refuse them and add none. A purge needs `append`."""
        state, records, new_text = self.state, [], None
        for payload in new:
            decisions.admit(state, payload, self.now)
            if isinstance(payload, TextExtracted | OCRCompleted):
                new_text = text.replace("\0", "")
                payload.text_sha256 = _text_hash(new_text)
            seq, previous, salt = state.document.version + 1, bytes.fromhex(state.head_hash), secrets.token_bytes(16)
            records.append(chain.seal(self.document_id, seq, previous, payload, salt, self.actor, self.now))
            state = fold.apply(state, records[-1])

        for record in records:
            write_record(writes, record, lease_token)
        if new_text is not None:
            write_text(writes, self.document_id, new_text)
        projection.write(writes, self.state, state, new_text)
        # A correction leaves a running job alone.
        if not all(isinstance(payload, DocumentCorrected) for payload in new):
            projection.schedule(writes, state)
        self.state = state

    def _erase(self) -> None:
        earlier = (payloads.c.document_id == self.document_id) & (payloads.c.seq < self.state.document.version)
        self.connection.execute(delete(payloads).where(earlier))
        self.connection.execute(delete(texts).where(texts.c.document_id == self.document_id))
        orphanage.add_purged(self.connection, self.document_id)
        entries.erase(self.connection, self.document_id)


def purges(new: Sequence[Message]) -> bool:
    return any(isinstance(payload, DocumentPurged) for payload in new)


def write_record(writes: Writes, record: Record, lease_token: str | None = None) -> None:
    envelope = {name: getattr(record, name) for name in Record.__slots__}
    salt, payload = envelope.pop("salt"), envelope.pop("payload")
    writes.add(_WRITE_ENVELOPE, envelope | {"lease_token": lease_token})
    if payload is not None:
        row = {"document_id": record.document_id, "seq": record.seq, "salt": salt, "payload": payload}
        writes.add(_WRITE_PAYLOAD, row)


def write_text(writes: Writes, document_id: str, text: str) -> None:
    writes.add(_WRITE_TEXT, {"document_id": document_id, "text": text})


def _text_hash(text: str) -> str:
    if len(encoded := text.encode()) > MAX_TEXT_BYTES:
        raise Invalid(f"The text is longer than {MAX_TEXT_BYTES // MIB} MiB. Split the file.")
    return hashlib.sha256(encoded).hexdigest()

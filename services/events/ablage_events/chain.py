"""The stored form of an event, and the hash chain over a document's events. docs/architecture.md defines the bytes."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from google.protobuf import any_pb2, json_format
from google.protobuf.message import Message

from ablage.v1 import event_pb2
from ablage_common.errors import Invalid

SCHEMA_VERSION = 1
PAYLOAD_TYPES: dict[str, type[Message]] = {
    name: getattr(event_pb2, name)
    for name in event_pb2.DESCRIPTOR.message_types_by_name
    if name not in ("Event", "PageReading")
}
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


@dataclass(frozen=True, slots=True)
class Record:
    document_id: str
    seq: int
    event_type: str
    schema_version: int
    created_at: datetime
    actor: str
    payload_digest: bytes
    hash: bytes
    # Both are None once erased. Without the salt, a payload cannot be guessed from its digest.
    salt: bytes | None
    payload: dict[str, Any] | None


def seal(
    document_id: str, seq: int, previous: bytes, payload: Message, salt: bytes, actor: str, created_at: datetime
) -> Record:
    """Make the record that follows the one whose hash is `previous`."""
    fields = _without_nul(
        json_format.MessageToDict(payload, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    )
    envelope = (document_id, seq, payload.DESCRIPTOR.name, SCHEMA_VERSION, created_at, actor, digest(salt, fields))
    return Record(*envelope, link(previous, *envelope), salt, fields)


def digest(salt: bytes, payload: dict[str, Any]) -> bytes:
    return hashlib.sha256(salt + _canonical(payload)).digest()


def link(
    previous: bytes,
    document_id: str,
    seq: int,
    event_type: str,
    schema_version: int,
    created_at: datetime,
    actor: str,
    payload_digest: bytes,
) -> bytes:
    moment = time_text(created_at)
    envelope = [previous.hex(), document_id, seq, event_type, schema_version, moment, actor, payload_digest.hex()]
    return hashlib.sha256(_canonical(envelope)).digest()


def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def payload_of(record: Record) -> Message | None:
    if record.payload is None:
        return None
    return json_format.ParseDict(record.payload, PAYLOAD_TYPES[record.event_type]())


def event_of(record: Record) -> event_pb2.Event:
    """The event as clients see it."""
    event = event_pb2.Event(seq=record.seq, event_type=record.event_type, actor=record.actor, hash=record.hash.hex())
    event.created_at.FromDatetime(record.created_at)
    if (payload := payload_of(record)) is None:
        event.erased = True
        event.payload.SetInParent()
    else:
        event.payload.Pack(payload)
    return event


def unpack(packed: any_pb2.Any) -> Message:
    """The payload that a client has sent."""
    kind = PAYLOAD_TYPES.get(packed.TypeName().removeprefix("ablage.v1."))
    if kind is None:
        raise Invalid(f"'{packed.TypeName()}' is not an event. Use one of: {', '.join(PAYLOAD_TYPES)}.")
    return kind.FromString(packed.value)


def _canonical(value: object) -> bytes:
    return _CANONICAL.encode(value).encode()


def _without_nul(value: Any) -> Any:
    """PostgreSQL refuses NUL in JSONB."""
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, list):
        return [_without_nul(item) for item in value]
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(item) for key, item in value.items()}
    return value

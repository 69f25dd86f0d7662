"""Whether a document's records prove what they say, and their form in an export. Pure."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from google.protobuf.json_format import ParseError

from ablage.v1.state_pb2 import State
from ablage_common.errors import Invalid
from ablage_events import chain, fold
from ablage_events.chain import Record


class Broken(Invalid):
    """The records are not a trail as the store writes them."""


def replay(records: Sequence[Record]) -> State:
    """The state, if the chain is whole. Raises Broken, which names every flaw."""
    if flaws := " ".join(_flaws(records)):
        raise Broken(flaws)
    try:
        return fold.replay(records)
    except (ParseError, KeyError, TypeError, ValueError):
        raise Broken("An event cannot be read. If a newer Ablage wrote it, use that version.") from None


def _flaws(records: Sequence[Record]) -> Iterator[str]:
    if not records:
        yield "It has no events."
        return
    purged = records[-1].event_type == "DocumentPurged"
    last_seq, previous = 0, b""
    for record in records:
        seq, event = record.seq, f"Event {record.seq}"
        envelope = (record.event_type, record.schema_version, record.created_at, record.actor, record.payload_digest)
        if seq != last_seq + 1:
            yield f"There is a gap before event {seq}."
        elif record.hash != chain.link(previous, records[0].document_id, seq, *envelope):
            yield f"{event} was changed: it does not have its hash."
        if (record.event_type == "DocumentReceived") != (seq == 1):
            yield f"{event} cannot be a {record.event_type}."
        erased = purged and record is not records[-1]
        if record.payload is None or record.salt is None:
            if not erased:
                yield f"{event} has lost its payload, and no purge accounts for that."
        elif erased:
            yield f"{event} still has its payload after the purge."
        elif record.payload_digest != chain.digest(record.salt, record.payload):
            yield f"The payload of event {seq} was changed."
        last_seq, previous = seq, record.hash


def text_flaw(state: State, text: str | None) -> str:
    """What is wrong with the text that is stored beside the events, or ""."""
    if text is None:
        return "The text is missing." if state.text_sha256 else ""
    if not state.text_sha256:
        return "A text is stored that the events do not account for."
    return "" if hashlib.sha256(text.encode()).hexdigest() == state.text_sha256 else "The text was changed."


def settled_preview(state: State) -> str:
    """The preview's hash, or "" while the index stage may have stored a newer one than its last event knows."""
    return "" if "index" in state.stages else state.preview_sha256


def to_json(records: Sequence[Record]) -> list[dict[str, Any]]:
    return [
        {
            "document_id": record.document_id,
            "seq": record.seq,
            "event_type": record.event_type,
            "schema_version": record.schema_version,
            "created_at": chain.time_text(record.created_at),
            "actor": record.actor,
            "payload": record.payload,
            "salt": None if record.salt is None else record.salt.hex(),
            "payload_digest": record.payload_digest.hex(),
            "hash": record.hash.hex(),
        }
        for record in records
    ]


def from_json(events: Any) -> list[Record]:
    """Raises Broken for anything that `to_json` would not have written."""
    try:
        records = [
            Record(
                document_id=str(uuid.UUID(event["document_id"])),
                seq=int(event["seq"]),
                event_type=str(event["event_type"]),
                schema_version=int(event["schema_version"]),
                created_at=datetime.fromisoformat(event["created_at"]),
                actor=str(event["actor"]),
                payload_digest=bytes.fromhex(event["payload_digest"]),
                hash=bytes.fromhex(event["hash"]),
                salt=None if event["salt"] is None else bytes.fromhex(event["salt"]),
                payload=event["payload"],
            )
            for event in events
        ]
        if to_json(records) == events and len({record.document_id for record in records}) <= 1:
            return records
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        pass
    raise Broken("The events are not in the form of an export.")

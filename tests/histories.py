"""Events for tests that need no files."""

import secrets
import uuid
from datetime import UTC, datetime

from google.protobuf.any_pb2 import Any

from ablage.v1 import event_pb2 as e
from ablage.v1.state_pb2 import State
from ablage_events import chain, fold

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)


def received(**fields):
    defaults = {"filename": "scan_0042.pdf", "mime_type": "application/pdf", "sha256": secrets.token_hex(32)}
    return e.DocumentReceived(**defaults | {"path": "originals/somewhere"} | fields)


def until_filed(first=None):
    first = first or received()
    filed = e.DocumentFiled(path=first.path, sha256=first.sha256)
    return [first, e.TextExtracted(), e.EnrichmentSkipped(reason="No LLM."), e.DocumentIndexed(), filed]


def corrected(**details):
    return e.DocumentCorrected(fields=details, details=details)


def folded(*payloads):
    """The state after these events, with no database."""
    state = State()
    for seq, payload in enumerate(payloads, 1):
        state = fold.apply(state, chain.seal("id", seq, bytes.fromhex(state.head_hash), payload, b"salt", "test", NOW))
    return state


def stored(store, *payloads, text=""):
    """The id of a new document with these events."""
    with store.edit(str(uuid.uuid4()), create=True) as trail:
        trail.append(*payloads, text=text)
    return trail.document_id


def packed(payload):
    wrapped = Any()
    wrapped.Pack(payload)
    return wrapped

"""Group commit: appends that arrive together share one transaction, its statements and its flush to disk."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from google.protobuf.message import Message

from ablage.v1.event_pb2 import DocumentPurged
from ablage.v1.state_pb2 import State
from ablage_common import context
from ablage_common.errors import Refusal
from ablage_events.store import Store, lock, whole_id
from ablage_events.writes import Writes

MAX_GROUP = 64
# Indexing a longer text would keep the rest of its group waiting.
MAX_TEXT_CHARACTERS = 20_000


@dataclass
class _Append:
    document_id: str
    expected_version: int
    payloads: Sequence[Message]
    text: str
    actor: str
    # Gets the new state, or None if the group left this append out.
    outcome: SimpleQueue[State | Refusal | None] = field(default_factory=SimpleQueue)


class Appender:
    """Nothing waits for a group to fill: a group is whatever came in while the last one was being written.

    One thread writes them. A second would halve the groups, and lose more by that than it gains.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: SimpleQueue[_Append] = SimpleQueue()
        threading.Thread(target=self._commit_forever, name="committer", daemon=True).start()

    def append(self, reference: str, expected_version: int, payloads: Sequence[Message], text: str) -> State:
        """What the group leaves out gets a transaction of its own, where it waits or fails alone."""
        is_quick = len(text) <= MAX_TEXT_CHARACTERS and not any(isinstance(each, DocumentPurged) for each in payloads)
        if is_quick and (document_id := whole_id(reference)):
            append = _Append(document_id, expected_version, payloads, text, context.current().actor)
            self._waiting.put(append)
            outcome = append.outcome.get()
            if isinstance(outcome, Refusal):
                raise outcome
            if outcome is not None:
                return outcome
        with self._store.edit(reference, create=expected_version == 0) as trail:
            trail.expect(expected_version)
            trail.append(*payloads, text=text)
        return trail.state

    def _commit_forever(self) -> None:
        while True:
            self._settle([self._waiting.get()])

    def _settle(self, group: list[_Append]) -> None:
        while len(group) < MAX_GROUP and not self._waiting.empty():
            group.append(self._waiting.get())
        states: dict[str, State] = {}
        failure = None
        try:
            states = self._commit({append.document_id: append for append in reversed(group)})
        except Refusal as refusal:
            # The database is away. The commit may have gone through, so a second try could conflict with the first.
            failure = refusal
        except Exception:
            # One of them broke a constraint. Alone, it will say so.
            pass
        for append in group:
            append.outcome.put(failure or states.pop(append.document_id, None))

    def _commit(self, appends: dict[str, _Append]) -> dict[str, State]:
        """Leaves out those that are refused, and those whose document is locked."""
        written = []
        with self._store.engine.begin() as connection:
            writes = Writes(connection)
            for trail in lock(connection, {key: append.actor for key, append in appends.items()}, wait=False):
                append = appends[trail.document_id]
                with suppress(Refusal):
                    trail.expect(append.expected_version)
                    trail.prepare(writes, append.payloads, append.text)
                    written.append(trail)
            writes.send()
        for trail in written:
            self._store.announce(trail)
        return {trail.document_id: trail.state for trail in written}

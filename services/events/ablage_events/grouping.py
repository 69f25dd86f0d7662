"""Group commit: appends that arrive together share one transaction, its statements and its flush to disk."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from google.protobuf.message import Message
from psycopg.errors import UniqueViolation

from ablage.v1.state_pb2 import State
from ablage_common import context
from ablage_common.errors import Refusal, Unavailable
from ablage_events.store import Store, lock_free, whole_id
from ablage_events.trail import purges
from ablage_events.writes import Writes

log = logging.getLogger(__name__)

MAX_GROUP = 64
# Indexing a larger append, or the details of a larger document, would keep the rest of its group waiting.
MAX_BYTES = 20_000
# About what a transaction takes, so waiting in vain costs no more than missing a group does.
GATHER_SECONDS = 0.003


@dataclass
class _Append:
    document_id: str
    expected_version: int
    payloads: Sequence[Message]
    text: str
    actor: str
    # Stays None where the group leaves this append out.
    state: State | None = None
    # Gets True, or False if nobody knows whether the commit went through.
    settled: SimpleQueue[bool] = field(default_factory=SimpleQueue)


class Appender:
    """One thread writes the groups. With two, the groups are smaller and the threads fight over the GIL."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._arrival = threading.Condition()
        self._waiting: list[_Append] = []
        # How many writers were at work when the last group ended.
        self._expected = 1
        threading.Thread(target=self._commit_forever, name="committer", daemon=True).start()

    def append(self, reference: str, expected_version: int, payloads: Sequence[Message], text: str) -> State:
        """What the group leaves out gets a transaction of its own, where it waits or fails alone."""
        size = len(text) + sum(payload.ByteSize() for payload in payloads)
        if size <= MAX_BYTES and not purges(payloads) and (document_id := whole_id(reference)):
            append = _Append(document_id, expected_version, payloads, text, context.current().actor)
            with self._arrival:
                self._waiting.append(append)
                if len(self._waiting) >= self._expected:
                    self._arrival.notify()
            if not append.settled.get():
                raise Unavailable("The database went away during the commit. Read the document before you try again.")
            if append.state is not None:
                return append.state
        with self._store.edit(reference, create=expected_version == 0) as trail:
            trail.expect(expected_version)
            trail.append(*payloads, text=text)
        return trail.state

    def _commit_forever(self) -> None:
        while True:
            self._settle(self._gather())

    def _gather(self) -> list[_Append]:
        """Writers that were just answered are about to send more. A lone writer never waits."""
        with self._arrival:
            self._arrival.wait_for(lambda: len(self._waiting) >= self._expected, GATHER_SECONDS)
            self._expected = 1
            self._arrival.wait_for(lambda: self._waiting)
            group, self._waiting = self._waiting[:MAX_GROUP], self._waiting[MAX_GROUP:]
        return group

    def _settle(self, group: list[_Append]) -> None:
        firsts: dict[str, _Append] = {}
        for append in group:
            firsts.setdefault(append.document_id, append)
        committing = False
        try:
            with self._store.engine.begin() as connection:
                writes, written = Writes(connection), []
                for trail in lock_free(connection, {key: append.actor for key, append in firsts.items()}):
                    append = firsts[trail.document_id]
                    with suppress(Refusal):
                        trail.expect(append.expected_version)
                        if trail.state.ByteSize() <= MAX_BYTES:
                            trail.prepare(writes, append.payloads, append.text)
                            written.append(trail)
                writes.send()
                committing = True
            committing = False
            for trail in written:
                firsts[trail.document_id].state = trail.state
                self._store.announce(trail.state.document)
        except (Refusal, UniqueViolation):
            # The database is away, or two appends bring the same file. Alone, each will tell its own cause.
            pass
        except Exception:
            log.exception("A group of appends failed")
        self._expected = min(len(group) + len(self._waiting), MAX_GROUP)
        for append in group:
            append.settled.put(not committing)

"""Wakes the calls that wait for new work or new events. It reaches this replica only; the others poll."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ablage_common.errors import Busy
from ablage_common.server import MAX_CALLS

POLL_SECONDS = 1.0
# Each waiting call holds a thread. Half are kept for the others, so that waiting never starves a renewal.
MAX_WAITING = MAX_CALLS // 2


class Wakeups:
    """A topic is a stage's name or a document's id."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, Collection[str]] = {}

    @contextmanager
    def listen(self, topics: Collection[str]) -> Iterator[threading.Event]:
        """Listen before looking, and clear the event before each look, so that nothing falls in between."""
        woken = threading.Event()
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                raise Busy("Too many calls are waiting on this replica. Try again shortly.")
            self._waiting[woken] = topics
        try:
            yield woken
        finally:
            with self._lock:
                del self._waiting[woken]
            if woken.is_set():
                # This call leaves without the work that it was woken for.
                for topic in topics:
                    self.wake(topic, 1)

    def wake(self, topic: str, at_most: int = MAX_WAITING) -> None:
        with self._lock:
            asleep = [woken for woken, topics in self._waiting.items() if topic in topics and not woken.is_set()]
            for woken in asleep[:at_most]:
                woken.set()

"""Keeps a backlog from flooding a server that is down or has asked for a rest."""

import threading
import time
from collections.abc import Callable

from ablage_pipeline.work import StageFailed, TryAgain

# The server counts as down once this many documents have failed in a row, or two have and took this long about it.
CROWD = 8
WASTED_SECONDS = 60
# Between trials of a server that is down. It doubles with each.
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 16
# A rate limit is set by the minute. If its rests cost attempts, a backlog would be skipped by a server that works.
MAX_WAIT_SECONDS = 60


class RateLimited(TryAgain):
    """The server works, and wants fewer requests."""


class Breaker:
    """While the server is down, one document at a time may try it. The others get the same failure without asking."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        # The last failure that called for a rest.
        self._rest: StageFailed = TryAgain("")
        self._rest_until = 0.0
        self.close()

    def close(self) -> None:
        """The server has answered."""
        with self._lock:
            self._failure: StageFailed | None = None
            self._failed: set[str] = set()
            self._last_document = ""
            self._wasted = self._pause = 0.0
            # Reprocessing has trials of its own, since people ask for it when they have mended the server.
            self._next_trial = {False: 0.0, True: 0.0}

    def admit(self, document_id: str, *, reprocessing: bool) -> float:
        """The seconds to wait before asking again, or 0. Raises the server's last failure if waiting is no use."""
        with self._lock:
            now = self._clock()
            if not self._pause and 0 < self._rest_until - now <= MAX_WAIT_SECONDS:
                return self._rest_until - now
            # The document that failed last is paced by its own backoff.
            trial = 0 if document_id == self._last_document else self._next_trial[reprocessing]
            wait = max(self._rest_until, trial) - now
            if wait > 0:
                failure = self._failure or self._rest
                raise type(failure)(f"Not sent, to spare the server. {failure}", wait)
            if self._pause:
                self._next_trial[reprocessing] = now + self._pause
            return 0

    def fail(self, document_id: str, failure: StageFailed, seconds: float) -> None:
        """The server has failed, after so many seconds, for a reason that is not the document's."""
        with self._lock:
            now = self._clock()
            is_other = document_id != self._last_document
            self._failure, self._last_document = failure, document_id
            # Requests that meet one rate limit side by side count as one.
            if not self._pause and now >= self._rest_until:
                self._failed.add(document_id)
                self._wasted += seconds + failure.retry_after_seconds
            rest = failure.retry_after_seconds
            if not rest and not self._pause and isinstance(failure, RateLimited):
                # 0.5, 1, ... 32 seconds: together they outlast a minute before a crowd has failed.
                rest = FIRST_PAUSE_SECONDS * 2 ** min(len(self._failed) - 1, CROWD - 2)
            if rest:
                self._rest, self._rest_until = failure, max(self._rest_until, now + rest)
            if len(self._failed) >= CROWD or (len(self._failed) > 1 and self._wasted > WASTED_SECONDS):
                self._pause = min(max(self._pause * (1 + is_other), FIRST_PAUSE_SECONDS, seconds), MAX_PAUSE_SECONDS)
                self._next_trial[False] = now + self._pause

"""Pools of warm child processes. Documents are parsed only there, where a parser can be killed and finds no secret."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Pipe
from typing import Any, TypeVar, TypeVarTuple, cast

from ablage_pipeline.reading import Crashed
from ablage_pipeline.work import Withdrawn, Work

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

# How soon a withdrawn job is noticed.
GLANCE_SECONDS = 0.05
INHERITED = ("PATH", "HOME", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
# A pool has one child for each core, so threads within a child would only get in each other's way.
ONE_THREAD = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Child:
    def __init__(self, niceness: int) -> None:
        self._channel, theirs = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        with theirs, lifeline:
            descriptors = (theirs.fileno(), lifeline.fileno())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ablage_pipeline.child", *map(str, descriptors), str(niceness)],
                env={name: os.environ[name] for name in INHERITED if name in os.environ} | ONE_THREAD,
                stdin=subprocess.DEVNULL,
                # Parsers quote the document when they complain.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=descriptors,
                # Not a new session: Linux shares the CPU evenly between sessions, whatever their niceness.
                process_group=0,
            )
        self.idle_since: float | None = None

    def alive(self) -> bool:
        return not self._channel.poll()

    def ask(self, work: Work, seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> object:
        deadline = time.monotonic() + seconds
        try:
            self._channel.send((function, arguments, str(work.folder), seconds))
            while not self._channel.poll(GLANCE_SECONDS):
                if work.withdrawn.is_set():
                    raise Withdrawn
                if time.monotonic() > deadline:
                    raise Crashed(f"it took longer than {seconds:g} seconds")
            return self._channel.recv()
        except (EOFError, ConnectionError):
            raise Crashed("the reading process died") from None

    def kill(self) -> None:
        """Together with the programs that it has started."""
        # macOS refuses to signal a group that holds only the dead.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._channel.close()
        self._lifeline.close()


class Pool:
    """At most `size` calls run at once. The others get their turn in the order in which they came."""

    def __init__(self, size: int, idle_seconds: float, niceness: int = 0, keep_one: bool = False) -> None:
        self.size = size
        self._idle_seconds = idle_seconds
        self._niceness = niceness
        self._keep_one = keep_one
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._busy = 0
        self._idle = [Child(niceness)] if keep_one else []
        self._closed = threading.Event()
        threading.Thread(target=self._retire, name="children", daemon=True).start()

    def call(
        self, work: Work, seconds: float, function: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Raises Unreadable, Crashed or Withdrawn. The time spent waiting for a turn does not count."""
        child = self._wait_for_turn(work)
        try:
            if child and not child.alive():
                child.kill()
                child = None
            child = child or Child(self._niceness)
            answer = child.ask(work, seconds, function, arguments)
        except BaseException:
            if child:
                child.kill()
                child = None
            raise
        finally:
            self._end_turn(child)
        if isinstance(answer, Exception):
            raise answer
        return cast(Answer, answer)

    def close(self) -> None:
        """For a process that outlives its pool. No call may be running."""
        with self._changed:
            self._closed.set()
            while self._idle:
                self._idle.pop().kill()

    def _wait_for_turn(self, work: Work) -> Child | None:
        ticket = object()
        with self._changed:
            self._waiting.append(ticket)
            try:
                while not work.withdrawn.is_set():
                    if self._waiting[0] is ticket and self._busy < self.size:
                        self._busy += 1
                        return self._idle.pop() if self._idle else None
                    self._changed.wait(GLANCE_SECONDS)
                raise Withdrawn
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()

    def _end_turn(self, child: Child | None) -> None:
        with self._changed:
            self._busy -= 1
            if child:
                child.idle_since = time.monotonic()
                self._idle.append(child)
            self._changed.notify_all()

    def _retire(self) -> None:
        """The child that is kept is a new one, which has not grown with the documents that it read."""
        while not self._closed.wait(self._idle_seconds / 10):
            with self._changed:
                for child in list(self._idle):
                    if child.idle_since and time.monotonic() - child.idle_since > self._idle_seconds:
                        self._idle.remove(child)
                        child.kill()
                if self._keep_one and not (self._idle or self._busy or self._closed.is_set()):
                    with contextlib.suppress(OSError):
                        self._idle.append(Child(self._niceness))


@functools.cache
def quick_pool(cores: int) -> Pool:
    """For text layers and previews, which must never wait behind OCR."""
    return Pool(cores, idle_seconds=10, keep_one=True)


@functools.cache
def ocr_pool(cores: int) -> Pool:
    return Pool(cores, idle_seconds=45, niceness=10)

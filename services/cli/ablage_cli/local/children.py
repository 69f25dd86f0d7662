"""The processes that `ablage up` starts, starts again and stops."""

import logging
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ablage_cli.problems import CANNOT_START, Problem

log = logging.getLogger(__name__)

STOP_SECONDS = 30
MAX_PAUSE_SECONDS = 5

Process = subprocess.Popen[bytes]


def spawn(command: Sequence[str], orphan_signal: str = "KILL", **options: Any) -> Process:
    """In a session of its own, so that Ctrl-C reaches only us. On Linux it gets the signal when we die."""
    tether = [setpriv, "--pdeathsig", orphan_signal] if (setpriv := shutil.which("setpriv")) else []
    return subprocess.Popen([*tether, *command], stdin=subprocess.DEVNULL, start_new_session=True, **options)


@dataclass
class Child:
    name: str
    launch: Callable[[], Process]
    stop_signal: int = signal.SIGTERM
    # Its log, where that is not ours.
    log_file: Path | None = None
    _process: Process | None = None
    _pause: float = 0
    _start_at: float = 0

    def keep_running(self) -> None:
        """One that keeps dying is started after ever longer pauses."""
        now = time.monotonic()
        if self._process and (code := self._process.poll()) is not None:
            self._process = None
            if code == CANNOT_START:
                raise Problem(f"The {self.name} service cannot start, for the reason above.")
            see = f" See {self.log_file}." if self.log_file else ""
            log.warning("%s ended with code %d and is started again.%s", self.name, code, see)
            died_young = now - self._start_at < 2 * MAX_PAUSE_SECONDS
            self._pause = min(2 * self._pause + 0.1, MAX_PAUSE_SECONDS) if died_young else 0
            self._start_at = now + self._pause
        if not self._process and now >= self._start_at:
            self._process, self._start_at = self.launch(), now

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.send_signal(signal.SIGCONT)

    def await_end(self) -> None:
        if self._process:
            try:
                self._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()

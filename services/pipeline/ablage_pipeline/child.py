"""The program of a child process: it runs the worker's calls, one after the other. `children` starts it."""

import errno
import fcntl
import math
import os
import resource
import signal
import sys
import tempfile
import traceback
from multiprocessing.connection import Connection

from ablage_pipeline.reading import MAX_MEMORY_BYTES, Crashed, Unreadable, tasks


def end_with_worker(lifeline: int) -> None:
    """Have the kernel send SIGIO to this process group when the worker's end of the pipe closes, as it does even
    after SIGKILL. That ends a process which is stuck in a library, where no Python thread would get to run."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def without_text(error: Exception) -> Exception:
    """The error as the worker may log it. A library's own message can quote the document."""
    if isinstance(error, Unreadable):
        return error
    if isinstance(error, MemoryError):
        return Unreadable(f"Reading it takes more than {MAX_MEMORY_BYTES >> 30} GiB of memory. Save a smaller copy.")
    if isinstance(error, RecursionError):
        return Unreadable("Its parts are nested too deeply. Save it as a PDF and add that.")
    if isinstance(error, OSError) and error.errno:
        cause = os.strerror(error.errno)
        # The worker does not hold a full disk against the document.
        return OSError(error.errno, cause) if error.errno in (errno.ENOSPC, errno.EDQUOT) else Crashed(cause)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Crashed(f"{type(error).__name__} in {place.name}, line {place.lineno}")


def serve(worker: Connection) -> None:
    while True:
        try:
            function, arguments, tempfile.tempdir, seconds = worker.recv()
        except EOFError:
            return
        # The worker keeps the time limit. This is for macOS, which ignores SIGIO.
        signal.alarm(2 * math.ceil(seconds))
        try:
            answer = function(*arguments)
        except Exception as error:
            answer = without_text(error)
        signal.alarm(0)
        worker.send(answer)


if __name__ == "__main__":
    channel, lifeline, niceness = map(int, sys.argv[1:])
    end_with_worker(lifeline)
    os.nice(niceness)
    # A core dump would hold the document.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    tasks.warm_up()
    serve(Connection(channel))

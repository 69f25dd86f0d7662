"""The worker's temporary folder, which the next worker removes after a crash."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "ablage-worker-"


@contextmanager
def own_folder(parent: Path) -> Iterator[Path]:
    """A worker holds a lock on its folder, so one that can be locked belongs to a worker that is dead."""
    parent.mkdir(parents=True, exist_ok=True)
    # The lock on the parent keeps a sweep from taking a folder between its making and its locking.
    with _locked(parent, fcntl.LOCK_EX) as guard:
        for abandoned in parent.glob(f"{PREFIX}*"):
            with suppress(OSError), _locked(abandoned, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(abandoned)
        with (
            tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True) as folder,
            _locked(Path(folder), fcntl.LOCK_EX),
        ):
            fcntl.flock(guard, fcntl.LOCK_UN)
            yield Path(folder)


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield descriptor
    finally:
        os.close(descriptor)

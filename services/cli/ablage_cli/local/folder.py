"""The data folder of `ablage up`."""

import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ablage_cli.problems import Problem


class DataFolder:
    def __init__(self, path: Path | None = None) -> None:
        shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        self.path = (path or Path(os.environ.get("ABLAGE_DATA_DIR") or shared / "ablage")).resolve()
        self.postgres = self.path / "postgres"
        self.files = self.path / "files"
        self.temp = self.path / "temp"
        self.token = self.path / "token"
        self.service_token = self.path / "service-token"
        # These two exist while the archive runs.
        self.url = self.path / "url"
        self.sockets = self.path / "sockets"

    @contextmanager
    def occupied(self) -> Iterator[Path]:
        """Keep other archives out meanwhile. Gives a private folder for sockets."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.temp.mkdir(exist_ok=True)
            lock = (self.path / "lock").open("w")
        except OSError as error:
            raise Problem(f"Cannot use the data folder {self.path}: {error.strerror}.") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = f"The data folder {self.path} is in use by another `ablage up`."
                raise Problem(f"{message} Stop that one, or choose another with --data-dir.") from None
            with self._socket_folder() as sockets:
                try:
                    yield sockets
                finally:
                    self.url.unlink(missing_ok=True)
                    self.sockets.unlink()

    @contextmanager
    def _socket_folder(self) -> Iterator[Path]:
        """It lies in /tmp, because a socket's path can have only about 100 bytes."""
        prefix = f"ablage-{hashlib.sha256(bytes(self.path)).hexdigest()[:12]}-"
        for left_by_a_crash in Path("/tmp").glob(f"{prefix}*"):
            shutil.rmtree(left_by_a_crash, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir="/tmp") as folder:
            self.sockets.unlink(missing_ok=True)
            self.sockets.symlink_to(folder)
            yield Path(folder)


def kept_secret(path: Path) -> str:
    """Made on first use."""
    if not path.exists() or not path.read_text().strip():
        path.write_text(secrets.token_hex(24) + "\n")
    return path.read_text().strip()

"""A private PostgreSQL from the system's own programs. It listens on a socket and on no port."""

import os
import pwd
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from ablage_cli.local.children import Process, spawn
from ablage_cli.problems import Problem

OLDEST_VERSION = 15
# Debian and Ubuntu, Homebrew, and the PostgreSQL project's own RPMs.
PLACES = (
    "usr/lib/postgresql/*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
    "usr/pgsql-*/bin",
)
# Under the locale C, umlauts silently stop folding.
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# Without LC_ALL, PostgreSQL does not start on macOS.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": LOCALE}
SETTINGS = {
    "listen_addresses": "",
    # Details and statements could quote a document. Refusals, such as of a duplicate, are not the log's business.
    "log_min_messages": "fatal",
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
    # The default of 4 is for spinning disks.
    "random_page_cost": "1.1",
    "max_logical_replication_workers": "0",
}


class PrivatePostgres:
    def __init__(self, data: Path, sockets: Path) -> None:
        self._data = data
        self._sockets = sockets / "postgres"
        self.log = data.with_suffix(".log")
        self._programs = _programs(data)
        # PostgreSQL refuses to run as root.
        self._account = _unprivileged_account() if os.geteuid() == 0 else None
        self._sockets.mkdir(mode=0o700)
        self._hand_over(self._sockets)
        sockets.chmod(0o711)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://ablage@/{database}?host={self._sockets}"

    def start(self) -> Process:
        if not self._data.exists():
            self._create()
        self._drop_stale_lock()
        settings = SETTINGS | {"unix_socket_directories": str(self._sockets)}
        with self.log.open("ab") as log:
            return self._run("postgres", self._data, [f"--{name}={value}" for name, value in settings.items()], log)

    def _drop_stale_lock(self) -> None:
        """After a power cut its process id can be another program's, which PostgreSQL would take for itself."""
        lock = self._data / "postmaster.pid"
        with suppress(FileNotFoundError, ProcessLookupError, IndexError):
            if Path("/proc", lock.read_text().split()[0], "comm").read_text().strip() not in ("postgres", "postmaster"):
                lock.unlink()

    def _create(self) -> None:
        """Under another name first, so that a crash never leaves half a cluster."""
        fresh = self._data.with_suffix(".new")
        shutil.rmtree(fresh, ignore_errors=True)
        fresh.mkdir(mode=0o700)
        options = ["--username=ablage", "--auth=trust", "--encoding=UTF8", f"--locale={LOCALE}", "--data-checksums"]
        if self._run("initdb", fresh, options).wait():
            raise Problem("PostgreSQL could not create its database, for the reason above.")
        fresh.rename(self._data)

    def _run(self, program: str, data: Path, options: list[str], log: IO[bytes] | None = None) -> Process:
        command = [str(self._programs / program), *options]
        # SIGQUIT ends it at once, and is safe.
        launch = partial(spawn, orphan_signal="QUIT", cwd="/", env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=log)
        if self._account is None:
            return launch([*command, "-D", str(data)])
        # The folders above the data are closed to the other account. An open descriptor leads past them.
        self._hand_over(data)
        descriptor = os.open(data, os.O_RDONLY)
        user, group = self._account.pw_uid, self._account.pw_gid
        try:
            command += ["-D", f"/proc/self/fd/{descriptor}"]
            return launch(command, pass_fds=[descriptor], user=user, group=group, extra_groups=[])
        finally:
            os.close(descriptor)

    def _hand_over(self, folder: Path) -> None:
        """A data folder that root has copied or unpacked belongs to root."""
        if self._account and folder.stat().st_uid != self._account.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self._account.pw_uid, self._account.pw_gid, follow_symlinks=False)


def _programs(data: Path) -> Path:
    """Those of an existing cluster's version, or else the newest."""
    found = {}
    for folder in (folder for place in PLACES for folder in Path("/").glob(place) if (folder / "initdb").exists()):
        found[int(re.findall(r"\d+", folder.parent.name)[0])] = folder
    if not found and (program := shutil.which("postgres")):
        answer = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
        found[int(re.findall(r"\d+", answer.stdout)[0])] = Path(program).parent
    if (data / "PG_VERSION").exists():
        wanted = int((data / "PG_VERSION").read_text())
        if wanted not in found:
            raise Problem(f"The data folder needs PostgreSQL {wanted}. Install it; docs/operations.md covers upgrades.")
        return found[wanted]
    if max(found, default=0) < OLDEST_VERSION:
        raise Problem(
            f"Install PostgreSQL {OLDEST_VERSION} or newer (`make install` does), or set ABLAGE_DATABASE_URL."
        )
    return found[max(found)]


def _unprivileged_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")

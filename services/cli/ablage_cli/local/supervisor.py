"""Runs every service as a process of its own, on private sockets, until it is told to stop."""

import errno
import http.client
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from ablage_cli.local.children import Child, spawn
from ablage_cli.local.folder import DataFolder, kept_secret
from ablage_cli.local.postgres import PrivatePostgres
from ablage_cli.problems import Problem

START_SECONDS = 120
WATCH_SECONDS = 0.25

COMMANDS = {
    "events": ["serve", "events"],
    "ingest": ["serve", "ingest"],
    "gateway": ["serve", "gateway"],
    "worker": ["work"],
}
# Variables that start like this reach only the one service that needs them.
OWNERS = {
    "ABLAGE_TOKEN": "events",
    "ABLAGE_DATABASE_": "events",
    "PG": "events",
    "ABLAGE_STORAGE_": "ingest",
    "ABLAGE_IMAP_": "ingest",
    "AWS_": "ingest",
    "ABLAGE_LLM_": "worker",
    "ABLAGE_METRICS_LISTEN": "events",
}
# Each stops while those that it calls still answer.
STOP_ORDER = (("gateway", "worker"), ("ingest",), ("events",), ("postgres",))


def run(folder: DataFolder, host: str, port: int, announce: Callable[[str, str], None]) -> None:
    """`announce` is given the address and the admin token, or "" if that is revoked, once the archive answers."""
    os.umask(0o077)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stopping.set())

    with folder.occupied() as sockets, _listen(host, port) as listener:
        if token := os.environ.get("ABLAGE_TOKEN", "").strip():
            # It replaces the kept one, which a later start without the variable must not bring back.
            folder.token.unlink(missing_ok=True)
        token = token or kept_secret(folder.token)
        children = _children(folder, sockets, listener, token)
        address = _address(listener)
        deadline, ready = time.monotonic() + START_SECONDS, False
        try:
            while not stopping.is_set():
                for child in children.values():
                    child.keep_running()
                if not ready and (ready := _status(address, "/readyz") == 200):
                    folder.url.write_text(f"http://{address}\n")
                    announce(f"http://{address}", "" if _status(address, "/v1/caller", token) == 401 else token)
                if not ready and time.monotonic() > deadline:
                    raise Problem(f"The archive did not start within {START_SECONDS} seconds. See the lines above.")
                stopping.wait(WATCH_SECONDS if ready else 0.05)
        finally:
            for names in STOP_ORDER:
                for step in (Child.ask_to_stop, Child.await_end):
                    for name in children.keys() & names:
                        step(children[name])


def _children(folder: DataFolder, sockets: Path, listener: socket.socket, token: str) -> dict[str, Child]:
    defaults = {"ABLAGE_STORAGE_URL": str(folder.files), "ABLAGE_LOG_FORMAT": "text", "ABLAGE_LOG_LEVEL": "warning"}
    given = {name: value for name, value in os.environ.items() if value}
    wiring = {
        "ABLAGE_TOKEN": token,
        "ABLAGE_SERVICE_TOKEN": given.get("ABLAGE_SERVICE_TOKEN") or kept_secret(folder.service_token),
        "ABLAGE_EVENTS_ADDRESS": f"unix:{sockets}/events",
        "ABLAGE_INGEST_ADDRESS": f"unix:{sockets}/ingest",
        "ABLAGE_LISTEN_FD": str(listener.fileno()),
        # /tmp is often kept in memory.
        "TMPDIR": str(folder.temp),
    }
    postgres = None if "ABLAGE_DATABASE_URL" in given else PrivatePostgres(folder.postgres, sockets)
    if postgres:
        # PGPORT and its like are meant for the user's own server.
        given = {name: value for name, value in given.items() if not name.startswith("PG")}
    variables = defaults | given | wiring | ({"ABLAGE_DATABASE_URL": postgres.url()} if postgres else {})

    children = {}
    for name, arguments in COMMANDS.items():
        withheld = tuple(start for start, owner in OWNERS.items() if owner != name)
        own = {key: value for key, value in variables.items() if not key.startswith(withheld)}
        own["ABLAGE_LISTEN"] = f"unix:{sockets}/{name}"
        # -P keeps the current folder off the import path.
        command = [sys.executable, "-P", "-m", "ablage_cli", *arguments]
        inherited = [listener.fileno()] if name == "gateway" else []
        children[name] = Child(name, partial(spawn, command, env=own, pass_fds=inherited))
    if postgres:
        # It comes last, so that the services load while a new database is created.
        children["postgres"] = Child("postgres", postgres.start, signal.SIGINT, postgres.log)
    return children


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise Problem(f"Cannot listen on port {port} of {host}: {cause}. Choose another with {option}.") from None


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _status(address: str, path: str, token: str = "") -> int | None:
    with closing(http.client.HTTPConnection(address, timeout=0.5)) as connection:
        try:
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}".encode()})
            return connection.getresponse().status
        except (OSError, http.client.HTTPException):
            return None

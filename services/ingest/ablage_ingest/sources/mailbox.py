"""The mailbox. Its mail is left exactly as it is, so the archive remembers what it has taken."""

import hashlib
import re
import threading
import time
from collections import Counter
from typing import IO

import grpc

from ablage.v1.document_pb2 import Source
from ablage.v1.ingest_service_pb2 import Cover
from ablage_common.errors import Invalid, Unavailable, explain
from ablage_common.limits import CHUNK_BYTES
from ablage_ingest.intake import Intake, Spooled
from ablage_ingest.settings import IngestSettings
from ablage_ingest.sources import imap
from ablage_ingest.sources.memory import Memory, mark
from ablage_ingest.sources.reporter import Reporter

# Providers lock an account that keeps trying a wrong password, so this many looks are left out after each try.
LOOKS_AFTER_REFUSAL = 10
_NAMING_HEADERS = re.compile(rb"^(?:message-id|date|from|subject):.*(?:\n[ \t].*)*", re.IGNORECASE | re.MULTILINE)


class Mailbox:
    def __init__(
        self, settings: IngestSettings, intake: Intake, memory: Memory, reporter: Reporter, stopping: threading.Event
    ) -> None:
        self._settings, self._intake, self._memory = settings, intake, memory
        self._reporter, self._stopping = reporter, stopping
        self._validity = 0
        # UIDs. The first saves asking the memory again; the second lets troublesome messages go last.
        self._done: set[int] = set()
        self._failures: Counter[int] = Counter()
        self._taken = 0
        self._sign_in_at = 0.0

    def look(self) -> None:
        if time.monotonic() < self._sign_in_at:
            self._reporter.alive()
            return
        try:
            with imap.opened(self._settings) as folder:
                self._read(folder)
        except imap.Unreachable as error:
            if isinstance(error, imap.SignInRefused):
                self._sign_in_at = time.monotonic() + LOOKS_AFTER_REFUSAL * self._settings.imap_poll_seconds
            self._reporter.fault(str(error))
        except (Unavailable, grpc.RpcError) as error:
            self._reporter.fault(f"The mail waits in the mailbox: {explain(error)}")
        except Exception as error:
            # Only its kind, since its words may quote a message.
            self._reporter.fault(f"A message met an error of the archive's own ({type(error).__name__}).")

    def _read(self, folder: imap.Folder) -> None:
        if folder.validity != self._validity:
            self._validity, self._done, self._failures = folder.validity, set(), Counter()
        account = (self._settings.imap_host, self._settings.imap_user, self._settings.imap_folder)
        places = {uid: mark("imap", *account, folder.validity, uid) for uid in folder.uids() if uid not in self._done}
        known = self._memory.recall(list(places.values()))
        self._done.update(uid for uid, place in places.items() if place in known)
        new = sorted(places.keys() - self._done, key=lambda uid: (self._failures[uid], uid))

        faults = []
        for position, uid in enumerate(new):
            if self._stopping.is_set():
                return
            if self._failures[uid]:
                self._reporter.alive()
            else:
                self._report(waiting=len(new) - position)
            # Counted first, since a message can also break the connection.
            self._failures[uid] += 1
            try:
                self._fetch(folder, uid, places[uid])
            except imap.Withheld as error:
                faults.append(f"The message with the UID {uid} will be tried again. {error}")
            else:
                self._done.add(uid)
                del self._failures[uid]
        if faults:
            self._reporter.fault(faults[0])
        else:
            self._report(waiting=0)

    def _fetch(self, folder: imap.Folder, uid: int, place: bytes) -> None:
        # Another replica may have got there meanwhile.
        if self._memory.recall([place]):
            return
        size, arrived = folder.about(uid)
        # Not its subject, which would stay in the status after a purge.
        which = f"The message of {arrived} (UID {uid})"
        try:
            self._intake.check_size(size)
            with self._intake.spool(folder.pieces(uid) if size else ()) as spooled:
                identity = fingerprint(spooled.file)
                if spooled.size_bytes and not self._memory.recall([identity]):
                    self._take(spooled, which)
                    self._taken += 1
        except Invalid as refusal:
            # It is not remembered, so a restart with a higher limit takes it.
            self._reporter.mishap(f"{which} was left in the mailbox. {refusal}")
        else:
            self._memory.remember(place, identity)

    def _take(self, spooled: Spooled, which: str) -> None:
        cover = Cover(bulk=True, source=Source(kind="mail"))
        try:
            if self._intake.take_attachments(spooled, cover):
                return
        except Invalid as refusal:
            self._reporter.mishap(f"{which} was archived whole. {refusal}")
        self._intake.take_message(spooled, cover)

    def _report(self, waiting: int) -> None:
        settings = self._settings
        where = f"Reading {settings.imap_folder} of {settings.imap_user} at {settings.imap_host}"
        backlog = f", {waiting} waiting" if waiting else ""
        self._reporter.well(f"{where}: {self._taken} taken since the start{backlog}.")


def fingerprint(message: IO[bytes]) -> bytes:
    """Knows a message again under a new UID, even after a move to another server, which adds headers of its own.

    The Message-ID alone would not do: scanners repeat it, or send none.
    """
    message.seek(0)
    headers, *body = re.split(rb"\n\r?\n", message.read(CHUNK_BYTES), maxsplit=1)
    naming = sorted(b"".join(header.split()) for header in _NAMING_HEADERS.findall(headers))
    digest = hashlib.sha256(b"\n".join(naming) + b"\n\n")
    chunk = body[0] if body else headers
    while True:
        digest.update(chunk.replace(b"\r", b""))
        if not (chunk := message.read(CHUNK_BYTES)):
            return mark("message", digest.hexdigest())

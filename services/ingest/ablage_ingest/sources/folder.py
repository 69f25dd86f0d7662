"""The watched folder. It is polled, because network shares send no file events."""

import errno
import hashlib
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from ablage.v1.document_pb2 import Source
from ablage.v1.document_service_pb2 import RestoreDocumentRequest
from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.ingest_service_pb2 import Cover
from ablage_common.errors import Invalid, TooLarge, explain
from ablage_ingest.intake import Intake
from ablage_ingest.settings import IngestSettings
from ablage_ingest.sources import readiness
from ablage_ingest.sources.files import Changed, File, Stamp, Walk, shown
from ablage_ingest.sources.memory import Memory, mark
from ablage_ingest.sources.readiness import Verdict, Wait
from ablage_ingest.sources.reporter import Reporter
from ablage_ingest.storage import FolderStorage, Storage

# Looking through a large tree takes at most one part in this many of the time.
REST_FACTOR = 10
MAX_RETRY_SECONDS = 60
READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)


@dataclass(slots=True)
class _Sighting:
    """Times are by our own clock. A share's may be wrong, and a copy keeps its old time."""

    stamp: Stamp
    since: float
    due: float
    # It is archived, but cannot be removed.
    kept: bool = False
    fault: str = ""
    failures: int = 0


class WatchedFolder:
    def __init__(
        self,
        settings: IngestSettings,
        intake: Intake,
        documents: DocumentServiceStub,
        memory: Memory,
        reporter: Reporter,
        stopping: threading.Event,
    ) -> None:
        assert settings.watch_dir
        self._root = settings.watch_dir.expanduser().absolute()
        self._settings, self._intake, self._documents = settings, intake, documents
        self._memory, self._reporter, self._stopping = memory, reporter, stopping
        self._waits = {
            Wait.QUIET: settings.watch_quiet_seconds,
            Wait.PAUSE: settings.watch_pause_seconds,
            Wait.GIVE_UP: settings.watch_give_up_seconds,
        }
        self._sightings: dict[tuple[str, ...], _Sighting] = {}
        self._taken = 0

    def look(self) -> None:
        walk, started = Walk(self._root), time.monotonic()
        try:
            if own := _own_folder_near(self._root, self._intake.storage):
                overlap = f"{shown(self._root)} overlaps the archive's own {shown(own)}, so nothing is taken from it."
                return self._reporter.fault(f"{overlap} Set ABLAGE_WATCH_DIR to a folder of its own.")
            working = self._visit(walk)
        except OSError as error:
            cause = f"Cannot read {shown(self._root)}: {error.strerror}."
            return self._reporter.fault(f"{cause} Create or mount it, or correct ABLAGE_WATCH_DIR.")
        self._report(walk)
        self._stopping.wait(min((time.monotonic() - started - working) * REST_FACTOR, MAX_RETRY_SECONDS))
        return None

    def _visit(self, walk: Walk) -> float:
        """Gives the seconds that went into files rather than into finding them."""
        present, working = {}, 0.0
        for file in walk:
            now, key = time.monotonic(), (*file.folders, file.entry)
            sighting = self._sightings.get(key)
            if sighting is None or sighting.stamp != file.stamp:
                sighting = _Sighting(file.stamp, since=now, due=now + self._waits[Wait.QUIET])
            if sighting.kept or now < sighting.due or self._stopping.is_set() or not self._attempt(file, sighting):
                present[key] = sighting
            working += time.monotonic() - now
            self._reporter.alive()
        self._sightings = present
        return working

    def _attempt(self, file: File, sighting: _Sighting) -> bool:
        """Whether it is gone. A fault of the archive or the share is never held against a file."""
        try:
            sighting.fault = ""
            return self._handle(file, sighting)
        except (Changed, FileNotFoundError):
            # Its writer is back, or another replica was faster.
            sighting.since = time.monotonic()
            sighting.due = sighting.since + self._waits[Wait.QUIET]
            return False
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else explain(error)
            sighting.fault = f"{file.path} stays where it is, and will be tried again: {cause}"
            sighting.failures += 1
            pause = self._settings.watch_poll_seconds * 2 ** min(sighting.failures, 10)
            sighting.due = time.monotonic() + min(pause, MAX_RETRY_SECONDS)
            return False

    def _handle(self, file: File, sighting: _Sighting) -> bool:
        its_mark = mark("folder", file.path, *file.stamp[1:])
        if self._memory.recall([its_mark]):
            sighting.kept = True
            return False

        # Reckoned before the file is read, so that slow reading does not count as quiet.
        quiet = time.monotonic() - sighting.since
        try:
            self._intake.check_size(file.stamp.size)
            with self._intake.spool(file.chunks()) as spooled:
                verdict = readiness.judge(spooled, file.name)
                if not verdict.refusal and quiet >= self._waits[verdict.wait]:
                    document = self._intake.take(spooled, _cover(file)).document
        except Invalid as refusal:
            verdict = Verdict(Wait.PAUSE if isinstance(refusal, TooLarge) else Wait.QUIET, str(refusal))
        if quiet < self._waits[verdict.wait]:
            sighting.due = sighting.since + self._waits[verdict.wait]
            return False
        if verdict.refusal:
            return self._refuse(file, sighting, verdict.refusal)

        if document.status == "trashed":
            # Whoever drops it again wants it, and would lose it with the trash once the file is gone.
            self._documents.RestoreDocument(RestoreDocumentRequest(id=document.id))
        # Shares keep coarse times, so only the bytes can show that nothing has changed.
        digest = hashlib.sha256()
        for chunk in file.chunks():
            digest.update(chunk)
        if digest.hexdigest() != document.sha256:
            raise Changed
        try:
            file.remove()
        except OSError as error:
            if error.errno not in READ_ONLY:
                raise
            self._memory.remember(its_mark)
            sighting.kept = True
        self._taken += 1
        return not sighting.kept

    def _refuse(self, file: File, sighting: _Sighting, reason: str) -> bool:
        try:
            place = file.set_aside(reason)
        except OSError as error:
            if error.errno not in (*READ_ONLY, errno.EXDEV):
                raise
            self._reporter.mishap(f"{file.path} was refused, and cannot be moved ({error.strerror}). {reason}")
            sighting.due = float("inf")
            return False
        self._reporter.mishap(f"{file.path} was moved to {place}. {reason}")
        return True

    def _report(self, walk: Walk) -> None:
        sightings = self._sightings.values()
        if faults := walk.faults + [sighting.fault for sighting in sightings if sighting.fault]:
            self._reporter.fault(faults[0] + (f" ({len(faults) - 1} more like this.)" if faults[1:] else ""))
            return
        kept, refused = sum(each.kept for each in sightings), sum(each.due == float("inf") for each in sightings)
        counts = {
            "waiting to be complete": len(sightings) - kept - refused,
            "archived but not removable": kept,
            "refused but not movable": refused,
            "left alone as links or special files": walk.oddities,
        }
        others = "".join(f", {count} {what}" for what, count in counts.items() if count)
        self._reporter.well(f"Watching {shown(self._root)}: {self._taken} taken since the start{others}.")


def _cover(file: File) -> Cover:
    source = Source(kind="folder", reference=file.path)
    return Cover(filename=shown(file.name), bulk=True, tags=map(shown, file.folders), source=source)


def _own_folder_near(root: Path, storage: Storage) -> Path | None:
    """Watching these would remove the archive's own files. `ablage up` keeps its temporary files in its data folder."""
    root = root.resolve()
    if _holds(root, temporary := Path(tempfile.gettempdir()).resolve()):
        return temporary
    if isinstance(storage, FolderStorage) and (_holds(root, storage.root) or _holds(storage.root, root)):
        return storage.root
    return None


def _holds(outer: Path, inner: Path) -> bool:
    """By identity, since one volume can be mounted in two places."""
    return outer.exists() and any(folder.exists() and folder.samefile(outer) for folder in (inner, *inner.parents))

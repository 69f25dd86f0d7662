"""The folder of an export. readme.txt, which goes into it, describes the format."""

import fcntl
import filecmp
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ablage.v1.state_pb2 import State
from ablage_cli.client import Json
from ablage_cli.problems import Problem
from ablage_cli.upkeep import tree
from ablage_events import proof
from ablage_events.chain import Record

FORMAT = 1
MANIFEST = "ablage-export.json"
README = "README.txt"
INDEX = "index.csv"
PARTIAL = ".ablage-partial"

_ID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Part:
    """One file of a document. Texts and previews are named by their hash, so a new one never overwrites the old."""

    kind: str
    path: str
    # "" if any content will do.
    sha256: str


class ExportFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def locked(self) -> Iterator[None]:
        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Problem(f"Another export or restore is using {self.root}. Wait until it has ended.") from None
            except OSError:
                # Some network shares have no locks.
                pass
            yield
        finally:
            os.close(descriptor)

    def is_export(self) -> bool:
        return (self.root / MANIFEST).exists() or any(self.ids())

    def manifest(self) -> Json:
        """Empty if it is lost or damaged."""
        manifest = self._json(MANIFEST)
        if isinstance(found := manifest.get("format"), int) and found > FORMAT:
            raise Problem(f"{self.root} is from a newer Ablage (format {found}). Use that version.")
        return manifest

    def ids(self) -> Iterator[str]:
        """In order."""
        for shard in sorted(self.root.glob("records/[0-9a-f][0-9a-f]/")):
            names = (path.name for path in shard.iterdir())
            yield from sorted(name for name in names if _ID.fullmatch(name) and name.startswith(shard.name))

    def has(self, document_id: str) -> bool:
        return (self.root / record_path(document_id)).exists()

    def record(self, document_id: str) -> Json:
        """Empty if it is lost or no JSON."""
        return self._json(record_path(document_id))

    def original(self, document_id: str, record: Json) -> str:
        """Where the original lies, or "". A record names a move before it is made."""
        for path in (record.get("moved_from"), record.get("original")):
            if tree.is_place(path, document_id) and (self.root / str(path)).is_file():
                return str(path)
        return ""

    def search_original(self, document_id: str) -> str:
        """For when the record is damaged and cannot say."""
        paths = (path.relative_to(self.root).as_posix() for path in self.root.glob(f"*/*/*({document_id[:8]}*"))
        found = [path for path in paths if tree.is_place(path, document_id)]
        return found[0] if len(found) == 1 else ""

    def flaw(self, part: Part) -> str:
        try:
            with (self.root / part.path).open("rb") as file:
                good = part.sha256 in ("", hashlib.file_digest(file, "sha256").hexdigest())
        except FileNotFoundError:
            return "It is missing from the export."
        except OSError as error:
            return f"The export's copy cannot be read: {error.strerror}."
        return "" if good else "The export's copy is damaged."

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Files are written aside and then renamed, so that an interruption leaves none half done."""
        shutil.rmtree(self.root / PARTIAL, ignore_errors=True)
        (self.root / PARTIAL).mkdir(exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(self.root / PARTIAL, ignore_errors=True)

    def draft(self) -> Path:
        descriptor, name = tempfile.mkstemp(dir=self.root / PARTIAL)
        os.close(descriptor)
        return Path(name)

    def put(self, draft: Path, path: str) -> None:
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        self.move(draft, path)

    def put_if_changed(self, draft: Path, path: str) -> None:
        if not ((self.root / path).is_file() and filecmp.cmp(draft, self.root / path, shallow=False)):
            self.put(draft, path)

    def write(self, path: str, content: bytes) -> bool:
        """False if the file is like that already."""
        with suppress(OSError):
            if (self.root / path).read_bytes() == content:
                return False
        (draft := self.draft()).write_bytes(content)
        self.put(draft, path)
        return True

    def move(self, source: Path, path: str) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        # Some network shares cannot sync a folder.
        with suppress(OSError):
            descriptor = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def remove_others(self, document_id: str, kind: str, keep: str) -> None:
        """A document's texts or previews, but for one."""
        folder = (self.root / record_path(document_id)).parent
        for path in list(folder.glob(f"{kind}-*")):
            if re.fullmatch(r"\w+-[0-9a-f]{0,8}\.(txt|jpg)", path.name) and path != self.root / keep:
                path.unlink()

    def remove_empty_years(self) -> None:
        for top in ("originals", "trash"):
            for year in list(self.root.glob(f"{top}/[0-9][0-9][0-9][0-9]")):
                with suppress(OSError):
                    year.rmdir()

    def _json(self, path: str) -> Json:
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(found := json.loads((self.root / path).read_bytes()), dict):
                return found
        return {}


def record_path(document_id: str) -> str:
    return f"records/{document_id[:2]}/{document_id}/record.json"


def parts(state: State, original: str) -> list[Part]:
    document = state.document
    beside = record_path(document.id).rpartition("/")[0]
    found = [Part("original", original, document.sha256)] if document.sha256 else []
    if state.text_sha256:
        found.append(Part("text", f"{beside}/text-{state.text_sha256[:8]}.txt", state.text_sha256))
    if document.has_preview:
        found.append(Part("preview", f"{beside}/preview-{state.preview_sha256[:8]}.jpg", proof.settled_preview(state)))
    return found


def history(document_id: str, record: Json) -> tuple[list[Record], State]:
    """Raises Broken unless the record holds a whole chain of this document."""
    if not record:
        raise proof.Broken("The record is missing, or is no JSON.")
    records = proof.from_json(record.get("events"))
    state = proof.replay(records)
    if state.document.id != document_id:
        raise proof.Broken("It holds another document's events.")
    return records, state


def extends(longer: list[Record], shorter: list[Record]) -> bool:
    return [record.hash for record in longer[: len(shorter)]] == [record.hash for record in shorter]


def as_bytes(value: Json) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False, sort_keys=True).encode() + b"\n"

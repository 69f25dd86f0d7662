"""The files, in a folder or an S3 bucket."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, S3Store

from ablage_common.errors import NotFound, Unavailable
from ablage_common.limits import CHUNK_BYTES


class Storage:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    def put(self, key: str, content: IO[bytes] | bytes) -> None:
        """The whole file is durable when this returns. Nobody ever sees a part of it."""
        with explained():
            # One part at a time keeps memory flat, whatever the size.
            obstore.put(self._store, key, content, max_concurrency=1)

    def read(self, key: str) -> tuple[int, Iterator[bytes]]:
        """The size and the chunks."""
        with explained():
            try:
                result = obstore.get(self._store, key)
            except FileNotFoundError:
                raise NotFound("The file is missing from storage. Upload it again, or restore a backup.") from None

        def chunks() -> Iterator[bytes]:
            with explained():
                yield from map(bytes, result.stream(min_chunk_size=CHUNK_BYTES))

        return result.meta["size"], chunks()

    def sha256(self, key: str) -> str:
        digest = hashlib.sha256()
        for chunk in self.read(key)[1]:
            digest.update(chunk)
        return digest.hexdigest()

    def keys(self, folder: str) -> Iterator[str]:
        with explained():
            for batch in obstore.list(self._store, folder):
                yield from (entry["path"] for entry in batch)

    def remove_folder(self, folder: str) -> None:
        with explained():
            for key in list(self.keys(folder)):
                obstore.delete(self._store, key)


class FolderStorage(Storage):
    """obstore renames a finished file into place, but does not sync it."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._root = root.resolve()
        super().__init__(LocalStore(self._root))

    def put(self, key: str, content: IO[bytes] | bytes) -> None:
        super().put(key, content)
        with explained():
            (self._root / key).chmod(0o400)
            for part in (Path(key), *Path(key).parents):
                _sync(self._root / part)

    def remove_folder(self, folder: str) -> None:
        # obstore does not list the half-written files that a crash leaves.
        with explained(), suppress(FileNotFoundError):
            shutil.rmtree(self._root / folder)
            _sync((self._root / folder).parent)


def open_storage(url: str) -> Storage:
    if url.startswith("s3://"):
        return Storage(S3Store.from_url(url))
    return FolderStorage(Path(url.removeprefix("file://")))


@contextmanager
def explained() -> Iterator[None]:
    """A full disk or an absent bucket passes, and is no fault of the file."""
    try:
        yield
    except (OSError, BaseError) as error:
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"Storage is not available ({cause}). Try again once that is mended.") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

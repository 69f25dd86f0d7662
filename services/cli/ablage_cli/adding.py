"""Sends files and folders to the archive."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ablage_cli.client import PARALLEL_REQUESTS, Client, Json, Refused
from ablage_common.clutter import is_clutter

# More files than this are a bulk job, whose work queues behind single uploads.
BULK_FILES = 10


@dataclass
class Added:
    path: str
    # "new", "duplicate" or "refused".
    result: str
    error: str = ""
    document: Json | None = None


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder that cannot be read is given like a file, so that it is reported as refused."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        unreadable: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unreadable.append):
            folders[:] = sorted(name for name in folders if not is_clutter(name))
            yield from (Path(folder, name) for name in sorted(names) if not is_clutter(name))
        yield from (Path(error.filename) for error in unreadable)


def upload(client: Client, files: Sequence[Path], tags: Sequence[str]) -> Iterator[Added]:
    def send(path: Path) -> Added:
        try:
            if path.exists() and not path.is_file() and not path.is_dir():
                return Added(str(path), "refused", "This is not a regular file.")
            with path.open("rb") as file:
                document, new = client.upload(file, path.name, tags=list(tags), bulk=len(files) > BULK_FILES)
        except OSError as error:
            return Added(str(path), "refused", f"{error.strerror}.")
        except Refused as refusal:
            if refusal.status not in (400, 413, 415):
                raise
            return Added(str(path), "refused", str(refusal))
        return Added(str(path), "new" if new else "duplicate", document=document)

    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        yield from pool.map(send, files)


def await_filing(client: Client, added: Sequence[Added], advance: Callable[[], object]) -> None:
    """Bring each document up to date once it has nothing left to do. They finish in about this order."""
    for each in added:
        pause = 0.0
        while each.document and each.document["next_stage"]:
            time.sleep(pause)
            each.document = client.get(f"/v1/documents/{each.document['id']}")
            pause = min(1.5 * pause + 0.02, 1)
        advance()

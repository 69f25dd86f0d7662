"""Goes through an archive and an export side by side."""

import heapq
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, TypeVar

from ablage_cli.client import PARALLEL_REQUESTS, Client, Json
from ablage_cli.upkeep.folder import ExportFolder

Result = TypeVar("Result")

BATCH = 64


@dataclass(frozen=True)
class Trail:
    document_id: str
    # The archive's, or none if only the export has the document.
    events: list[Json]


def trails(client: Client, **query: Any) -> Iterator[Trail]:
    for page in client.pages("/v1/trails", **query):
        yield from (Trail(trail["document_id"], json.loads(trail["events"])) for trail in page["trails"])


def on_either_side(client: Client, folder: ExportFolder) -> Iterator[Trail]:
    """Both sides are read ahead of what was given, so adding a given document to the other side does no harm."""
    by_id = attrgetter("document_id")
    exported = (Trail(document_id, []) for document_id in folder.ids())
    for _, same in groupby(heapq.merge(trails(client), exported, key=by_id), key=by_id):
        yield next(same)


def in_batches(work: Callable[[Trail], Result], trails: Iterator[Trail]) -> Iterator[list[Result]]:
    """In parallel and in order. Unlike a plain `map` of the pool, it does not take all trails at once."""
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        while batch := list(islice(trails, BATCH)):
            yield list(pool.map(work, batch))

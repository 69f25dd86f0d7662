"""What a command has done and found so far."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

PARALLEL = 4
BATCH = 64


@dataclass(frozen=True)
class Fault:
    # "trail", "text", "projection", "search", "job", "original", "preview", "stray", "checkpoint" or "export".
    kind: str
    message: str
    document_id: str = ""
    path: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.path or self.document_id}".strip() + f": {self.message}"


@dataclass
class Report:
    # Is told the step, how much of it is done, and its total where that is known.
    progress: Callable[[str, int, int | None], object] = lambda step, done, total: None
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)
    checkpoint: str = ""


def in_batches(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[list[Result]]:
    """In parallel and in order. Unlike a plain `map` of the pool, it does not take all items at once."""
    rest = iter(items)
    with ThreadPoolExecutor(PARALLEL) as pool:
        while batch := list(islice(rest, BATCH)):
            yield list(pool.map(work, batch))

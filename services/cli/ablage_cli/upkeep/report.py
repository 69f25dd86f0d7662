"""What a command has done and found so far."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field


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

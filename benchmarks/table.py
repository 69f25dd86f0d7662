"""What a benchmark reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    # None where there is no target.
    met: bool | None = None

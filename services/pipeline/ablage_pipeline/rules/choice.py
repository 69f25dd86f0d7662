"""One of several candidates, or none, by learnt weights.

The weights of a candidate's traits add up to its log-odds against none being right: a conditional logit.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Candidate(Generic[Value]):
    # More than one, where a date's day and month can be either way round.
    readings: frozenset[Value]
    traits: frozenset[str]


def chances(candidates: list[Candidate[Value]], weights: dict[str, float]) -> dict[frozenset[Value], float]:
    """Candidates that read alike add up. The empty set stands for none."""
    odds: dict[frozenset[Value], float] = {frozenset(): 1}
    for candidate in candidates:
        points = sum(weights.get(trait, 0) for trait in candidate.traits)
        odds[candidate.readings] = odds.get(candidate.readings, 0) + math.exp(points)
    total = sum(odds.values())
    return {readings: each / total for readings, each in odds.items()}


@cache
def weights_in(file: Path) -> dict[str, float]:
    rows = (row.split("\t") for row in file.read_text("utf-8").splitlines())
    return {trait: float(weight) for weight, trait in rows}


def step(number: int, steps: tuple[int, ...]) -> int:
    """Rounded up to the next step, or down to the last, so that a trait has few values."""
    return steps[min(bisect_left(steps, number), len(steps) - 1)]

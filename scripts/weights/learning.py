"""Fitting weights to examples, and cross-validating them."""

import datetime
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ablage_pipeline.reading.formats.pdf import Pdf
from ablage_pipeline.rules.choice import Candidate
from benchmarks.rules import printed

STEPS = 150
PENALTY = 0.4
# The share of traits that is hidden at each step, so that no choice hangs on one word.
DROPOUT = 0.2
# A trait of fewer letters says more about them than about letters at large.
LEAST_LETTERS = 3
LEAST_WEIGHT = 0.05
FOLDS = 5


@dataclass(frozen=True)
class Example:
    letter: int
    view: str
    candidates: list[Candidate]
    # Empty or None where no candidate is right.
    answer: datetime.date | str | None


def first_page(letter):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(printed(letter, random.Random(str(letter.rows))))
        return Pdf().read(Path(file.name)).pages[0]


def choices(example):
    """The traits of each choice, and whether it is right. The last is to give none."""
    answer = example.answer
    right = [answer in each.readings if answer else len(each.readings) > 1 for each in example.candidates]
    traits = [sorted(each.traits) for each in example.candidates]
    return [*zip(traits, right, strict=True), ([], not answer and not any(right))]


def learn(given):
    """Maximises the likelihood of the right choices, by Adam."""
    seen = {(trait, each.letter) for each in given for candidate in each.candidates for trait in candidate.traits}
    names = sorted(name for name, count in Counter(trait for trait, _ in seen).items() if count >= LEAST_LETTERS)
    numbers = {name: number for number, name in enumerate(names)}
    solvable = [each for each in map(choices, given) if any(right for _, right in each)]
    flat = [(number, traits, right) for number, each in enumerate(solvable) for traits, right in each]
    example, right = np.array([each[0] for each in flat]), np.array([each[2] for each in flat])
    choice, trait = np.array([(n, numbers[t]) for n, each in enumerate(flat) for t in each[1] if t in numbers]).T
    # The views of a letter count as one example together.
    share = len({each.letter for each in given}) / len(given)
    chance = np.random.default_rng(1)
    weights, mean, square = np.zeros((3, len(names)))
    for step in range(STEPS):
        shown = (chance.random(len(trait)) > DROPOUT) / (1 - DROPOUT)
        odds = np.exp(np.bincount(choice, weights[trait] * shown, len(flat)))
        error = odds / np.bincount(example, odds)[example] - odds * right / np.bincount(example, odds * right)[example]
        slope = share * np.bincount(trait, error[choice] * shown, len(names)) + PENALTY * weights
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        weights -= 0.1 * (1 - step / STEPS) * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)
    return {name: round(float(each), 2) for name, each in zip(names, weights, strict=True) if abs(each) >= LEAST_WEIGHT}


def check(given, likeliest):
    tally = Counter()
    for fold in range(FOLDS):
        weights = learn([each for each in given if each.letter % FOLDS != fold])
        for each in given:
            if each.letter % FOLDS == fold:
                found = likeliest(each.candidates, weights)
                tally[each.view, "right" if found == each.answer else "wrong" if found else "empty"] += 1
    for view, count in Counter(each.view for each in given).items():
        right, wrong, empty = (tally[view, outcome] for outcome in ("right", "wrong", "empty"))
        print(f"  {view}: {right / count:.1%} of {count} right; {wrong} wrong, {empty} left empty")

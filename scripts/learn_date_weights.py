"""Learns the weights by which a document's own date is chosen, from the letters in benchmarks/letters/training/.

With --check it writes nothing, and scores each fifth of the letters with weights that were learnt from the others.
"""

import codecs
import datetime
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ablage_pipeline.reading.formats.pdf import Pdf
from ablage_pipeline.rules.date import WEIGHTS_FILE, Candidate, candidates_in, likeliest
from ablage_pipeline.rules.labels import stems_of
from ablage_pipeline.rules.language import language_of
from ablage_pipeline.rules.mentions import mentions_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import spellings
from benchmarks.rules import RECEIVED, letters, printed

STEPS = 150
PENALTY = 0.4
# The share of traits that is hidden at each step, so that no choice hangs on one word.
DROPOUT = 0.2
# A trait of fewer letters says more about them than about dates.
LEAST_LETTERS = 3
LEAST_WEIGHT = 0.05
FOLDS = 5


@dataclass(frozen=True)
class Example:
    letter: int
    view: str
    candidates: list[Candidate]
    date: datetime.date | None


def first_page(letter):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(printed(letter, random.Random(str(letter.rows))))
        return Pdf().read(Path(file.name)).pages[0]


def examples(chosen):
    """Each letter in the ways that it may come."""
    pages = [first_page(letter) for letter in chosen]
    for number, (letter, page) in enumerate(zip(chosen, pages, strict=True)):
        chance = random.Random(str(letter.rows))
        date = datetime.date.fromisoformat(letter.doc_date) if letter.doc_date else None
        rows = (page.layout or page.text).splitlines(keepends=True)
        cut = chance.randint(len(rows) // 2, len(rows))
        views = [
            ("in rows", "".join(rows), RECEIVED),
            ("in reading order", page.text, RECEIVED),
            ("on two pages", "".join([*rows[:cut], "\f", *rows[cut:]]), RECEIVED),
            ("with unknown labels", garbled(rows, chance), RECEIVED),
        ]
        if date:
            soon = date + datetime.timedelta(chance.randint(-4, 20))
            views.append(("new, with an enclosure", "".join([*rows, "\f", chance.choice(pages).text]), soon))
        language = language_of(page.text)
        for view, text, received in views:
            yield Example(number, view, candidates_in(Sheet.of(text), language, received), date)
        # Where OCR loses a letter's date, no other takes its place. On a slip, the day of the purchase might.
        if date and Sheet.of(page.text).salutation is not None and chance.random() < 0.6:
            undated = Sheet.of("".join(without(date, row) for row in rows))
            yield Example(number, "with its date lost", candidates_in(undated, language, RECEIVED), None)


def garbled(rows, chance):
    """The word lists know these letters' labels better than those of new ones. So half lose all but their endings."""
    text = "".join(rows)
    for mention in mentions_in(Sheet.of(text), RECEIVED):
        cells = {"before": mention.before, "left": mention.left, "above": mention.above}
        if mention.sorts and chance.random() < 0.5 and (cell := cells.get(mention.source)):
            stems = "|".join(stem[: max(len(stem) - 2, 3)] for stem in stems_of(mention.label) if stem[3:])
            unknown = re.sub(f"(?i){stems}", lambda stem: codecs.encode(stem[0], "rot13"), cell)
            text = text.replace(cell, unknown)
    return text


def without(date, row):
    for found in spellings(row, RECEIVED):
        if date in found.readings:
            row = row[: found.start] + "0" * (found.end - found.start) + row[found.end :]
    return row


def choices(example):
    """The traits of each choice, and whether it is right. The last is to give no date."""
    right = [example.date in each.readings if example.date else len(each.readings) > 1 for each in example.candidates]
    traits = [sorted(each.traits) for each in example.candidates]
    return [*zip(traits, right, strict=True), ([], not example.date and not any(right))]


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


def check(given):
    tally = Counter()
    for fold in range(FOLDS):
        weights = learn([each for each in given if each.letter % FOLDS != fold])
        for each in given:
            if each.letter % FOLDS == fold:
                found = likeliest(each.candidates, weights)
                tally[each.view, "right" if found == each.date else "wrong" if found else "empty"] += 1
    for view, count in Counter(each.view for each in given).items():
        right, wrong, empty = (tally[view, outcome] for outcome in ("right", "wrong", "empty"))
        print(f"{view}: {right / count:.1%} of {count} right; {wrong} wrong, {empty} left empty")


def main():
    given = list(examples(list(letters("training"))))
    if "--check" in sys.argv:
        check(given)
    else:
        WEIGHTS_FILE.write_text("".join(f"{weight:+.2f}\t{name}\n" for name, weight in learn(given).items()), "utf-8")


if __name__ == "__main__":
    main()

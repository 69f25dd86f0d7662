"""The examples from which a document's own date is learnt."""

import codecs
import datetime
import random
import re

from ablage_pipeline.rules.date import candidates_in
from ablage_pipeline.rules.labels import stems_of
from ablage_pipeline.rules.language import language_of
from ablage_pipeline.rules.mentions import mentions_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import spellings
from benchmarks.rules import RECEIVED
from scripts.weights.learning import Example


def examples(chosen, pages):
    """Each letter in the ways that it may come."""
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

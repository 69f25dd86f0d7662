"""The examples from which a document's sender is learnt."""

import random
import re

from ablage_pipeline.rules import correspondent
from ablage_pipeline.rules.cells import cells_of, sort_of
from ablage_pipeline.rules.senders import senders_in
from ablage_pipeline.rules.sheet import Sheet
from scripts.weights.learning import Example

# What stands above a letterhead, in English and in German. The last are what OCR makes of a logo.
STAMPS = (
    "Page 1 of 2|COPY|RECEIVED|Customer Copy|Private and Confidential|Making life easier|Better Together|Wee|aN Oe",
    "Seite 1 von 2|Kopie|EINGEGANGEN|Bezahlt|Einfach gut beraten|Ideen aus Holz|Starke Leistung|Ill|EEE Ne",
)
PERSON = re.compile(r"(Herrn?|Frau|Familie|Eheleute|Mr|Mrs|Ms|Miss)( [^\s,]+)+(  +|$)")


def examples(chosen, pages):
    seconds = [(each.language, each.rows[1].split("|")[0].strip("#~ ")) for each in chosen]
    units = [(language, text) for language, text in seconds if sort_of(text) == "unit"]
    firms = [(each.language, each.correspondent) for each in chosen if sort_of(each.correspondent) in ("firm", "house")]
    for number, (letter, page) in enumerate(zip(chosen, pages, strict=True)):
        if Sheet.of(page.text).mail_headers:
            continue
        chance = random.Random(str(letter.rows))
        unit, firm = (
            chance.choice([text for language, text in texts if (language == "de") == (letter.language == "de")])
            for texts in (units, firms)
        )
        rows = (page.layout or page.text).splitlines()
        views = {"in rows": rows, "in reading order": page.text.splitlines()}
        if chance.random() < 0.5 and (changed := to_firm(rows, firm)):
            views["to a firm"] = rows = changed
        stamp = chance.choice(STAMPS[letter.language == "de"].split("|"))
        if chance.random() < 0.15:
            views["under a stamp"] = [stamp, "", *rows]
        if rows[0].strip().casefold() == letter.correspondent.casefold():
            views.update(letterheads(rows, unit, stamp, chance))
        for view, lines in views.items():
            sheet = Sheet.of("\n".join(lines))
            candidates = senders_in(sheet, cells_of(sheet))
            names = [name for each in candidates for name in each.readings]
            right = [name for name in names if name.casefold() == letter.correspondent.casefold()]
            if view == "under a logo":
                right += [name for name in names if " " in name and correspondent.are_akin(name, letter.correspondent)]
            yield Example(number, view, candidates, [*right, "" if view == "under a logo" else letter.correspondent][0])


def to_firm(rows, firm):
    """Offices get mail too, where no "Herrn" or "Mrs" marks the address."""
    for row, line in enumerate(rows[:12]):
        if person := PERSON.match(line):
            return [*rows[:row], f"{firm}  ".ljust(person.end()) + line[person.end() :], *rows[row + 1 :]]
    return []


def letterheads(rows, unit, stamp, chance):
    """Most of the letters begin with their sender's name. Real ones often do not."""
    name, second, *rest = (rows[0].strip(), *rows[1:])
    sort = sort_of(second.strip())
    if sort in ("unit", "words", "word") and second.strip():
        yield "under its second line", [second, name, *rest]
    elif chance.random() < 0.3:
        head = chance.choice([[unit, name], [f"{unit}  ".ljust(70) + name], [" " * 70 + name]])
        yield "under or beside a department", [*head, second, *rest]
    # A picture may hold the lines under the name too. Another name of the sender would be no wrong answer.
    hidden = ("house", "words", "firm", *(("address", "contact", "unit") if chance.random() < 0.6 else ()))
    bare = rest if sort in hidden else [second, *rest]
    if chance.random() < 0.4:
        yield "under a logo", chance.choice([bare, bare, [stamp, "", *bare]])
    if chance.random() < 0.5 and sort == "address" and name not in second:
        yield "named at the foot", [*rest, "", *chance.choice([[name, second], [f"{name} · {second.strip()}"]])]

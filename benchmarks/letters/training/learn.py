"""Learns the weights by which a document's sender and title are chosen, from the letters in this folder.

With --check it writes nothing, and scores each fifth of the letters with weights that were learnt from the others.
"""

import random
import re
import sys
from collections import Counter

from ablage_pipeline.rules import correspondent, title
from ablage_pipeline.rules.cells import cells_of, sort_of
from ablage_pipeline.rules.headlines import headlines_in
from ablage_pipeline.rules.senders import senders_in
from ablage_pipeline.rules.sheet import Sheet
from benchmarks.rules import letters
from scripts.learn_date_weights import FOLDS, Example, first_page, learn

# What stands above a letterhead, in English and in German. The last are what OCR makes of a logo.
STAMPS = (
    "Page 1 of 2|COPY|RECEIVED|Customer Copy|Private and Confidential|Making life easier|Better Together|Wee|aN Oe",
    "Seite 1 von 2|Kopie|EINGEGANGEN|Bezahlt|Einfach gut beraten|Ideen aus Holz|Starke Leistung|Ill|EEE Ne",
)
PERSON = re.compile(r"(Herrn?|Frau|Familie|Eheleute|Mr|Mrs|Ms|Miss)( [^\s,]+)+(  +|$)")


def senders(chosen, pages):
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


def titles(chosen, pages):
    """A label gives only some words of the title. Of the cells that hold them, a bold one is meant, or the first."""
    for number, (letter, page) in enumerate(zip(chosen, pages, strict=True)):
        bold = [cell.strip(" #") for row in letter.rows for cell in row.split("|") if cell.strip().startswith("#")]
        if Sheet.of(page.text).mail_headers:
            continue
        rows = page.layout or page.text
        views = [("in rows", rows, letter.correspondent), ("in reading order", page.text, letter.correspondent)]
        if number % 3 == 0:
            views.append(("with no sender found", rows, ""))
        for view, text, sender in views:
            candidates, meant = headlines(text, sender, letter.title, bold)
            yield Example(number, view, candidates, meant)
            # Nearly all of these letters have a subject line. Many real ones have none.
            if meant and number % 2 and view != "in reading order" and Sheet.of(text).salutation is not None:
                others, _ = headlines(text.replace(meant, "", 1), sender, letter.title, bold)
                if not any("kind" in each.traits for each in others):
                    yield Example(number, "without its subject", others, "")


def headlines(text, sender, expected, bold):
    sheet = Sheet.of(text)
    candidates = headlines_in(sheet, cells_of(sheet), sender)
    right = [text for each in candidates for text in each.readings if expected.casefold() in text.casefold()]
    right.sort(key=lambda text: (not text.startswith(tuple(bold)), sort_of(text) in ("prose", "field")))
    is_meant = expected and right and (right[0] in bold or not right[0].endswith((".", ",")))
    return candidates, right[0] if is_meant else ""


def check(given, likeliest):
    tally = Counter()
    for fold in range(FOLDS):
        weights = learn([each for each in given if each.letter % FOLDS != fold])
        for each in given:
            if each.letter % FOLDS == fold:
                found = likeliest(each.candidates, weights)
                tally[each.view, "right" if found == each.date else "wrong" if found else "empty"] += 1
    for view, count in Counter(each.view for each in given).items():
        right, wrong, empty = (tally[view, outcome] for outcome in ("right", "wrong", "empty"))
        print(f"  {view}: {right / count:.1%} of {count} right; {wrong} wrong, {empty} left empty")


def main():
    chosen = list(letters("training"))
    pages = [first_page(letter) for letter in chosen]
    for rule, examples in ((correspondent, senders), (title, titles)):
        given = list(examples(chosen, pages))
        if "--check" in sys.argv:
            print(examples.__name__)
            check(given, rule.likeliest)
        else:
            rule.WEIGHTS_FILE.write_text("".join(f"{w:+.2f}\t{name}\n" for name, w in learn(given).items()), "utf-8")


if __name__ == "__main__":
    main()

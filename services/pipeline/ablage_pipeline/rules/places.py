"""A name and a comma before a date: where a letter was written, or who was born."""

import re

from ablage_pipeline.rules.sheet import POSTCODE, Sheet

# How near the end a signature stands.
LAST_LINES = 3

_NAME = r"[A-ZÄÖÜ][^\W\d_]+(?:-[^\W\d_]+)?"
FULL_NAME = re.compile(
    rf"(?:^|: | {{2}}|\bfür )((?:(?:{_NAME}|Dr\.|Prof\.|med\.) ){{1,3}}(?:von |van |de )?({_NAME})), ?$"
)
# Words that begin the name of a town, and never that of a person.
TOWN = re.compile(r"(Bad|Sankt|Markt|Groß|Klein|Neu|Alt|Königs|New|San|Santa|Los|Las|Fort|Port|\w+(isch|stadt|bad)) ")


def names_a_person(lead: str, sheet: Sheet, row: int) -> bool:
    """Whether the words before a date are a full name, other than that of whoever signs."""
    name = FULL_NAME.search(lead)
    if not name or TOWN.match(name[1]):
        return False
    signs = row > max(len(sheet.lines) - LAST_LINES - 1, LAST_LINES) if sheet.closing is None else row > sheet.closing
    # OCR joins the place with whatever stands to its left.
    towns = (line.text[found.start() :] for line in sheet.lines if (found := POSTCODE.search(line.text)))
    return not signs and not any(name[2] in town.split(",")[0] for town in towns)

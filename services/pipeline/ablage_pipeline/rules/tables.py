"""Dates whose labels stand in other lines.

The tools read a table row by row, column by column or cell by cell. Each way keeps the labels in the order of their
values, so a run of labels is laid over the run of dates that follows it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ablage_pipeline.rules.labels import LABEL, OPTIONAL, Claim, claim_of
from ablage_pipeline.rules.mentions import Mention, is_appointment
from ablage_pipeline.rules.sheet import CLOSING, SALUTATION, SENTENCE, Line, Sheet

# How many lines may lie between a label and its value.
REACH = 14

# "Passau," above its date.
PLACE = re.compile(r"(?:^|\s)[A-ZÄÖÜ][a-zäöüß-]+,( den)?$")
HAS_VALUE = re.compile(r":? {1,2}(\w+ )?\d|: \w+$")
# With a word before it, "date" is the date of that.
OTHER_DATE = re.compile(r"[A-Za-z-]{4,} [Dd]ate")
# No row of labels has a verb or a sum.
TELLS = re.compile(r"\b(is|are|was|has|ist|sind|wird|wurde)\b|[$£] ?\d|\d ?€")
REMINDER = re.compile("mahnung|erinnerung|reminder")
LEDGER = re.compile(
    r"\b(betrag|buchungstext|vorgang|verwendungszweck|erlauterung|leistung|ziffer|soll|description|details|amount"
    r"|debit|balance|paid out)\b(?!:)"
)


@dataclass(frozen=True)
class Label:
    row: int
    text: str
    claim: int
    ends_line: bool


def label_from_above(sheet: Sheet, mentions: list[Mention], kind: str) -> None:
    """Give each open date the claim of the label that it stands under."""
    for labels, values in _runs(sheet, mentions, kind):
        if labels:
            for value, claim in zip(values, _claims(sheet, labels, values), strict=False):
                value.claim = Claim.NONE if is_appointment(sheet, value.row, claim) else claim


def _runs(sheet: Sheet, mentions: list[Mention], kind: str) -> Iterator[tuple[list[Label], list[Mention]]]:
    dated = {mention.row for mention in mentions}
    open_rows: dict[int, list[Mention]] = {}
    for mention in mentions:
        if mention.open:
            open_rows.setdefault(mention.row, []).append(mention)
    labels: list[Label] = []
    values: list[Mention] = []
    for row in sorted({near for last in open_rows for near in range(max(last - REACH, 0), last + 1)}):
        if row in open_rows:
            if values and _has_ended(sheet, labels, values, row):
                yield labels, values
                labels, values = [], []
            labels = [label for label in labels if values or row - label.row <= REACH]
            values += open_rows[row]
            # A label that has its value right under it owes nothing to the labels in other blocks.
            own = [label for label in labels if sheet.lines[label.row].block == sheet.lines[row].block]
            is_last = row + 1 not in open_rows or sheet.lines[row + 1].block != sheet.lines[row].block
            if not own and _has_own_label(sheet, row):
                values = values[: -len(open_rows[row])]
            elif is_last and len(own) == len(values) and all(label.row == row - 1 for label in own):
                yield own, values
                labels, values = [], []
        elif row not in dated and (found := _labels_in(sheet, row, kind)):
            if values:
                yield labels, values
                labels, values = [], []
            labels += found
    if values:
        yield labels, values


def _has_ended(sheet: Sheet, labels: list[Label], values: list[Mention], row: int) -> bool:
    """Whether a date in this row is no longer one of the run."""
    if len(values) < len(labels):
        return row - values[-1].row > REACH // 2
    first, last, this = (sheet.lines[each].block for each in (values[0].row, values[-1].row, row))
    was_column = values[0].row != values[-1].row and first == last != this
    return row - values[-1].row > 3 or was_column


def _has_own_label(sheet: Sheet, row: int) -> bool:
    """Whether the line is the second of a block of two, under a word or two."""
    block = [line for line in sheet.lines[max(row - 2, 0) : row + 2] if line.block == sheet.lines[row].block]
    return len(block) == 2 and block[1] is sheet.lines[row] and bool(re.fullmatch(r"\D{3,20}", block[0].text))


def _labels_in(sheet: Sheet, row: int, kind: str) -> list[Label]:
    line = sheet.lines[row]
    # Under the heading of a reminder stands a table of what is owed.
    is_reminder = bool(REMINDER.search(kind)) and row < len(sheet.head)
    is_quoted = is_reminder and any(kind in above.folded for above in sheet.head[:row])
    words = line.text.split()
    is_prose = line.text.endswith(".") or 2 * sum(word[0].islower() for word in words) > len(words)
    if (
        (is_prose and (len(words) > 4 or line.text.endswith(".")) and SENTENCE.search(line.folded))
        or (len(words) > 4 and "dat" not in line.folded and TELLS.search(line.folded))
        or SALUTATION.match(line.folded)
        or CLOSING.match(line.folded)
    ):
        return []
    if OTHER_DATE.fullmatch(line.text) and claim_of(line.folded, kind) < Claim.POSSIBLE:
        return [Label(row, line.folded, claim_of(line.folded, kind), ends_line=True)]
    labels = [
        Label(
            row,
            found[0],
            _under(claim_of(found[0], kind), line, is_quoted=is_quoted),
            len(line.folded) - found.end() < 2,
        )
        for found in LABEL.finditer(line.folded)
        if not HAS_VALUE.match(line.folded, found.end())
    ]
    # "Past Due Notice" names the paper, and no date.
    if kind and not re.search(r"dat|:", line.folded) and line.folded.endswith(kind) and not OPTIONAL.match(line.folded):
        labels = [label for label in labels if label.claim or kind in label.text]
    if is_prose and 3 * sum(len(label.text) for label in labels) < len(line.text):
        return []
    return [*labels, Label(row, "", Claim.PLACE, ends_line=True)] if PLACE.search(line.text) else labels


def _under(claim: Claim, head: Line, *, is_quoted: bool) -> int:
    """A column that is headed "Datum" may be a ledger's, so the same word beside a date counts for more."""
    if claim != Claim.PLAIN:
        return claim
    return Claim.POSSIBLE if is_quoted or LEDGER.search(head.folded) else claim - 2


def _claims(sheet: Sheet, labels: list[Label], values: list[Mention]) -> list[int]:
    for label in list(labels):
        if len(labels) > len(values) and OPTIONAL.match(label.text):
            labels.remove(label)
    claims = [label.claim for label in labels]
    surplus = len(values) - len(labels)
    if surplus <= 0:
        # The nearest labels are the likeliest, unless the run begins with the document's own date.
        return claims[: len(values)] if claims[0] > Claim.ALONE else claims[-len(values) :]
    first, last = labels[0], labels[-1]
    # Labels that are not known may stand between those that are.
    by_row = {label.row: label.claim for label in labels}
    column = [row for row in range(first.row, last.row + 1) if not re.search(r"\d\.\d", sheet.lines[row].text)]
    if len(by_row) == len(labels) and len(column) == len(values):
        return [by_row.get(row, Claim.POSSIBLE) for row in column]
    if not any(claims) and (surplus > 1 or values[0].row == values[-1].row):
        # A list of due dates.
        return [Claim.NONE] * len(values)
    is_column = len(labels) == 1 and sheet.lines[first.row].block == sheet.lines[values[-1].row].block
    if values[-1].row - values[0].row < len(values) or surplus > 1 or is_column:
        around = " ".join(line.folded for line in sheet.lines[max(first.row - 1, 0) : values[-1].row + 8])
        if values[0].row != values[-1].row and len(labels) <= 2 and (surplus > 1 or LEDGER.search(around)):
            return [Claim.NONE] * len(values)
        # Some label is not known. If the known ones close their row or column, it stood before them.
        line, below = sheet.lines[last.row : last.row + 2]
        in_one_row = values[0].row == values[-1].row
        if last.ends_line and (
            in_one_row or (below.block != line.block and sheet.lines[first.row - 1].block == line.block)
        ):
            return [Claim.NONE] * surplus + claims
    return claims

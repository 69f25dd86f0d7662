"""pdftotext and OCR often read a column of labels first and the column of their values later. This joins the two."""

import re
from itertools import takewhile

from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.words import fold

MAX_LABEL_CHARACTERS = 60
# How many blocks may stand between the two columns.
REACH = 8
LIKE_A_DATE = re.compile(r"\d[./-]\d\d?[./-]\d|\d.{1,12}\b(19|20)\d\d\b")


def rejoined(blocks: list[list[str]], gap: str) -> list[list[str]]:
    """A block is a run of lines with no empty one between them. Values that were moved leave an empty block."""
    blocks = list(blocks)
    for place, block in enumerate(blocks):
        # A heading may stand right above the labels.
        fields = list(takewhile(lambda line: line.endswith(":"), reversed(block)))[::-1]
        labels = fields if len(fields) > 2 else block
        if len(labels) < 2 or any(len(line) > MAX_LABEL_CHARACTERS or LIKE_A_DATE.search(line) for line in labels):
            continue
        dated = [row for row, line in enumerate(labels) if LABEL.search(fold(line))]
        for other, values in enumerate(blocks[place + 1 : place + 1 + REACH], place + 1):
            if len(values) != len(labels) or any(value.endswith(":") for value in values):
                continue
            # Dates beside the labels of dates prove the match.
            met = sum(bool(LIKE_A_DATE.search(values[row][:30]) and len(values[row]) < 40) for row in dated)
            if (labels == fields and other == place + 1) or (met > len(dated) / 2 and not _is_pair(values)):
                blocks[place] = block[: -len(labels)] + [gap.join(pair) for pair in zip(labels, values, strict=True)]
                blocks[other] = []
                break
    return blocks


def _is_pair(values: list[str]) -> bool:
    """Whether the block brings a label of its own."""
    return any(LABEL.match(fold(value)) and not LIKE_A_DATE.search(value) for value in values)

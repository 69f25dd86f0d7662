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
    blocks = _mended(blocks)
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
            if (labels == fields and other == place + 1 and not dated) or (
                met > len(dated) / 2 and not _is_pair(values)
            ):
                blocks[place] = block[: -len(labels)] + [gap.join(pair) for pair in zip(labels, values, strict=True)]
                blocks[other] = []
                break
    return blocks


def _mended(blocks: list[list[str]]) -> list[list[str]]:
    """OCR breaks a column wherever it likes. Labels with colons show how long theirs is, and that of their values."""
    mended: list[list[str]] = []
    for block in blocks:
        last = mended[-1] if mended else []
        labels = mended[-2] if len(mended) > 1 else []
        more_labels = _are_fields(last) and _are_fields(block)
        more_values = _are_fields(labels) and not _are_fields(last) and len(last) + len(block) <= len(labels)
        if more_labels or (more_values and all(re.search(r"\d", line) for line in block)):
            mended[-1] = last + block
        else:
            mended.append(block)
    return mended


def _are_fields(block: list[str]) -> bool:
    return bool(block) and all(line.endswith(":") and len(line) <= MAX_LABEL_CHARACTERS for line in block)


def _is_pair(values: list[str]) -> bool:
    """Whether the block brings a label of its own."""
    return any(LABEL.match(fold(value)) and not LIKE_A_DATE.search(value) for value in values)

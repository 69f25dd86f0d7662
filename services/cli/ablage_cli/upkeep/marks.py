"""The marks by which the sources know what they have taken in. Without them, purged mail would come back."""

import heapq
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice

from ablage_cli.client import Client
from ablage_cli.upkeep.folder import ExportFolder

NAME = "source-marks.txt"
BATCH = 5000


def export(client: Client, folder: ExportFolder) -> None:
    """Both sides are in order. A mark that the archive has lost stays."""
    remembered = (mark for page in client.pages("/v1/marks") for mark in page["marks"])
    with (draft := folder.draft()).open("w") as file:
        file.writelines(f"{mark}\n" for mark, _ in groupby(heapq.merge(remembered, _read(folder))))
    folder.put_if_changed(draft, NAME)


def restore(client: Client, folder: ExportFolder) -> None:
    marks = _read(folder)
    while batch := list(islice(marks, BATCH)):
        client.json("POST", "/v1/marks", json={"marks": batch})


def _read(folder: ExportFolder) -> Iterator[str]:
    with suppress(FileNotFoundError), (folder.root / NAME).open(errors="replace") as file:
        yield from (line.strip() for line in file if re.fullmatch("[0-9a-f]{64}", line.strip()))

"""Tables for people and JSON for scripts. Users' text is shown as text: never as markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress
    from rich.text import Text

SHORT_ID = 8


def plain(value: object) -> str:
    return re.sub("[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", str(value))


def moment(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def say(message: str, *, error: bool = False) -> None:
    print(plain(message), file=sys.stderr if error else sys.stdout)


def as_json(value: object) -> None:
    sys.stdout.buffer.write(json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")


def table(columns: Sequence[str], rows: Iterable[Sequence["Text | object"]]) -> None:
    """Columns without names give a table without a head. The last column takes the room that is left."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, show_header=any(columns))
    for name in columns[:-1]:
        grid.add_column(name, no_wrap=True, max_width=36)
    grid.add_column(columns[-1], overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def progress() -> "Progress":
    """Bars on a terminal, and nothing elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())

"""What a benchmark reports, and the table of all of it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    # None where there is no target.
    met: bool | None = None


def show(rows: Iterable[tuple[str, Row]]) -> None:
    """Each row beside the name of its benchmark. In a file no row is wrapped, so that the table is Markdown."""
    table = Table("Benchmark", "Work", "Measured", "Target", "Met", box=box.MARKDOWN)
    for name, row in rows:
        table.add_row(name, row.work, row.measured, row.target, {True: "yes", False: "NO", None: ""}[row.met])
    Console(width=None if sys.stdout.isatty() else 1000, markup=False, emoji=False).print(table)

"""Runs the benchmarks and prints one table. Run it on an idle machine: python -m benchmarks [NAME...] [--quick]"""

import argparse
import importlib
import platform
import random
import sys

from rich import box
from rich.console import Console
from rich.table import Table

from ablage_common import cores

NAMES = ("intake", "ocr", "rules", "search", "appends", "queue", "upkeep", "paperless", "footprint", "interfaces")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="a fresh one by default")
parser.add_argument("--quick", action="store_true", help="small sizes, to try a change")

if __name__ == "__main__":
    options = parser.parse_args()
    table = Table("Benchmark", "Work", "Measured", "Target", "Met", box=box.MARKDOWN)
    for name in options.names or NAMES:
        for row in importlib.import_module(f"benchmarks.{name}").run(options.seed, options.quick):
            print(f"{name}: {row.work}: {row.measured}", file=sys.stderr, flush=True)
            table.add_row(name, row.work, row.measured, row.target, {True: "yes", False: "NO", None: ""}[row.met])
    print(f"Seed {options.seed}, {cores.usable()} cores, {platform.machine()}, Python {platform.python_version()}")
    Console(width=None if sys.stdout.isatty() else 300, markup=False).print(table)

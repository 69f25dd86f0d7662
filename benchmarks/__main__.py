"""Runs the benchmarks and prints one table. Run it on an idle machine: python -m benchmarks [NAME...] [--quick]"""

import argparse
import importlib
import platform
import random
import sys
import textwrap
import traceback
from contextlib import redirect_stdout

from ablage_common import cores
from benchmarks import table

NAMES = ("intake", "ocr", "rules", "search", "appends", "queue", "upkeep", "paperless", "footprint", "interfaces")
FAILED = "FAILED"


def rows_of(name, seed, quick):
    """A benchmark that fails keeps the rows that it has given, and ends with one that names the error."""
    try:
        yield from importlib.import_module(f"benchmarks.{name}").run(seed, quick)
    except Exception as error:
        traceback.print_exc()
        yield table.Row(FAILED, textwrap.shorten(f"{type(error).__name__}: {error}", 120), "runs to its end", False)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks", epilog="Exits with 1 if a benchmark fails to run.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="a fresh one by default")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try a change")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")

    rows = []
    with redirect_stdout(sys.stderr):
        for name in options.names or NAMES:
            for row in rows_of(name, options.seed, options.quick):
                print(f"{name}: {row.work}: {row.measured}", flush=True)
                rows.append((name, row))
    print(f"Seed {options.seed}, {cores.usable()} cores, {platform.machine()}, Python {platform.python_version()}")
    table.show(rows)
    return int(any(row.work == FAILED for _, row in rows))


if __name__ == "__main__":
    sys.exit(main())

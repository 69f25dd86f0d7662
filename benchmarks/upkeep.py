"""Whether verify, rebuild, export and restore take linear time and flat memory as the archive grows tenfold."""

import multiprocessing
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks import stock
from benchmarks.table import Row
from tests import harness, stack

MIB = 1024 * 1024
MAX_TIME_RATIO = 1.5
MAX_MEMORY_RATIO = 1.2
# Of each letter. The cost of a long text is the same in an archive of any size.
CHARACTERS = 400


def _add(database_url, files, seed, numbers):
    shelves = stack.Shelves(database_url, files)
    for number in numbers:
        state, text = stock.letter(seed, number)
        shelves.add(state.document.title, text[:CHARACTERS], doc_date=state.document.doc_date)
    shelves.store.engine.dispose()


def _fill(archive, seed, numbers):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        add = partial(_add, archive.services.database_url, archive.files, seed)
        list(pool.map(add, (numbers[::2], numbers[1::2])))


def _measure(archive, *arguments):
    """The seconds that the command takes, and the peak memory of it and the services together."""
    env = harness.environment(url=archive.api.url, token=archive.api.token)
    started, peaks = time.monotonic(), {}
    with psutil.Popen([*harness.ABLAGE, *map(str, arguments)], env=env, stdout=subprocess.DEVNULL) as command:
        watched = [command, *(psutil.Process(process.pid) for process in archive.services.processes)]
        while command.poll() is None:
            for process in watched:
                with suppress(psutil.NoSuchProcess):
                    peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            time.sleep(0.05)
    if command.returncode:
        raise RuntimeError(f"ablage {arguments[0]} ended with {command.returncode}")
    return time.monotonic() - started, sum(peaks.values())


def _round(archive):
    with tempfile.TemporaryDirectory() as folder:
        results = {name: _measure(archive, name) for name in ("verify", "rebuild")}
        results |= {name: _measure(archive, "export", Path(folder)) for name in ("export", "export, nothing changed")}
        archive.empty()
        return results | {"restore, with its verify": _measure(archive, "restore", folder)}


def run(seed, quick):
    few, many = (100, 1000) if quick else (1000, 10_000)
    with harness.postgres() as server, stack.running(server.new_database()) as archive:
        _fill(archive, seed, range(few))
        small = _round(archive)
        _fill(archive, seed, range(few, many))
        large = _round(archive)
    for name, (seconds, memory) in large.items():
        slower, larger = (seconds / many) / (small[name][0] / few), memory / small[name][1]
        yield Row(
            f"{name}: time for each of {many:,} documents",
            f"{1000 * seconds / many:.1f} ms, {slower:.2f} times that at {few:,}",
            f"at most {MAX_TIME_RATIO} times",
            slower <= MAX_TIME_RATIO,
        )
        yield Row(
            f"{name}: memory of the command and the services",
            f"{memory / MIB:.0f} MiB, {larger:.2f} times that at {few:,}",
            f"at most {MAX_MEMORY_RATIO} times",
            larger <= MAX_MEMORY_RATIO,
        )

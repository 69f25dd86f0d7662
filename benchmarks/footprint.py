"""What `ablage up` costs: its start, its memory and CPU when idle, and its memory under a very large file."""

import hashlib
import random
import statistics
import subprocess
import tempfile
import threading
import time

import psutil

from benchmarks import intake, sheets
from benchmarks.table import Row
from tests import harness, paper

MIB = 1024 * 1024
SERVICES = ("gateway", "ingest", "events")


def family(api):
    supervisor = psutil.Process(api.process.pid)
    return [supervisor, *supervisor.children(recursive=True)]


def idle_rows(api, when, seconds):
    def cpu_seconds():
        return sum(sum(process.cpu_times()[:4]) for process in family(api))

    before = cpu_seconds()
    time.sleep(seconds)
    share = (cpu_seconds() - before) / seconds
    # This process maps some of the same libraries, which would take a share of them off the archive's account.
    memory = sum(process.memory_full_info().pss for process in family(api)) / MIB
    yield Row(f"Idle memory {when} (PSS, with PostgreSQL)", f"{memory:.0f} MiB", "at most 300 MiB", memory <= 300)
    yield Row(f"Idle CPU {when}", f"{share:.1%} of one core", "under 2%", share < 0.02)


def growth(api, work):
    """The most that any service's resident memory rises meanwhile."""
    services = [process for process in family(api) if process.cmdline()[-1] in SERVICES]
    assert len(services) == len(SERVICES)
    start, peak = {process: process.memory_info().rss for process in services}, 0
    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive():
        peak = max(peak, *(process.memory_info().rss - before for process, before in start.items()))
        time.sleep(0.01)
    return peak / MIB


def large_file_rows(api, megabytes, seed):
    with tempfile.TemporaryFile() as file:
        file.write(paper.text_pdf("Ein sehr großes Dokument"))
        for number in range(megabytes):
            file.write(random.Random(seed + number).randbytes(1_000_000))
        file.seek(0)
        document, digest = {}, hashlib.sha256()

        def download():
            with api.stream("GET", f"/v1/documents/{document['id']}/original") as answer:
                # A reader that pauses is the hard case: the bytes must wait in storage and not in memory.
                time.sleep(2)
                for chunk in answer.iter_bytes():
                    digest.update(chunk)

        for name, work in (("upload", lambda: document.update(api.send_file(file).json())), ("download", download)):
            added = growth(api, work)
            yield Row(
                f"Memory that a {megabytes} MB {name} adds to a service", f"{added:.0f} MiB", "under 50", added < 47
            )
        assert digest.hexdigest() == document["sha256"]


def run(seed, quick):
    times = []
    for _ in range(9):
        started = time.perf_counter()
        subprocess.run([*harness.ABLAGE, "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    seconds = statistics.median(times)
    yield Row("ablage --help", f"{seconds * 1000:.0f} ms", "under 200 ms", seconds < 0.2)

    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, harness.up(folder) as api:
        seconds = time.perf_counter() - started
        yield Row("Start from an empty data folder", f"{seconds:.1f} s", "at most 5 s", seconds <= 5)
        time.sleep(3)
        yield from idle_rows(api, "after the start", 5 if quick else 20)

        chance = random.Random(seed)
        scans = [paper.pictures_pdf([sheets.letter(chance)[0]], dpi=300) for _ in range(2 if quick else 6)]
        intake.filing_seconds(api, scans + intake.letters(seed, range(100)))
        assert api.search("Rechnung")
        time.sleep(5 if quick else 100)
        yield from idle_rows(api, "two minutes after OCR work", 5 if quick else 20)
        yield from large_file_rows(api, 100 if quick else 500, seed)

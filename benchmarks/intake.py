"""Born-digital PDFs from upload to filed: many, one, one behind a backlog of scans, and many into a full archive."""

import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from ablage_common import cores
from benchmarks import sheets, stock
from benchmarks.table import Row
from tests import harness, paper

UPLOADERS = 4


def letters(seed, numbers):
    return [paper.text_pdf(stock.letter(seed, number)[1]) for number in numbers]


def pdftotext_seconds(files):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores.usable()) as pool:
        paths = [Path(folder, f"{number}.pdf") for number in range(len(files))]
        for path, content in zip(paths, files, strict=True):
            path.write_bytes(content)
        started = time.perf_counter()
        list(pool.map(lambda path: subprocess.run(["pdftotext", path, "-"], check=True, capture_output=True), paths))
        return time.perf_counter() - started


def upload_all(api, files):
    with ThreadPoolExecutor(UPLOADERS) as pool:
        return list(pool.map(api.upload, files))


def filing_seconds(api, files):
    started = time.perf_counter()
    ids = upload_all(api, files)
    # Asking for the few that came last is cheaper than asking for the status, which counts the whole archive.
    for document_id in ids[-UPLOADERS:]:
        harness.eventually(lambda last=document_id: not api.document(last)["next_stage"], 600, 0.1)
    harness.eventually(lambda: not api.search(status="processing"))
    seconds = time.perf_counter() - started
    assert not api.search(status="failed")
    return seconds


def latencies(api, files, rest):
    """By the archive's own clock from the start of the upload, so that polling adds nothing."""
    seconds = []
    for content in files:
        time.sleep(rest)
        started = time.time()
        document_id = api.upload(content)
        time.sleep(0.2)
        document = api.settled(document_id)
        assert document["status"] == "filed"
        seconds.append(datetime.fromisoformat(document["updated_at"]).timestamp() - started)
    return statistics.median(seconds), max(seconds)


def run(seed, quick):
    many, backlog, stored = (100, 100, 5000) if quick else (400, 1000, 100_000)
    fresh = iter(letters(seed, range(10**6, 10**6 + 3 * many + 50)))

    def some(count):
        return [next(fresh) for _ in range(count)]

    with tempfile.TemporaryDirectory() as folder, harness.up(folder) as api:
        filing_seconds(api, some(10))
        files = some(many)
        bare, empty = pdftotext_seconds(files), filing_seconds(api, files)
        figure = f"{empty / bare:.1f} times bare pdftotext ({many / empty:.1f} a second)"
        yield Row(f"{many} one-page text PDFs, upload to filed", figure, "at most 14", empty <= 14 * bare)

        median, worst = latencies(api, some(10), 1)
        figure = f"{median * 1000:.0f} ms, at worst {worst * 1000:.0f} ms"
        yield Row("One text PDF on an idle archive", figure, "at most 200 ms", worst <= 0.2)

        stock.fill(api.database_url, range(stored), seed)
        filing_seconds(api, some(10))
        full = filing_seconds(api, some(many))
        figure = f"{empty / full:.0%} of the rate when empty ({many / full:.1f} a second)"
        yield Row(f"The {many} with {stored:,} documents stored", figure, "at least 80%", empty / full >= 0.8)

    with tempfile.TemporaryDirectory() as folder, harness.up(folder) as api:
        scan = paper.pictures_pdf([sheets.letter(random.Random(seed))[0]], dpi=300)
        upload_all(api, (scan + f"\n%{number}\n".encode() for number in range(backlog)))
        median, worst = latencies(api, some(10), 0.3)
        waiting = api.get("/v1/status").json()["counts"]["processing"]
        assert waiting > backlog / 2
        figure = f"{median * 1000:.0f} ms, at worst {worst * 1000:.0f} ms"
        yield Row(f"One text PDF right after {backlog:,} scans", figure, "at most 3 s", worst <= 3)

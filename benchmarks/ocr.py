"""OCR from upload to filed: its speed against ocrmypdf and bare tesseract, its recall, and how it scales."""

import contextlib
import itertools
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from PIL import Image

from ablage_common import cores
from ablage_common.limits import MIB
from ablage_pipeline.reading.tools.installed import find_languages
from benchmarks.sheets import letter, recall
from benchmarks.table import Row
from tests import harness, paper, wear

CORES = cores.usable()
LANGUAGES = "deu+eng"


def run(seed, quick):
    rng = random.Random(seed)
    letters = [letter(rng) for _ in range(max(4 if quick else 24, 2 * CORES))]
    scans, texts = [wear.scanned(sheet, rng) for sheet, _ in letters], [text for _, text in letters]
    long_scan = paper.pictures_pdf(itertools.islice(itertools.cycle(scans), 4 if quick else 20), 300, quality=75)

    with warm_archive(cores=2) as archive:
        on_two = filed(archive, [long_scan])[0]
        yield from growth(archive, rng, 3 if quick else 30)
    with warm_archive(cores=1) as archive:
        on_one = filed(archive, [long_scan])[0]
    work = f"One scan of {4 if quick else 20} pages, two cores against one"
    yield Row(work, f"{on_one / on_two:.2f}x ({on_two:.1f} s, {on_one:.1f} s)", "≥ 1.7x", on_one / on_two >= 1.7)

    with warm_archive() as archive:
        yield from speed(archive, scans, texts)
        yield from rescue(archive, rng, 3 if quick else 6)


def speed(archive, scans, texts):
    pdfs = [paper.pictures_pdf([scan], 300, quality=75) for scan in scans]
    ours, read = filed(archive, pdfs)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.pdf") for index in range(len(pdfs))]
        for path, pdf, scan in zip(paths, pdfs, scans, strict=True):
            path.write_bytes(pdf)
            scan.save(path.with_suffix(".jpg"), quality=75)
        with ThreadPoolExecutor(CORES) as threads:
            command, their_texts = timed(lambda: list(threads.map(ocrmypdf_command, paths)))
        with multiprocessing.get_context("spawn").Pool(CORES, load_tesseract, [ready := barrier()]) as processes:
            ready.wait(120)
            bare, _ = timed(lambda: processes.map(warm_tesseract, paths, chunksize=1))

    count = len(pdfs)
    yield Row(f"{count} colour scans at 300 dpi, upload to filed", f"{count / ours:.2f} pages/s")
    measured = f"{command / ours:.2f}x (it reads {count / command:.2f} pages/s)"
    yield Row("Speed against the ocrmypdf command, once per core", measured, "≥ 3x", command / ours >= 3)
    measured = f"{ours / bare:.2f}x (it reads {count / bare:.2f} pages/s)"
    yield Row("Time against warm tesseract alone", measured, "≤ 1.25x", ours / bare <= 1.25)
    measured = f"{recall(read, texts):.3f} (ocrmypdf {recall(their_texts, texts):.3f})"
    yield Row("Word recall on these scans", measured, "≥ 0.99", recall(read, texts) >= 0.99)


def rescue(archive, rng, count):
    def turned(sheet, index):
        return paper.pictures_pdf([wear.scanned(sheet, rng, 90 * (index % 3 + 1) + rng.uniform(-3, 3))], 300)

    def photo(sheet, _):
        return paper.saved(wear.photographed(sheet, rng), "JPEG", quality=88)

    kinds = (("turned and skewed scans", turned, 300, 0.99), ("photos with tilt and a hard shadow", photo, 230, 0.97))
    for kind, make, dpi, target in kinds:
        sheets, texts = zip(*(letter(rng, dpi) for _ in range(count)), strict=True)
        share = recall(filed(archive, list(map(make, sheets, range(count))))[1], texts)
        yield Row(f"Word recall on {count} {kind}", f"{share:.3f}", f"≥ {target}", share >= target)


def growth(archive, rng, pages):
    """The pages have the pixels of a real scan but only a line of text, which saves minutes and changes no size."""
    sheet = Image.new("L", (2480, 3508), 255)
    sheet.paste(paper.page_image("Anlage zum Vertrag", 300), (200, 300))
    page = paper.pictures_pdf([wear.scanned(sheet, rng)], 300, quality=50)
    short, long = (peaks(archive, paper.joined(*[page] * count)) for count in (pages, 10 * pages))
    for what, small, large in zip(
        ("Memory", "Temporary disk", "The same without the job's copy of the original"), short, long, strict=True
    ):
        measured = f"{large / small:.2f}x ({large / MIB:.0f} MiB, {small / MIB:.0f} MiB)"
        yield Row(f"{what}, {10 * pages} pages against {pages}", measured, "≤ 1.5x", large / small <= 1.5)


def peaks(archive, pdf):
    """Of the worker with its children: resident memory, temporary files, and those files without the original."""
    [worker] = [child for child in psutil.Process(archive.process.pid).children() if "work" in child.cmdline()]
    id = archive.upload(pdf)
    memory = disk = pages = 0
    while archive.document(id)["next_stage"]:
        family = [worker, *worker.children(recursive=True)]
        for _ in range(20):
            # Processes and files come and go while they are counted.
            with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError):
                memory = max(memory, sum(member.memory_info().rss for member in family))
                sizes = [
                    (name, os.lstat(Path(at, name)).st_size)
                    for at, _, names in os.walk(archive.folder.temp)
                    for name in names
                ]
                disk = max(disk, sum(size for _, size in sizes))
                pages = max(pages, sum(size for name, size in sizes if name != "original"))
            time.sleep(0.025)
    assert archive.text(id).count("Anlage") == archive.document(id)["page_count"]
    return memory, disk, pages


@contextlib.contextmanager
def warm_archive(cores=CORES):
    with tempfile.TemporaryDirectory() as folder, harness.up(folder, cores=cores, log_level="warning") as archive:
        archive.file(paper.scan_pdf(*["Zum Aufwärmen"] * 4 * cores))
        yield archive


def filed(archive, files):
    """The seconds from the first upload until the last is filed, and the texts."""

    def settled(id):
        return harness.eventually(lambda: not archive.document(id)["next_stage"], seconds=600, pause=0.1) and id

    seconds, ids = timed(lambda: [settled(id) for id in list(map(archive.upload, files))])
    return seconds, list(map(archive.text, ids))


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def ocrmypdf_command(path):
    options = [
        "--quiet",
        "--jobs",
        "1",
        "-l",
        LANGUAGES,
        "--output-type",
        "none",
        "--sidecar",
        path.with_suffix(".txt"),
    ]
    command = [sys.executable, "-m", "ocrmypdf", *options, path, "-"]
    subprocess.run(command, env=os.environ | {"OMP_THREAD_LIMIT": "1"}, check=True)
    return path.with_suffix(".txt").read_text("utf-8")


def barrier():
    return multiprocessing.get_context("spawn").Barrier(CORES + 1)


def load_tesseract(ready):
    global engine
    os.environ["OMP_THREAD_LIMIT"] = "1"
    import tesserocr

    engine = tesserocr.PyTessBaseAPI(path=str(find_languages(LANGUAGES).tessdata), lang=LANGUAGES)
    ready.wait(120)


def warm_tesseract(path):
    """The least that reading a scan takes: decode it in grey, and recognise it."""
    with Image.open(path.with_suffix(".jpg")) as image:
        image.draft("L", image.size)
        engine.SetImageBytes(image.tobytes(), image.width, image.height, 1, image.width)
    engine.SetSourceResolution(300)
    return engine.GetUTF8Text()

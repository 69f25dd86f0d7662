"""The child processes: their limits, their turns and their end."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ablage_common.errors import CannotStart
from ablage_pipeline.children import Pool
from ablage_pipeline.reader import Reader
from ablage_pipeline.reading import Crashed
from ablage_pipeline.stages.ocr import Ocr
from ablage_pipeline.work import TryAgain, Withdrawn, Work
from tests import paper
from tests.desk import Desk
from tests.harness import eventually


@pytest.fixture
def work(tmp_path):
    return Work(None, None, tmp_path, threading.Event())


@pytest.fixture
def pool():
    pool = Pool(1, idle_seconds=60, niceness=1)
    yield pool
    pool.close()


def hang(folder):
    """A call that starts a program which never ends."""
    return os.system, f"echo $$ > {folder}/starting; mv {folder}/starting {folder}/pid; exec sleep 600"


def hanging(folder):
    eventually((folder / "pid").exists)
    return int((folder / "pid").read_text())


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_stays_warm_has_low_priority_and_knows_no_secret(pool, work, monkeypatch):
    monkeypatch.setenv("ABLAGE_SERVICE_TOKEN", "a secret of the worker")
    child = psutil.Process(pool.call(work, 60, os.getpid))
    assert pool.call(work, 60, os.getpid) == child.pid
    assert child.nice() == min(19, os.nice(0) + 1)
    assert "secret" not in str(child.environ())


def test_the_time_limit_ends_the_child_and_what_it_started(pool, work):
    child = pool.call(work, 60, os.getpid)
    with pytest.raises(Crashed, match="longer than 1 seconds"):
        pool.call(work, 1, *hang(work.folder))
    assert eventually(lambda: gone(child) and gone(hanging(work.folder)))
    assert pool.call(work, 60, os.getpid) != child


def test_a_withdrawn_job_stops_whether_it_runs_or_waits(pool, work):
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(pool.call, work, 600, *hang(work.folder)) for _ in range(2)]
        program = hanging(work.folder)
        work.withdrawn.set()
        assert [type(call.exception()) for call in calls] == [Withdrawn, Withdrawn]
    assert eventually(lambda: gone(program))


def test_a_child_that_died_while_idle_costs_no_attempt(pool, work):
    child = pool.call(work, 60, os.getpid)
    os.kill(child, signal.SIGKILL)
    eventually(lambda: gone(child))
    assert pool.call(work, 60, os.getpid) != child


def test_a_crash_is_told_without_the_documents_text(pool, work):
    with pytest.raises(Crashed, match="died"):
        pool.call(work, 60, os.abort)
    with pytest.raises(Crashed, match="ValueError") as crash:
        pool.call(work, 60, int, "Diagnose")
    assert "Diagnose" not in str(crash.value)


def test_an_idle_child_ends(work):
    pool = Pool(1, idle_seconds=0.1)
    child = pool.call(work, 60, os.getpid)
    assert eventually(lambda: gone(child))
    pool.close()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a busy child ends at its time limit")
def test_a_busy_child_ends_when_its_worker_is_killed(tmp_path):
    program = f"""
import os, threading
from ablage_pipeline.children import Pool, Work
Pool(1, 60).call(Work(None, None, {str(tmp_path)!r}, threading.Event()), 600, os.system, {hang(tmp_path)[1]!r})"""
    with subprocess.Popen([sys.executable, "-c", program]) as worker:
        try:
            hanging(tmp_path)
            family = psutil.Process(worker.pid).children(recursive=True)
        finally:
            worker.kill()
    assert len(family) == 2
    assert eventually(lambda: all(gone(member.pid) for member in family))


def test_the_workers_own_process_loads_no_parser():
    program = "import sys, ablage_pipeline.stages.extract, ablage_pipeline.stages.ocr, ablage_pipeline.stages.index"
    loaded = subprocess.check_output([sys.executable, "-c", f"{program}; print(*sys.modules)"], text=True).split()
    assert not set(loaded) & {"PIL", "numpy", "cv2", "pypdfium2", "pikepdf", "lxml", "ocrmypdf", "tesserocr"}


def test_a_short_scan_and_a_text_pass_a_long_scan():
    long = Desk(paper.pictures_pdf([paper.page_image("Eine Seite von vielen")] * 300)).extract()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(long.ocr)
        eventually(lambda: long.folder.exists() and len(list(long.folder.glob("tmp*"))) == 2)
        assert Desk(paper.scan_pdf("Kurzer Brief")).read().words == "Kurzer Brief"
        assert Desk(paper.text_pdf("Eigener Text")).read().words == "Eigener Text"
        long.withdrawn.set()
        assert isinstance(running.exception(), Withdrawn)


def test_a_page_that_crashes_is_tried_again_and_then_left_unread(monkeypatch):
    recognise = Reader.recognise

    def crash_on_page_two(reader, number, languages):
        return reader._pool.call(reader._work, 60, os.abort) if number == 2 else recognise(reader, number, languages)

    monkeypatch.setattr(Reader, "recognise", crash_on_page_two)
    desk = Desk(paper.tiff_file("Erste Seite", "Zweite Seite", "Dritte Seite"), "image/tiff").extract()
    with pytest.raises(TryAgain, match="died"):
        desk.ocr([1, 2, 3])
    desk.ocr([1, 2, 3], attempt=2)
    assert (desk.pages, desk.methods) == (["Erste Seite", "", "Dritte Seite"], ["ocr", "unread", "ocr"])


def test_a_missing_language_or_tool_stops_the_start(monkeypatch):
    with pytest.raises(CannotStart, match="tesseract-ocr-xyz"):
        Ocr(Desk(b"", ocr_languages="deu+xyz").settings)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CannotStart, match="poppler-utils"):
        Ocr(Desk(b"").settings)


def test_the_check_notices_a_language_that_has_gone(tmp_path, monkeypatch):
    (tmp_path / "deu.traineddata").touch()
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    stage = Ocr(Desk(b"", ocr_languages="deu").settings)
    assert stage.check().ok
    (tmp_path / "deu.traineddata").unlink()
    assert not stage.check().ok

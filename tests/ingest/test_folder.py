import errno
import os
import stat
import time
from types import SimpleNamespace

import pytest

from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage_ingest.sources import folder as watching
from tests import harness, paper, post
from tests.harness import eventually
from tests.ingest.sourcing import Bench, check, documents, holding, replicas


@pytest.fixture(scope="module")
def running(postgres):
    with harness.services(postgres.new_database()) as running:
        yield running


@pytest.fixture
def api(running):
    return running.api


@pytest.fixture
def watch(running, tmp_path, monkeypatch):
    """Makes a watcher with the default waits. Its `after` lets seconds pass on a clock of the test's own."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(watching, "time", clock)

    def watch(watch_dir=tmp_path, **settings):
        bench = Bench(running, "folder", watch_dir=watch_dir, **settings)
        folder = watching.WatchedFolder(bench.settings, bench.intake, DocumentServiceStub(bench.events), *bench.shared)

        def after(seconds):
            folder.look()
            clock.now += seconds
            folder.look()
            return bench

        bench.after = after
        return bench

    return watch


def drop(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content := post.letter() if content is None else content)
    return content


def left(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_a_whole_file_is_archived_with_its_subfolders_as_tags_and_removed(watch, api, tmp_path):
    letter = drop(tmp_path / "Steuer/2024/Beleg.pdf")
    assert "1 taken" in watch().after(2).check()["detail"]
    document = holding(api, letter)
    assert (document["filename"], document["tags"], left(tmp_path)) == ("Beleg.pdf", ["Steuer", "2024"], [])
    (received,) = api.payloads(document["id"], "DocumentReceived")
    assert (received["source"]["kind"], received["source"]["reference"]) == ("folder", "Steuer/2024/Beleg.pdf")
    assert received["bulk"]


def test_half_a_file_waits_for_the_rest(watch, api, tmp_path):
    letter, watcher = post.letter(), watch()
    half = drop(tmp_path / "scan.pdf", letter[:700])
    assert "1 waiting" in watcher.after(240).check()["detail"]
    drop(tmp_path / "scan.pdf", letter)
    watcher.after(2)
    assert holding(api, letter) and not holding(api, half)


@pytest.mark.parametrize("scan", [paper.tiff_file, paper.scan_pdf])
def test_a_scan_that_is_whole_after_each_page_waits_out_the_scanners_pause(watch, api, tmp_path, scan):
    watcher = watch()
    first = drop(tmp_path / "scan", scan("one"))
    watcher.after(35)
    both = drop(tmp_path / "scan", scan("one", "two"))
    watcher.after(40)
    assert holding(api, both) and not holding(api, first)


def test_a_file_that_may_not_be_read_stays_and_is_a_fault(watch, tmp_path, monkeypatch):
    drop(tmp_path / "private.pdf")
    real_open = os.open

    def guarded(name, *arguments, **options):
        # Root could read it whatever its mode.
        if name == "private.pdf":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(name, *arguments, **options)

    monkeypatch.setattr(os, "open", guarded)
    status = watch().after(1000).check()
    assert not status["ok"] and "Permission denied" in status["detail"] and left(tmp_path) == ["private.pdf"]


def test_a_file_that_stays_broken_is_set_aside_with_its_reason(watch, api, tmp_path):
    tmp_path.chmod(0o777)
    half = drop(tmp_path / "Post/scan.pdf", post.letter()[:700])
    status = watch().after(600).check()
    assert (tmp_path / "refused/scan.pdf").read_bytes() == half and not holding(api, half)
    assert "incomplete" in (reason := (tmp_path / "refused/scan.pdf.reason.txt").read_text()) and "Post/" in reason
    assert status["ok"] and "Post/scan.pdf was moved to refused/scan.pdf" in status["last_error"]
    assert stat.S_IMODE((tmp_path / "refused").stat().st_mode) == 0o777


def test_refused_files_of_one_name_are_all_kept_and_not_taken_again(watch, tmp_path):
    contents = {drop(tmp_path / f"{number}/x.gif", b"GIF89a" + bytes([number]) * 20) for number in range(3)}
    watch().after(40).after(1000)
    assert {path.read_bytes() for path in tmp_path.glob("refused/*.gif")} == contents
    assert len(left(tmp_path)) == 6


def test_a_file_that_is_too_large_is_set_aside(watch, tmp_path):
    drop(tmp_path / "big.pdf")
    watch(max_upload_bytes=100).after(40)
    assert "ABLAGE_MAX_UPLOAD_BYTES" in (tmp_path / "refused/big.pdf.reason.txt").read_text()


def test_clutter_links_and_pipes_are_left_alone(watch, api, tmp_path):
    inbox = tmp_path / "in"
    letters = [drop(inbox / name) for name in ("._a.pdf", "a.pdf.part", "~$a.pdf", "@eaDir/a.pdf", "../out/a.pdf")]
    (inbox / "link.pdf").symlink_to(tmp_path / "out/a.pdf")
    (inbox / "linked").symlink_to(tmp_path / "out")
    os.mkfifo(inbox / "pipe.pdf")
    before = left(tmp_path)
    assert "3 left alone" in watch(inbox).after(1000).check()["detail"]
    assert left(tmp_path) == before and not any(holding(api, letter) for letter in letters)


def test_a_link_in_the_place_of_the_refused_folder_is_not_followed(watch, tmp_path):
    drop(tmp_path / "in/empty.pdf", b"")
    (tmp_path / "out").mkdir()
    (tmp_path / "in/refused").symlink_to(tmp_path / "out")
    assert not watch(tmp_path / "in").after(600).check()["ok"]
    assert left(tmp_path) == ["in/empty.pdf"]


@pytest.mark.parametrize("name", [os.fsdecode(b"B\xfcro/M\xfcller.pdf"), "ü" * 125 + ".pdf", ".ablage-0123abcd-a.pdf"])
def test_odd_names_and_what_a_crash_has_left_are_taken(watch, api, tmp_path, name):
    letter = drop(tmp_path / name)
    watch().after(2)
    assert not holding(api, letter)["filename"].startswith(".") and left(tmp_path) == []


@pytest.mark.parametrize("moment", ["take", "rename"])
def test_a_file_that_is_replaced_before_its_removal_is_not_lost(watch, api, tmp_path, monkeypatch, moment):
    first, second, watcher = drop(tmp_path / "scan.pdf"), post.letter(), watch()
    owner = watcher.intake if moment == "take" else os
    proceed = getattr(owner, moment)

    def replace_first(*arguments, **options):
        monkeypatch.setattr(owner, moment, proceed)
        drop(tmp_path / "new.tmp", second)
        (tmp_path / "new.tmp").replace(tmp_path / "scan.pdf")
        return proceed(*arguments, **options)

    monkeypatch.setattr(owner, moment, replace_first)
    watcher.after(2)
    assert (tmp_path / "scan.pdf").read_bytes() == second
    watcher.after(2)
    assert holding(api, first) and holding(api, second)


def test_a_read_only_share_is_taken_once_even_across_a_purge_and_a_restart(watch, api, tmp_path, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    letter = drop(tmp_path / "a.pdf")
    monkeypatch.setattr(os, "rename", read_only)
    assert "1 archived but not removable" in watch().after(2).check()["detail"]
    api.post(f"/v1/documents/{holding(api, letter)['id']}/purge").raise_for_status()
    watch().after(2)
    assert not holding(api, letter) and left(tmp_path) == ["a.pdf"]


def test_a_share_that_is_away_is_a_fault_until_it_is_back(watch, api, tmp_path):
    watcher = watch(tmp_path / "share")
    status = watcher.after(2).check()
    assert not status["ok"] and "mount it" in status["detail"]
    letter = drop(tmp_path / "share/a.pdf")
    status = watcher.after(2).check()
    assert holding(api, letter) and status["ok"] and "mount it" in status["last_error"]


def test_an_archive_that_is_away_is_not_held_against_a_file(watch, api, tmp_path):
    letter = drop(tmp_path / "a.pdf")
    status = watch(events=harness.channel(f"unix:{tmp_path}/nobody")).after(1000).after(1000).check()
    assert not status["ok"] and left(tmp_path) == ["a.pdf"]
    watch().after(2)
    assert holding(api, letter)


@pytest.mark.parametrize("place", [".", "files", "files/originals"])
def test_a_folder_that_overlaps_the_archives_own_is_not_touched(watch, running, api, place):
    original = running.folder / "files" / api.document(api.upload(post.letter()))["path"]
    status = watch(running.folder / place).after(1000).check()
    assert original.exists() and not status["ok"] and "overlaps" in status["detail"]


def test_a_file_that_is_dropped_again_comes_back_from_the_trash(watch, api, tmp_path):
    id = api.upload(drop(tmp_path / "a.pdf"))
    api.delete(f"/v1/documents/{id}").raise_for_status()
    watch().after(2)
    assert api.document(id)["status"] == "processing" and left(tmp_path) == []


def test_a_dropped_message_gives_up_its_attachments(watch, api, tmp_path):
    letter = post.letter()
    message = drop(tmp_path / "Haus/mail.eml", bytes(post.message(files={"a.pdf": letter})))
    watch().after(2)
    attachment = holding(api, letter)
    assert holding(api, message) and (attachment["tags"], attachment["source"]["sender"]) == (["Haus"], post.SENDER)


def test_two_replicas_take_each_waiting_file_once_and_a_switched_off_folder_leaves_the_status(running, api, tmp_path):
    before = len(documents(api))
    for number in range(30):
        drop(tmp_path / f"{number}.pdf")
    with replicas(running, 2, watch_dir=tmp_path, watch_poll_seconds=0.05, watch_quiet_seconds=0.1):
        eventually(lambda: not any(tmp_path.iterdir()) and str(tmp_path) in api.cli("status").stdout.replace("\n", ""))
    assert len(documents(api)) == before + 30
    with replicas(running, 1):
        eventually(lambda: check(api, "folder") is None)


@pytest.mark.slow
def test_a_scanner_may_close_its_file_and_pause_for_half_a_minute(running, api, tmp_path):
    files = {"scan.pdf": post.letter(), "note.txt": b"A note that comes in two halves."}
    before = len(documents(api))
    with replicas(running, 1, watch_dir=tmp_path):
        for name, content in files.items():
            drop(tmp_path / name, content[: len(content) // 2])
        eventually(lambda: "2 waiting" in (check(api, "folder") or {}).get("detail", ""))
        time.sleep(30)
        for name, content in files.items():
            with (tmp_path / name).open("ab") as file:
                file.write(content[len(content) // 2 :])
        eventually(lambda: left(tmp_path) == [])
    assert all(holding(api, content) for content in files.values()) and len(documents(api)) == before + 2

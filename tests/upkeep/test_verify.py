import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ablage.v1 import event_pb2 as e
from ablage_cli.upkeep import verifying
from ablage_cli.upkeep.checkpoint import Checkpoint
from ablage_events import chain
from ablage_events.search import entries
from ablage_events.trail import write_record
from ablage_events.writes import Writes
from ablage_ingest import inspection, names
from tests.harness import eventually
from tests.stack import kinds, sha256

ITS = "document_id = %(id)s"
DAMAGE = {
    "payload": (f"""UPDATE payloads SET payload = payload || '{{"reason": "x"}}' WHERE {ITS} AND seq = 3""", "trail"),
    "salt": (f"UPDATE payloads SET salt = 'x' WHERE {ITS} AND seq = 3", "trail"),
    "actor": (f"UPDATE events SET actor = 'eve' WHERE {ITS} AND seq = 5", "trail"),
    "time": (f"UPDATE events SET created_at = created_at - interval '1 us' WHERE {ITS} AND seq = 2", "trail"),
    "type": (f"UPDATE events SET event_type = 'DocumentPurged' WHERE {ITS} AND seq = 5", "trail"),
    "lost payload": (f"DELETE FROM payloads WHERE {ITS} AND seq = 2", "trail"),
    "gap": (f"DELETE FROM events WHERE {ITS} AND seq = 3", "trail"),
    "lost beginning": (f"DELETE FROM events WHERE {ITS} AND seq = 1", "trail"),
    "shortened": (f"DELETE FROM events WHERE {ITS} AND seq = 5", "trail"),
    "text": (f"UPDATE texts SET text = 'other' WHERE {ITS}", "text"),
    "lost text": (f"DELETE FROM texts WHERE {ITS}", "text"),
    "column": ("UPDATE documents SET title = 'other' WHERE id = %(id)s", "projection"),
    "state": ("UPDATE documents SET state = 'garbage' WHERE id = %(id)s", "projection"),
    "lost row": ("DELETE FROM documents WHERE id = %(id)s", "projection"),
    "lost entry": (f"DELETE FROM search_entries WHERE {ITS}", "search"),
    "lexemes": (f"UPDATE search_entries SET lexemes = 'other' WHERE {ITS}", "search"),
    "hidden": (f"UPDATE search_entries SET trashed = true WHERE {ITS}", "search"),
    "lost word": ("DELETE FROM search_words WHERE owner = %(id)s", "search"),
    "needless job": ("INSERT INTO jobs VALUES (%(id)s, 'ocr', false, now())", "job"),
}


def test_a_sound_archive_has_no_faults(stack):
    stack.add(), stack.add(filed=False), stack.add(text=""), stack.purge(stack.add())
    stack.api.delete(f"/v1/documents/{stack.add()}")
    report = stack.verify()
    assert (report.faults, report.counts["documents"], report.counts["events"]) == ([], 5, 23)


def test_a_text_with_more_words_than_one_entry_holds_is_checked_too(stack, monkeypatch):
    monkeypatch.setattr(entries, "MAX_TEXT_LEXEME_BYTES", 40)
    id = stack.add(text="Mietvertrag Stromrechnung Kündigung Versicherung 1.234,50 €")
    stack.correct(id, title="Kündigung")
    assert stack.verify().faults == []
    stack.sql("DELETE FROM search_overflow")
    assert kinds(stack.verify()) == [("search", id)]


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_in_the_database_is_named(stack, damage):
    statement, kind = DAMAGE[damage]
    stack.add()
    id = stack.add("Mietvertrag")
    stack.tamper(statement, id=id)
    assert [found for found in kinds(stack.verify()) if found[0] != "stray"] == [(kind, id)]


def test_a_row_without_events_is_named(stack):
    id = stack.add()
    stack.tamper(f"DELETE FROM events WHERE {ITS}", id=id)
    assert kinds(stack.verify()) == [("stray", ""), ("stray", ""), ("trail", id)]


@pytest.mark.parametrize("damage", ["DELETE FROM jobs", "UPDATE jobs SET due_at = now() + interval '1 year'"])
def test_a_lost_job_is_named(stack, damage):
    id = stack.add(filed=False)
    stack.sql(damage)
    assert kinds(stack.verify()) == [("job", id)]


@pytest.mark.parametrize("kind", ["original", "preview"])
def test_a_changed_and_a_missing_file_are_named(stack, kind):
    changed, missing = stack.add(), stack.add()
    path = getattr(stack, kind)(changed)
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    getattr(stack, kind)(missing).unlink()
    assert kinds(stack.verify()) == sorted([(kind, changed), (kind, missing)])


def test_stray_files_are_named_wherever_they_lie(stack):
    id, purged, unknown = stack.add(), stack.add(), str(uuid.uuid4())
    stack.purge(purged)
    stack.sql("UPDATE orphans SET due_at = now() + interval '1 hour'")
    folders = (names.original_folder(id), names.preview_folder(id), names.original_folder(unknown), "originals")
    strays = ["top", names.preview_key(purged), f"originals/zz/{id}/a.txt", *(f"{each}/x.pdf" for each in folders)]
    for key in [*strays, "caf\udce9", "lost+found/1", "originals/.DS_Store"]:
        stack.plant(key)
    assert sorted(fault.path for fault in stack.verify().faults) == sorted([*strays, "caf\\xe9"])


def test_paging_passes_over_no_document_and_no_file(stack):
    ids = sorted(stack.add(filed=False) for _ in range(205))
    strays = [f"a{number % 3}/b.{number}" for number in range(inspection.PAGE_FILES + 5)]
    for key in strays:
        stack.plant(key)
    for id in ids[199:201]:
        stack.original(id).unlink()
    report = stack.verify()
    assert sorted(f.path for f in report.faults if f.kind == "stray") == sorted(strays)
    assert [f.document_id for f in report.faults if f.kind != "stray"] == ids[199:201]
    assert report.counts["documents"] == 205


def test_what_a_purge_should_have_erased_is_named(stack):
    text, payload = stack.add(), stack.add()
    stack.purge(text), stack.purge(payload)
    stack.sql("INSERT INTO texts VALUES (%(id)s, 'secret')", id=text)
    stack.sql("INSERT INTO payloads VALUES (%(id)s, 1, '', '{}')", id=payload)
    assert kinds(stack.verify()) == [("text", text), ("trail", payload)]


def test_files_on_their_way_are_no_strays(stack):
    reserved, indexing = str(uuid.uuid4()), stack.add()
    stack.sql("INSERT INTO orphans VALUES (%(id)s, now() + interval '1 hour')", id=reserved)
    stack.plant(names.original_key(reserved, "a.pdf"))
    stack.append(indexing, e.RetryRequested(from_stage="index", stages=["index"]))
    stack.plant(names.preview_key(indexing), b"a newer picture")
    stack.plant(f"{names.preview_key(indexing)}#1")
    assert stack.verify().faults == []


def test_a_change_between_the_trail_and_its_files_is_no_fault(stack):
    purged, indexed = stack.add(), stack.add()
    trails = stack.client.get("/v1/trails/check")["trails"]
    stack.purge(purged)
    stack.plant(names.preview_key(indexed), b"new")
    again = e.RetryRequested(from_stage="index", stages=["index"])
    stack.append(indexed, again, e.DocumentIndexed(has_preview=True, preview_sha256=sha256(b"new")))
    assert verifying.file_faults(stack.client, trails, read=True) == []


def test_a_busy_archive_has_no_faults_and_keeps_every_checkpoint(stack):
    done = threading.Event()

    def churn():
        while not done.is_set():
            id = stack.api.upload(f"Brief {uuid.uuid4()}".encode(), "a.txt")
            stack.correct(id, title="Neu")
            stack.purge(id)

    with ThreadPoolExecutor() as pool:
        busy = [pool.submit(churn) for _ in range(2)]
        try:
            reports = [stack.verify()]
            while len(reports) < 6 or reports[-1].counts["documents"] < 10:
                reports.append(stack.verify(reports[-1].checkpoint))
        finally:
            done.set()
    assert [each.exception() for each in busy] == [None, None]
    assert [fault for report in reports for fault in report.faults] == []


def test_a_checkpoint_waits_for_an_event_that_has_its_time_but_is_not_committed(stack):
    id = stack.add()
    with ThreadPoolExecutor() as pool:
        with stack.store.edit(id) as trail:
            stack.add()
            verified = pool.submit(stack.verify)
            polling = "SELECT 1 FROM pg_stat_activity WHERE query LIKE '%FROM pg_locks%' AND pid <> pg_backend_pid()"
            eventually(lambda: verified.done() or stack.sql(polling))
            assert not verified.done()
            trail.append(e.DocumentTrashed())
        assert Checkpoint.find(verified.result().checkpoint).events == 11


def test_a_checkpoint_outlives_growth_and_a_purge(stack):
    first, second = stack.add(), stack.add()
    checkpoint = stack.verify().checkpoint
    assert stack.verify().checkpoint == checkpoint
    stack.add(), stack.correct(first, title="Neu"), stack.purge(second)
    report = stack.verify(checkpoint)
    assert report.faults == []
    assert report.checkpoint not in ("", checkpoint)


@pytest.mark.parametrize("last_seq", [0, 4])
def test_a_checkpoint_shows_a_loss_whose_traces_were_removed(stack, last_seq):
    stack.add()
    id = stack.add()
    checkpoint = stack.verify().checkpoint
    stack.tamper(f"DELETE FROM events WHERE {ITS} AND seq > {last_seq}", id=id)
    if not last_seq:
        stack.original(id).unlink(), stack.preview(id).unlink()
    stack.rebuild(trust_events=True)
    assert stack.verify().faults == []
    assert ["shortened" in fault.message for fault in stack.verify(checkpoint).faults] == [True]


def test_a_history_that_was_hashed_anew_shows(stack):
    id = stack.add()
    checkpoint = stack.verify().checkpoint
    *_, before, last = stack.store.records(id)
    forged = chain.seal(id, 5, before.hash, chain.payload_of(last), last.salt, "eve", last.created_at)
    stack.tamper("DELETE FROM payloads WHERE seq = 5; DELETE FROM events WHERE seq = 5")
    with stack.store.engine.begin() as connection:
        writes = Writes(connection)
        write_record(writes, forged)
        writes.send()
    assert kinds(stack.verify()) == [("trail", id)]
    stack.rebuild(trust_events=True)
    assert ["rewritten" in fault.message for fault in stack.verify(checkpoint).faults] == [True]


def test_a_checkpoint_is_read_as_people_keep_it_but_not_mistyped(stack):
    stack.add()
    line = stack.verify().checkpoint
    checkpoint = Checkpoint.find(line)
    assert Checkpoint.find(f"Checkpoint: {line[:40].upper()}\r\n  {line[40:]}\n") == checkpoint
    assert Checkpoint.find(str(replace(checkpoint, events=6))[:-4] + line[-4:]) is None


def test_the_command_names_faults_and_exits_by_them(stack, tmp_path):
    id = stack.add()
    sound = stack.api.cli("verify")
    assert (sound.returncode, sound.stderr) == (0, "")
    (tmp_path / "kept").write_text(sound.stdout)
    stack.original(id).unlink()
    damaged = stack.api.cli("verify", "--json", "--checkpoint", tmp_path / "kept")
    assert damaged.returncode == 1
    assert [(f["kind"], f["document_id"]) for f in json.loads(damaged.stdout)["faults"]] == [("original", id)]

import base64
import json
import shutil

import pytest

from ablage.v1 import event_pb2 as e
from ablage_cli.client import Client
from ablage_cli.problems import Problem
from ablage_cli.upkeep.folder import record_path
from ablage_common.limits import MAX_TEXT_BYTES
from ablage_events import chain, decisions, proof
from tests import harness, paper
from tests.histories import corrected
from tests.stack import kinds
from tests.upkeep.test_export import part

QUERIES = ("", "vertrag", "Stromrechnug", "geheim")


def stop(worker):
    worker.terminate()
    worker.wait()


def test_a_real_archive_comes_back_identical_with_no_worker_and_its_unfinished_work_resumes(stack, tmp_path):
    api, worker = stack.api, stack.services.work()
    try:
        scan = api.file(paper.scan_pdf("Ihre Stromrechnung vom 05.03.2024"), "Scan.pdf")["id"]
        stack.correct(api.file(paper.text_pdf("Mietvertrag für Köln"))["id"], tags=["Büro"], note="a\nb\u2028😀")
        api.delete(f"/v1/documents/{api.file(b'Ein alter Kaufvertrag', 'alt.txt')['id']}")
        stack.purge(api.file(b"Das ist geheim", "geheim.txt")["id"])
    finally:
        stop(worker)
    unfinished = api.upload(b"Noch nicht gelesen", "neu.txt")
    stack.sql("INSERT INTO source_marks VALUES (sha256('mail'))")
    before, checkpoint = stack.contents(*QUERIES), stack.verify().checkpoint
    assert "OCRCompleted" in api.event_types(scan) and api.search("Stromrechnug") == [scan]
    assert api.cli("export", tmp_path).returncode == 0

    stack.empty()
    result = api.cli("restore", tmp_path, "--json")
    assert (result.returncode, json.loads(result.stdout)["checkpoint"]) == (0, checkpoint)
    assert stack.contents(*QUERIES) == before
    assert stack.sql("SELECT mark = sha256('mail') FROM source_marks") == [(True,)]

    worker = stack.services.work("extract,enrich,index,file")
    try:
        assert api.settled(unfinished)["status"] == "filed"
    finally:
        stop(worker)
    assert stack.verify(checkpoint).faults == stack.restore(tmp_path).faults == stack.export(tmp_path).faults == []


def test_a_stored_correction_that_would_be_refused_still_verifies_and_restores(stack, tmp_path, monkeypatch):
    id = stack.add()
    monkeypatch.setattr(decisions, "admit", lambda *_: None)
    stack.append(id, corrected(custom_values={"": "ohne Namen"}))
    assert stack.verify().faults == stack.rebuild().faults == stack.export(tmp_path).faults == []
    stack.empty()
    assert stack.restore(tmp_path).faults == []
    assert stack.correct(id, title="Neu")["custom_values"] == {"": "ohne Namen"}


def test_an_interrupted_restore_goes_on(stack, tmp_path, monkeypatch):
    ids = [stack.add() for _ in range(4)]
    before = stack.contents("Brief")
    stack.export(tmp_path), stack.empty()
    upload, left = Client.upload, iter(range(1, 3))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Client, "upload", lambda *a, **k: upload(*a, **k) if next(left, 0) else 1 / 0)
        stack.restore(tmp_path)
    # As if ingest had died between a reservation and its events.
    waiting = next(id for id in ids if stack.api.get(f"/v1/documents/{id}").status_code == 404)
    stack.sql("INSERT INTO orphans VALUES (%(id)s, now() + interval '10 minutes')", id=waiting)
    report = stack.restore(tmp_path)
    assert (report.faults, report.counts["restored"], report.counts["present"]) == ([], 2, 2)
    assert stack.contents("Brief") == before


def test_an_archive_with_other_documents_is_refused_unless_merged(stack, tmp_path):
    id = stack.add()
    stack.export(tmp_path), stack.empty()
    other = stack.add()
    with pytest.raises(Problem, match="not empty"):
        stack.restore(tmp_path)
    assert stack.api.search() == [other]
    assert stack.restore(tmp_path, merge=True).faults == []
    assert stack.api.search() == [other, id]


def test_a_document_whose_events_are_lost_comes_back_into_its_archive(stack, tmp_path):
    id, _ = stack.add(), stack.add()
    checkpoint = stack.export(tmp_path).checkpoint
    stack.tamper(
        "DELETE FROM payloads WHERE document_id = %(id)s; DELETE FROM events WHERE document_id = %(id)s", id=id
    )
    assert stack.restore(tmp_path).faults == stack.verify(checkpoint).faults == []


def test_an_older_export_does_not_undo_a_purge(stack, tmp_path):
    id = stack.add()
    stack.export(tmp_path), stack.purge(id)
    assert stack.restore(tmp_path).faults == []
    assert stack.api.document(id)["status"] == "purged"


@pytest.mark.parametrize("kind", ["original", "text", "preview"])
def test_a_damaged_file_is_left_out_and_named_on_every_run(stack, tmp_path, kind):
    id, _ = stack.add(), stack.add()
    stack.export(tmp_path), stack.empty()
    part(tmp_path, id, kind).write_text("damaged")
    assert kinds(stack.restore(tmp_path)) == kinds(stack.restore(tmp_path)) == [(kind, id)]
    assert b"damaged" not in stack.api.get(f"/v1/documents/{id}/{kind}").content
    assert len(stack.api.search()) == 2


def test_a_changed_record_is_refused(stack, tmp_path):
    id, sound = stack.add("Miete"), stack.add()
    stack.export(tmp_path), stack.empty()
    record = part(tmp_path, id, "record")
    record.write_text(record.read_text().replace("Miete", "Kauf"))
    assert ("export", id) in kinds(stack.restore(tmp_path))
    assert stack.api.search() == [sound]


@pytest.mark.parametrize("whole", [True, False])
def test_an_export_that_has_lost_a_document_or_its_last_event_is_named(stack, tmp_path, whole):
    id, _ = stack.add(), stack.add()
    stack.export(tmp_path), stack.empty()
    path = tmp_path / record_path(id)
    if whole:
        shutil.rmtree(path.parent)
    else:
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"events": record["events"][:-1]}))
    assert [fault.path for fault in stack.restore(tmp_path).faults] == ["ablage-export.json"]


def test_a_folder_that_is_no_export_or_a_newer_one_is_refused(stack, tmp_path):
    with pytest.raises(Problem, match="no export"):
        stack.restore(tmp_path)
    (tmp_path / "ablage-export.json").write_text('{"format": 2}')
    for command in (stack.restore, stack.export):
        with pytest.raises(Problem, match="newer Ablage"):
            command(tmp_path)


def test_the_archive_itself_checks_what_it_is_sent(stack):
    id = stack.add()
    records, original = stack.store.records(id), stack.original(id).read_bytes()
    events, first = json.dumps(proof.to_json(records)), records[0]
    elsewhere = e.DocumentReceived(sha256=first.payload["sha256"], path="originals/aa/another/a.txt")
    misplaced = json.dumps(proof.to_json([chain.seal(id, 1, b"", elsewhere, b"salt", "admin", first.created_at)]))
    writer = stack.api.post("/v1/tokens", json={"name": "writer", "scope": "write"}).json()["secret"]

    def send(api=stack.api, content=original, **restored):
        cover = {"cover": json.dumps({"restored": {"events": events} | restored})}
        return api.post("/v1/documents", files={"file": ("a", content)}, data=cover).status_code

    assert send() == 409
    stack.empty()
    with harness.Api(stack.api.url, writer) as api:
        assert send(api) == 403
    for wrong in (events.replace("Brief", "Kauf"), misplaced, "", "[]", "[1]", "{}", "null", '"a"', "[" * 100_000):
        assert send(events=wrong) == 400
    assert send(content=b"other") == send(text=base64.b64encode(b"other").decode()) == 400
    assert not list(stack.files.glob("*/*")) and not stack.sql("SELECT FROM events")
    assert send() == 201


@pytest.mark.slow
def test_the_longest_text_goes_out_and_comes_back(stack, tmp_path):
    id = stack.add(text=("Wort " + '"' * 250 + "\n") * (MAX_TEXT_BYTES // 256))
    stack.export(tmp_path), stack.empty()
    assert stack.restore(tmp_path).faults == []
    assert len(stack.api.text(id)) == MAX_TEXT_BYTES

import csv
import hashlib
import json
import re
import shutil
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Document
from ablage_cli.problems import Problem
from ablage_cli.upkeep import tree
from ablage_cli.upkeep.copying import Copier
from ablage_cli.upkeep.folder import ExportFolder, record_path
from ablage_cli.upkeep.pairing import trails
from tests.stack import kinds

REREAD = e.RetryRequested(from_stage="extract", stages=["extract"])


def files(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def stamps(root):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def part(root, id, kind):
    return root / (record_path(id) if kind == "record" else json.loads((root / record_path(id)).read_text())[kind])


def test_an_export_is_useful_without_the_archive(stack, tmp_path):
    id, trashed = stack.add("Miete: Müller/Söhne", "Seite 1\r\n\fSeite 2"), stack.add("Alt")
    stack.api.delete(f"/v1/documents/{trashed}")
    assert stack.export(tmp_path).faults == []
    found = files(tmp_path)
    assert found[f"originals/2024/2024-03-05 Miete Müller Söhne ({id[:8]}).txt"] == stack.original(id).read_bytes()
    assert f"trash/2024/2024-03-05 Alt ({trashed[:8]}).txt" in found
    rows = {row["id"]: row for row in csv.DictReader(found["index.csv"].decode("utf-8-sig").splitlines())}
    assert found[rows[id]["text"]] == b"Seite 1\r\n\fSeite 2"
    assert part(tmp_path, id, "preview").read_bytes() == stack.preview(id).read_bytes()


def test_the_hashes_are_as_its_readme_says(stack, tmp_path):
    def written(value):
        return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()

    id = stack.add("Grüße")
    stack.export(tmp_path)
    hashes = [""]
    for event in json.loads(part(tmp_path, id, "record").read_text())["events"]:
        digest = hashlib.sha256(bytes.fromhex(event["salt"]) + written(event["payload"])).hexdigest()
        envelope = [
            event[name] for name in ("document_id", "seq", "event_type", "schema_version", "created_at", "actor")
        ]
        hashes.append(hashlib.sha256(written([hashes[-1], *envelope, digest])).hexdigest())
    assert hashes[1:] == [event["hash"] for event in stack.api.events(id)]


@given(st.text(max_size=300))
@example("CON")
@example("../../etc/passwd. ")
@example("\N{RIGHT-TO-LEFT OVERRIDE}fdp.exe" + "😀" * 200)
def test_every_title_gives_a_name_that_any_share_takes(title):
    document = Document(id="0123abcd-0000-4000-8000-00000000000f", title=title, mime_type="application/pdf")
    for place in tree.places(document):
        _, _, name = place.split("/")
        assert tree.is_place(place, document.id)
        assert len(name.encode()) <= 143
        assert name.isprintable() and not re.search(r'[<>:"\\|?*]', name)
        assert unicodedata.is_normalized("NFC", name)


def test_a_title_is_no_formula_in_the_index(stack, tmp_path):
    stack.add("=1+1;@SUM(A1)")
    stack.export(tmp_path)
    assert ",'=1+1;'@SUM(A1)," in (tmp_path / "index.csv").read_text()


def test_a_second_run_writes_only_what_changed(stack, tmp_path):
    id, other = stack.add("Alt"), stack.add()
    stack.export(tmp_path)
    before, original = stamps(tmp_path), part(tmp_path, id, "original")
    assert stack.export(tmp_path).counts["unchanged"] == 2
    assert stamps(tmp_path) == before

    stack.correct(id, title="Neu", doc_date="1999-12-31")
    assert stack.export(tmp_path).counts["written"] == 1
    after = stamps(tmp_path)
    assert after[tmp_path / f"originals/1999/1999-12-31 Neu ({id[:8]}).txt"] == before[original]
    assert not original.exists()
    assert {path.name for path in after if after[path] not in before.values()} == {
        *("record.json", "index.csv", "ablage-export.json")
    }
    assert after[part(tmp_path, other, "record")] in before.values()


@pytest.mark.parametrize("record_is_lost", [False, True])
def test_what_was_purged_leaves_the_export(stack, tmp_path, record_is_lost):
    id = stack.add("Geheim", "Geheim eins")
    stack.export(tmp_path)
    stack.append(id, REREAD, e.TextExtracted(), text="Geheim zwei")
    stack.export(tmp_path)
    if record_is_lost:
        part(tmp_path, id, "record").write_text("{")
    stack.purge(id)
    assert stack.export(tmp_path).faults == []
    assert [path for path in files(tmp_path) if "/" in path] == [record_path(id)]
    assert not any(b"Geheim" in content for content in files(tmp_path).values())


@pytest.mark.parametrize("kind", ["original", "text", "preview", "record"])
def test_a_damaged_or_missing_copy_is_written_again(stack, tmp_path, kind):
    damaged, missing = stack.add(), stack.add()
    stack.export(tmp_path)
    before, path = files(tmp_path), part(tmp_path, damaged, kind)
    path.write_bytes(path.read_bytes().replace(b"Text", b"Taxt").replace(b"picture", b"pixture"))
    part(tmp_path, missing, kind).unlink()
    report = stack.export(tmp_path)
    assert (report.faults, report.counts["unchanged"]) == ([], 0)
    assert files(tmp_path) == before


def test_files_that_are_not_its_own_stay(stack, tmp_path):
    id, purged = stack.add("Alt"), stack.add()
    stack.export(tmp_path)
    beside = part(tmp_path, purged, "record").parent
    theirs = [tmp_path / f"originals/2024/2024-03-05 Neu ({id[:8]}).txt", beside / "text-mine.txt", tmp_path / "a"]
    for path in theirs:
        path.write_text("mine")
    record = part(tmp_path, id, "record")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"moved_from": "a"}))
    stack.correct(id, title="Neu"), stack.purge(purged)
    assert stack.export(tmp_path).faults == []
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert part(tmp_path, id, "original").read_bytes() == stack.original(id).read_bytes()


def test_a_folder_with_a_readme_of_its_own_is_refused(stack, tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    with pytest.raises(Problem, match="Choose another folder"):
        stack.export(tmp_path)
    assert files(tmp_path) == {"README.txt": b"mine"}


def test_one_missing_file_is_reported_and_the_rest_is_exported(stack, tmp_path):
    lost, damaged, sound = stack.add(), stack.add(), stack.add()
    stack.original(lost).unlink()
    stack.original(damaged).write_text("other")
    result = stack.api.cli("export", tmp_path)
    assert result.returncode == 1
    assert lost[:8] in result.stdout and damaged[:8] in result.stdout
    assert [part(tmp_path, id, "original").exists() for id in (lost, damaged, sound)] == [False, False, True]
    assert part(tmp_path, lost, "text").exists()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM events WHERE document_id = %(id)s",
        "DELETE FROM events WHERE document_id = %(id)s AND seq > 1",
        "DELETE FROM payloads WHERE document_id = %(id)s",
        "UPDATE events SET event_type = 'DocumentPurged' WHERE document_id = %(id)s AND seq = 5",
    ],
)
def test_a_good_copy_outlives_the_archives_loss_of_its_trail(stack, tmp_path, damage):
    id, _ = stack.add(), stack.add()
    stack.export(tmp_path)
    before = files(tmp_path)
    stack.tamper(damage, id=id)
    assert kinds(stack.export(tmp_path)) == [("trail", id)]
    assert files(tmp_path) == before


def test_a_good_copy_outlives_the_archives_loss_of_its_files(stack, tmp_path):
    id = stack.add()
    stack.export(tmp_path)
    original, text = stack.original(id).read_bytes(), part(tmp_path, id, "text")
    stack.original(id).unlink()
    assert kinds(stack.export(tmp_path)) == [("original", id)]
    stack.append(id, REREAD, e.TextExtracted(), text="neu")
    stack.sql("UPDATE texts SET text = 'damaged'")
    assert kinds(stack.export(tmp_path)) == [("text", id)]
    assert (part(tmp_path, id, "original").read_bytes(), text.read_text()) == (original, "Text von Brief")


def test_an_original_is_saved_although_its_trail_is_broken(stack, tmp_path):
    id = stack.add()
    stack.tamper("DELETE FROM payloads WHERE seq = 2")
    assert kinds(stack.export(tmp_path)) == [("trail", id)]
    assert part(tmp_path, id, "original").read_bytes() == stack.original(id).read_bytes()


@pytest.mark.parametrize("documents", [0, 1])
def test_an_empty_or_another_archive_changes_nothing(stack, tmp_path, documents):
    stack.add()
    stack.export(tmp_path)
    before = stamps(tmp_path)
    stack.empty()
    for _ in range(documents):
        stack.add()
    with pytest.raises(Problem, match="another archive's export"):
        stack.export(tmp_path)
    assert stamps(tmp_path) == before


def test_two_runs_do_not_share_a_folder(stack, tmp_path):
    with ExportFolder(tmp_path).locked(), pytest.raises(Problem, match="Another export"):
        stack.export(tmp_path)


def test_a_document_that_moves_on_while_it_is_copied_is_copied_as_it_then_is(stack, tmp_path):
    reread, purged = stack.add(), stack.add()
    stale, folder = list(trails(stack.client)), ExportFolder(tmp_path)
    stack.append(reread, REREAD, e.TextExtracted(), text="neu")
    stack.purge(purged)
    with folder.writing():
        assert [Copier(stack.client, folder).copy(trail).faults for trail in stale] == [[], []]
    assert part(tmp_path, reread, "text").read_text() == "neu"


def test_a_purge_during_the_export_is_caught_up(stack, tmp_path, monkeypatch):
    id = stack.add()
    copy = Copier.copy
    monkeypatch.setattr(Copier, "copy", lambda *arguments: (copy(*arguments), stack.purge(id))[0])
    assert stack.export(tmp_path).faults == []
    assert not list(tmp_path.glob("originals/*"))


def test_an_interruption_at_any_step_loses_nothing_and_the_next_run_finishes(stack, tmp_path, monkeypatch):
    moved, purged = stack.add("Alt"), stack.add("Geheim")
    stack.export(tmp_path / "earlier")
    stack.append(moved, REREAD, e.TextExtracted(), text="neu")
    stack.correct(moved, title="Neu"), stack.purge(purged), stack.add()
    stack.export(tmp_path / "whole")
    move = ExportFolder.move

    def run(root, moves):
        def counted(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            move(*arguments)

        left = iter(range(moves))
        with monkeypatch.context() as patch:
            patch.setattr(ExportFolder, "move", counted)
            stack.export(root)

    for moves in range(11):
        root = shutil.copytree(tmp_path / "earlier", tmp_path / str(moves))
        with pytest.raises(KeyboardInterrupt):
            run(root, moves)
        record = ExportFolder(root).record(moved)
        assert ExportFolder(root).original(moved, record) and (root / record["text"]).exists()
        assert stack.export(root).faults == []
        assert files(root) == files(tmp_path / "whole")

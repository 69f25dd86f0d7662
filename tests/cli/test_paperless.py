import json
import shutil
import signal
import subprocess
import time
import unicodedata
import uuid
from datetime import timedelta

import pytest
from click.testing import CliRunner

from ablage.v1.status_service_pb2 import GetStatusRequest, ReportImportRequest
from ablage_cli.main import app
from ablage_cli.problems import Problem
from ablage_events.api import status
from tests import harness, paper, post
from tests.harness import eventually
from tests.ingest.sourcing import check, holding
from tests.llm_server import MODEL, LlmServer
from tests.paperless import Export

GIF = post.picture(8, 8, "GIF")


@pytest.fixture(scope="module")
def api(tmp_path_factory, postgres):
    folder, database_url = tmp_path_factory.mktemp("import"), postgres.new_database()
    with LlmServer() as llm, harness.up(folder, database_url=database_url, llm_url=llm.url, llm_model=MODEL) as api:
        api.llm = llm
        api.writer = api.post("/v1/tokens", json={"name": "mover", "scope": "write"}).json()["secret"]
        yield api


@pytest.fixture
def command(api):
    def command(path, *options):
        env = {"ABLAGE_URL": api.url, "ABLAGE_TOKEN": api.writer}
        return CliRunner().invoke(app, ["import", "paperless", str(path), *options], env=env, catch_exceptions=False)

    return command


@pytest.fixture
def move(command, api, tmp_path):
    """Imports an export, or one that is written already. Gives the summary, with our documents under their keys."""

    def move(export, *options, **form):
        path = export.write(tmp_path / "export", **form) if isinstance(export, Export) else export
        result = command(path, "--json", *options)
        summary = json.loads(result.stdout)
        assert result.exit_code == bool(summary["failed"])
        for outcome in summary["documents"]:
            summary[outcome["number"]] = outcome | (api.document(outcome["id"]) if outcome["id"] else {})
        return summary

    return move


@pytest.mark.parametrize(("version", "form"), [(2, {}), (3, {"split": True}), (2, {"split": True, "zipped": True})])
def test_a_document_keeps_its_original_and_its_values_as_a_persons_own(move, api, version, form):
    export, original = Export(version), post.letter()
    labels = {
        "tags": [export.add("tag", name="Haus"), export.add("tag", name="Steuer")],
        "correspondent": export.add("correspondent", name="Müller & Söhne"),
        "document_type": export.add("documenttype", name="Rechnung"),
    }
    key = export.document(original, title="Beitrag 2024", archive_serial_number=17, **labels)
    user = export.add("auth.user", username="erika")
    export.add("note", document=key, note="Bezahlt.", user=user, created="2024-03-20T11:00:00Z")
    document = move(export, "--timezone", "Europe/Berlin", **form)[key]
    values = {
        "title": "Beitrag 2024",
        "doc_date": "2024-03-15",
        "tags": ["Haus", "Steuer"],
        "correspondent": "Müller & Söhne",
        "document_type": "Rechnung",
        "note": "Bezahlt. (erika, 2024-03-20)",
        "custom_values": {"Archive serial number": "17"},
    }
    assert {name: (document[name], document["origins"][name]) for name in values} == {
        name: (value, "person") for name, value in values.items()
    }
    assert api.get(f"/v1/documents/{document['id']}/original").content == original
    (received,) = api.payloads(document["id"], "DocumentReceived")
    assert (received["source"]["kind"], received["source"]["reference"], received["bulk"]) == ("paperless", "1", True)


def test_exported_text_costs_no_ocr_and_no_document_goes_to_the_llm(move, api):
    export = Export(version=2)
    known = export.document(paper.scan_pdf("eins", "zwei"), content="Die Quastenflosser sind mit der Post gekommen.")
    unread = export.document(paper.scan_pdf("Rechnung vom Zahnarzt"), content=" ")
    summary = move(export)
    known, unread = (api.settled(summary[key]["id"]) for key in (known, unread))
    assert (known["status"], known["language"], known["page_count"], unread["status"]) == ("filed", "de", 2, "filed")
    assert "OCRCompleted" not in api.event_types(known["id"]) and "Zahnarzt" in api.text(unread["id"])
    assert not [request for request in api.llm.requests if "Quasten" in str(request) or "Zahnarzt" in str(request)]
    assert known["enrichment_skipped"] and unread["enrichment_skipped"] and summary["without_text"] == 1
    (hit,) = api.get("/v1/documents", params={"q": "Quastenflosser"}).json()["documents"]
    assert hit["snippet"]["page"] == 0


def test_custom_values_of_every_type_read_as_they_did(move):
    export = Export()
    key, other = export.document(), export.document(title="Vertrag")
    export.custom(key, "Betrag", value_monetary_amount="-12.50", value_monetary="EUR-12.50")
    export.custom(key, "Status", {"select_options": [{"id": "x1", "label": "offen"}]}, value_select="x1")
    export.custom(key, "Alt", {"select_options": ["a", "b"]}, value_select=0)
    export.custom(key, "Bezahlt", value_bool=False)
    export.custom(key, "Anzahl", value_int=0)
    export.custom(key, "Siehe", value_document_ids=[other])
    export.custom(key, "Leer")
    assert move(export)[key]["custom_values"] == {
        "Betrag": "-12.50 EUR",
        "Status": "offen",
        "Alt": "a",
        "Bezahlt": "no",
        "Anzahl": "0",
        "Siehe": "Vertrag (paperless-ngx document 2)",
    }


def test_a_date_that_was_a_time_becomes_the_local_day_or_asks_for_the_zone(move, monkeypatch):
    export = Export(version=2)
    key = export.document(created="2024-03-14T23:00:00Z")
    with monkeypatch.context() as machine, pytest.raises(Problem, match="--timezone"):
        machine.setenv("TZ", "UTC")
        time.tzset()
        move(export)
    time.tzset()
    assert move(export, "--timezone", "Europe/Berlin")[key]["doc_date"] == "2024-03-15"


def test_a_trashed_document_stays_trashed_with_its_notes(move):
    export = Export()
    key = export.document(deleted_at="2024-05-01T10:00:00Z")
    export.add("note", document=key, note="Weg damit", deleted_at="2024-05-01T10:00:00Z")
    document = move(export)[key]
    assert (document["status"], document["note"]) == ("trashed", "Weg damit")


def test_copies_of_one_file_become_one_document_that_is_in_use(move):
    export, original = Export(), post.letter()
    export.document(original, title="Weg", deleted_at="2024-05-01T10:00:00Z", tags=[export.add("tag", name="Müll")])
    key = export.document(original, title="Erstes", tags=[export.add("tag", name="A")])
    export.document(original, title="Zweites", tags=[export.add("tag", name="B")])
    summary = move(export)
    assert (summary["new"], summary["merged"], summary[key]["title"], summary[key]["tags"]) == (
        1,
        2,
        "Erstes",
        ["A", "B"],
    )
    assert (
        summary[key]["status"] != "trashed"
        and "Zweites" in summary[key]["note"]
        and "Weg" in str(summary[key]["remarks"])
    )


def test_each_version_is_a_document_with_the_values_of_the_first(move):
    export = Export()
    root = export.document(title="Vertrag", tags=[export.add("tag", name="Haus")])
    newer = export.document(title="Vertrag", root_document=root, version_index=1, version_label="neu")
    summary = move(export)
    assert [(summary[key]["tags"], *summary[key]["custom_values"].values()) for key in (root, newer)] == [
        (["Haus"], "1 of 2"),
        (["Haus"], "2 of 2 (neu)"),
    ]


def test_values_past_our_limits_are_cut_and_named(move):
    export = Export()
    key = export.document(tags=[export.add("tag", name=f"t{number}") for number in range(201)], content="a\0b")
    export.add("note", document=key, note="x" * 100_001)
    document = move(export)[key]
    assert (len(document["tags"]), len(document["note"])) == (200, 100_000)
    assert "the note after 100,000 characters, the tag 't200'" in document["remarks"][0]


def test_a_file_that_is_here_already_gets_its_values_but_keeps_a_persons(move, api):
    export, original = Export(), post.letter()
    id = api.upload(original)
    api.patch(f"/v1/documents/{id}", json={"title": "Meins", "tags": ["hier"]}).raise_for_status()
    key = export.document(original, title="Deins", tags=[export.add("tag", name="dort")])
    document = move(export)[key]
    assert (document["title"], document["tags"], document["doc_date"]) == ("Meins", ["hier", "dort"], "2024-03-15")
    assert "title 'Deins'" in document["remarks"][1]
    api.patch(f"/v1/documents/{id}", json={"tags": ["hier"]}).raise_for_status()
    assert move(export)[key]["tags"] == ["hier"]
    assert api.event_types(id).count("DocumentCorrected") == 3


def test_a_second_run_leaves_later_corrections_alone(move, api):
    export = Export()
    key = export.document(tags=[export.add("tag", name="dort")])
    api.patch(f"/v1/documents/{move(export)[key]['id']}", json={"tags": []}).raise_for_status()
    again = move(export)
    assert (again["present"], again["new"], again[key]["tags"]) == (1, 0, [])


def test_the_pdf_stands_in_for_a_type_that_we_refuse(move, api):
    export, archived = Export(), post.letter()
    key = export.document(GIF, archived, mime_type="image/gif", original_filename="bild.gif")
    summary = move(export)
    assert holding(api, archived)["filename"] == "bild.gif.pdf"
    assert "image/gif" in summary[key]["remarks"][0] and summary["originals_left"] == 1


def test_an_imported_message_is_not_unpacked_again(move, api):
    export, letter = Export(), post.letter()
    key = export.document(bytes(post.message(files={"a.pdf": letter})))
    assert move(export)[key]["mime_type"] == "message/rfc822" and not holding(api, letter)


def test_bad_files_fail_by_name_and_the_rest_comes_in(move, api, tmp_path):
    export, outside = Export(), [post.letter() for _ in range(3)]
    damaged, unknown, good = export.document(checksum="0" * 64), export.document(GIF), export.document()
    names = ("../outside.pdf", str(tmp_path / "absolute.pdf"), "link.pdf")
    leaving = [export.document(content, name=name) for content, name in zip(outside, names, strict=True)]
    folder = export.write(tmp_path / "export")
    (folder / "link.pdf").symlink_to((folder / "link.pdf").rename(tmp_path / "target.pdf"))
    summary = move(folder)
    assert "checksum" in summary[damaged]["error"] and "no PDF" in summary[unknown]["error"]
    assert all("missing" in summary[key]["error"] for key in leaving) and not any(
        holding(api, each) for each in outside
    )
    assert (summary["failed"], summary[good]["result"]) == (5, "new")
    report = check(api, "import")
    assert (
        report["finished"]
        and "1 of 6 documents are in, 5 failed" in report["detail"]
        and "link.pdf" in report["last_error"]
    )


def test_a_dry_run_checks_and_tells_but_sends_nothing(command, api, tmp_path):
    export, original = Export(), post.letter()
    export.document(original)
    export.document(checksum="0" * 64, title="[bold]\x1b[2J")
    export.add("workflow", name="Posteingang")
    export.add("documents.novelty")
    result = command(export.write(tmp_path), "--dry-run")
    assert result.exit_code == 1 and not holding(api, original) and "\x1b" not in result.stdout
    for words in ("1 can be imported", "[bold]", "checksum", "1  workflows", "records of documents.novelty"):
        assert words in result.stdout


def test_an_export_that_went_through_a_mac_is_read(move, tmp_path):
    export = Export()
    export.document()
    export.files = {unicodedata.normalize("NFD", name): content for name, content in export.files.items()}
    export.files["json/._1-manifest.json"] = b"\0\5\x16\7"
    export.write(tmp_path / "outer/export", split=True)
    assert move(shutil.make_archive(str(tmp_path / "mac"), "zip", tmp_path / "outer"))["new"] == 1


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [(None, "no manifest.json"), (b'[{"model": "a', "cut short"), (b"[1]", "not a manifest"), (b"{}", "no documents")],
)
def test_what_is_no_export_is_refused_with_the_cause(command, tmp_path, manifest, cause):
    if manifest:
        (tmp_path / "manifest.json").write_bytes(manifest)
    with pytest.raises(Problem, match=cause):
        command(tmp_path)


def test_an_interrupted_import_goes_on_without_duplicates(move, api, tmp_path):
    export, tag = Export(), str(uuid.uuid4())
    tags = [export.add("tag", name=tag)]
    for number in range(120):
        export.document(f"{tag} {number}".encode(), tags=tags, deleted_at="2024-05-01T10:00:00Z")
    arguments = [*harness.ABLAGE, "import", "paperless", export.write(tmp_path / "export")]
    env = harness.environment(url=api.url, token=api.token)
    with subprocess.Popen(arguments, env=env, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: api.search(tag=tag, status="trashed"))
        process.send_signal(signal.SIGINT)
        assert "Run the same command again" in process.stderr.read()
    assert "was stopped" in api.cli("status").stdout
    summary = move(tmp_path / "export")
    assert summary["present"] and summary["new"] and summary["present"] + summary["new"] == 120
    assert api.get("/v1/documents", params={"tag": tag, "status": "trashed"}).json()["total_size"] == 120


def test_an_import_that_was_killed_shows_as_broken_off(store, monkeypatch):
    service = status.StatusService(store)
    service.ReportImport(ReportImportRequest(detail="3 of 9."), None)
    assert not service.GetStatus(GetStatusRequest(), None).checks[0].finished
    monkeypatch.setattr(status, "SILENT_AFTER", timedelta())
    (report,) = service.GetStatus(GetStatusRequest(), None).checks
    assert report.ok and report.finished and "broke off" in report.detail

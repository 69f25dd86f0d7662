"""Data as format 1 stored it must keep opening. If these fail, change the code and not the fixture."""

import json
import shutil
from pathlib import Path

import psycopg

from tests import stack as stacks

FROZEN = Path(__file__).parent.parent / "fixtures" / "format-1"
EXPORT = FROZEN / "export"
EVENT_TYPES = {
    *("DocumentReceived", "TextExtracted", "OCRCompleted", "DocumentEnriched", "EnrichmentSkipped", "DocumentIndexed"),
    *("DocumentFiled", "ProcessingFailed", "RetryRequested", "DocumentCorrected", "DocumentTrashed"),
    *("DocumentRestored", "DocumentPurged"),
}


def assert_whole(stack):
    api, seen = stack.api, set()
    assert stack.verify(json.loads((EXPORT / "ablage-export.json").read_text())["checkpoint"]).faults == []
    for path in EXPORT.glob("records/*/*/record.json"):
        record, id = json.loads(path.read_bytes()), path.parent.name
        assert api.document(id).items() >= record["document"].items()
        assert [event["hash"] for event in api.events(id)] == [event["hash"] for event in record["events"]]
        for part in record.keys() & {"original", "text", "preview"}:
            assert api.get(f"/v1/documents/{id}/{part}").content == (EXPORT / record[part]).read_bytes()
        seen.update(api.event_types(id))
    assert seen == EVENT_TYPES
    assert len(api.search("Stadtwerke Rechnung")) == len(stack.sql("SELECT FROM jobs")) == 1


def test_the_frozen_export_restores_whole(stack):
    assert stack.restore(EXPORT).faults == []
    assert_whole(stack)


def test_the_frozen_export_can_be_brought_up_to_date(stack, tmp_path):
    stack.restore(EXPORT)
    report = stack.export(shutil.copytree(EXPORT, tmp_path / "export"))
    assert (report.faults, report.counts["mended"]) == ([], 0)


def test_the_frozen_database_opens_whole(database_url, tmp_path):
    shutil.copytree(FROZEN / "files", tmp_path, dirs_exist_ok=True)
    with psycopg.connect(database_url) as connection:
        connection.execute((FROZEN / "database.sql").read_bytes())
    with stacks.running(database_url, storage_url=tmp_path) as stack:
        # A later version may cut text into words differently, which a rebuild catches up.
        assert {fault.kind for fault in stack.verify().faults} <= {"search"}
        assert stack.rebuild().faults == []
        assert_whole(stack)

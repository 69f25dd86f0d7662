"""Writes tests/fixtures/format-N: an export, and a database with its files, that hold every type of event.

Run it once for a new format: .venv/bin/python -m scripts.freeze_format
A released format is never frozen again, because its fixture stands for the data that users have.
"""

import re
import shutil
from pathlib import Path

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details, Invoice
from ablage_cli.upkeep.folder import FORMAT
from ablage_common import context
from tests import harness, paper, stack

TARGET = Path(__file__).parent.parent / "tests" / "fixtures" / f"format-{FORMAT}"
TEXT = "Stadtwerke Köln\nStromrechnung über 84,50 €\fZweite Seite"


def fill(archive):
    api = archive.api
    id = api.upload(paper.text_pdf("Stromrechnung"), "Rechnung März.pdf")
    document, preview = api.document(id), paper.saved(paper.page_image("Stromrechnung", dpi=20), "JPEG")
    archive.plant(archive.preview(id), preview)
    pages = [e.PageReading(page=1, method="text"), e.PageReading(page=2, method="pending", reason="It is a picture.")]
    invoice = Invoice(number="RE-7", date="2024-03-05", seller="Stadtwerke Köln", total="84.50", currency="EUR")
    failed = e.ProcessingFailed(stage="ocr", retryable=True, attempt=1, error="The disk is full.")
    failed.retry_at.FromJsonString("2024-03-06T12:00:00.5Z")
    read = [e.PageReading(page=2, method="ocr", confidence=93)]
    archive.append(id, e.TextExtracted(needs_ocr=True, page_count=2, pages=pages, invoice=invoice), failed, text="\f")
    archive.append(
        id,
        e.OCRCompleted(engine="ocrmypdf", page_count=2, pages=read, details=Details(title="Rechnung", language="de")),
        e.EnrichmentSkipped(reason="There is no LLM."),
        e.DocumentIndexed(has_preview=True, preview_sha256=stack.sha256(preview)),
        e.DocumentFiled(path=document["path"], sha256=document["sha256"]),
        text=TEXT,
    )
    api.post(f"/v1/documents/{id}/reprocess").raise_for_status()
    archive.append(id, e.DocumentEnriched(title="Stromrechnung", tags=["Strom"], model="m", prompt_version="1"))
    archive.correct(id, note='Zeile 1\n"Zeile 2" 😀', custom_values={"Zähler": "42"}, keep_until="2034-12-31")
    api.delete(f"/v1/documents/{id}").raise_for_status()
    api.post(f"/v1/documents/{id}/restore").raise_for_status()

    api.delete(f"/v1/documents/{api.upload(b'Alt', 'alt.txt')}").raise_for_status()
    archive.purge(api.upload(b"Geheim", "geheim.txt"))
    api.upload(b"Noch nicht gelesen", "neu.txt")
    # The fixture must also open on a machine whose clock is behind this one's.
    archive.sql("UPDATE jobs SET due_at = '2024-03-06'")
    archive.sql("INSERT INTO source_marks VALUES (sha256('a message'))")


def main():
    with harness.postgres() as server, stack.running(url := server.new_database()) as archive:
        with context.within(context.Context(actor="system:pipeline")):
            fill(archive)
        shutil.rmtree(TARGET, ignore_errors=True)
        if faults := archive.export(TARGET / "export").faults + archive.verify().faults:
            raise SystemExit("\n".join(map(str, faults)))
        shutil.copytree(archive.files, TARGET / "files", ignore=shutil.ignore_patterns("check*"))
        dump = stack.dump(url, "--inserts", "--no-privileges", "--exclude-table-data=checks")
    # Without psql's own commands, comments and settings that only some versions know, any client and server take it.
    dump = re.sub(r"^(\\|--|SET transaction_timeout).*\n", "", dump, flags=re.MULTILINE)
    (TARGET / "database.sql").write_text(re.sub(r"\n{3,}", "\n\n", dump).strip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

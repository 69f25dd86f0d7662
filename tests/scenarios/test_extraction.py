"""Feature: Textextraktion und OCR."""

import hashlib

import pytest

from tests import harness, paper


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """An archive of its own, so that every file which it leaves anywhere is one of these tests'."""
    temp_dir = tmp_path_factory.mktemp("temp")
    with harness.up(tmp_path_factory.mktemp("archive"), temp_dir=temp_dir, TMPDIR=temp_dir) as api:
        api.temp_dir = temp_dir
        yield api


def files_that_start_with(signature, *folders):
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            with path.open("rb") as file:
                found += [path] * (file.read(len(signature)) == signature)
        except OSError:
            continue
    return found


def original(archive, document):
    return archive.get(f"/v1/documents/{document['id']}/original").content


def test_a_born_digital_pdf_needs_no_ocr(archive):
    """Born-digital-PDF braucht kein OCR"""
    document = archive.file(paper.text_pdf("Mietvertrag für die Wohnung"))

    [extracted] = archive.payloads(document["id"], "TextExtracted")
    assert (extracted["needs_ocr"], extracted["engine"]) == (False, "pdftotext")
    assert archive.text(document["id"]) == "Mietvertrag für die Wohnung"
    assert document["status"] == "filed"
    assert "OCRCompleted" not in archive.event_types(document["id"])


def test_a_scanned_pdf_is_read_by_ocrmypdf_and_no_pdf_is_made(archive):
    """Gescanntes PDF wird per OCR erschlossen"""
    before = files_that_start_with(b"%PDF", archive.folder.path, archive.temp_dir)
    scan = paper.scan_pdf("Bescheid über die Grundsteuer", "Belehrung über den Einspruch")
    document = archive.file(scan)

    assert [completed["engine"] for completed in archive.payloads(document["id"], "OCRCompleted")] == ["ocrmypdf"]
    assert archive.text(document["id"]) == "Bescheid über die Grundsteuer\fBelehrung über den Einspruch"
    after = files_that_start_with(b"%PDF", archive.folder.path, archive.temp_dir)
    assert [path.read_bytes() for path in after if path not in before] == [scan]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "HEIF"])
def test_a_picture_is_always_read_by_tesseract(archive, format):
    """Bilddateien werden immer per OCR erschlossen"""
    document = archive.file(paper.image_file("Quittung der Apotheke", format), "foto")

    assert archive.payloads(document["id"], "TextExtracted")[0]["needs_ocr"] is True
    assert archive.payloads(document["id"], "OCRCompleted")[0]["engine"] == "tesseract"
    assert archive.text(document["id"]) == "Quittung der Apotheke"


def test_heic_is_converted_only_for_the_time_of_the_ocr(archive):
    """HEIC wird nur temporär konvertiert"""
    # Enough text that the PNG is there for many looks.
    photo = paper.image_file("Die Garantie für die Waschmaschine gilt zwei Jahre lang.\n" * 40, "HEIF")
    id = archive.upload(photo, "IMG_0001.HEIC")

    harness.eventually(lambda: files_that_start_with(b"\x89PNG", archive.temp_dir), pause=0.005)
    document = archive.settled(id)

    assert "Waschmaschine" in archive.text(id)
    assert files_that_start_with(b"\x89PNG", archive.temp_dir) == []
    assert (document["mime_type"], original(archive, document)) == ("image/heic", photo)


def test_the_original_stays_the_same_to_the_byte(archive):
    """Originaldatei bleibt byte-identisch"""
    # The worker mends and unlocks only its own copy.
    scan = b"junk\n" + paper.encrypted(paper.scan_pdf("Urkunde des Notars"), "")
    document = archive.file(scan)

    [received], [filed] = (archive.payloads(document["id"], kind) for kind in ("DocumentReceived", "DocumentFiled"))
    assert received["sha256"] == filed["sha256"] == hashlib.sha256(scan).hexdigest()
    assert original(archive, document) == scan


@pytest.mark.parametrize(
    ("content", "cause"),
    [(paper.corrupt_pdf(), "corrupt"), (paper.locked_pdf("Kontoauszug", "geheim"), "password-protected")],
    ids=["corrupt", "locked"],
)
def test_a_corrupt_or_locked_pdf_fails_for_good(archive, content, cause):
    """Korrupte oder passwortgeschützte Datei schlägt endgültig fehl"""
    document = archive.file(content)

    [failure] = archive.payloads(document["id"], "ProcessingFailed")
    assert failure["retryable"] is False
    assert (document["status"], document["failed_stage"]) == ("failed", "ocr")
    assert cause in document["error"]
    assert original(archive, document) == content

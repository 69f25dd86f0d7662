"""What reading means for a whole archive."""

import io

import pikepdf

from tests import harness, paper
from tests.pipeline.test_reading_texts import CII, carrying


def test_reprocessing_from_ocr_reads_every_page_and_search_follows(archive):
    with pikepdf.open(io.BytesIO(paper.text_pdf("Kaution Dachboden"))) as pdf:
        # The page shows an a where its text has an o. No rule can tell that this is wrong.
        pdf.pages[0].Resources.Font.F1.ToUnicode = pdf.make_stream(b"1 beginbfchar <61> <006f> endbfchar")
        id = archive.file(paper.saved_pdf(pdf))["id"]
    assert id in archive.search('"Koution Dochboden"')

    archive.post(f"/v1/documents/{id}/reprocess", json={"from_stage": "ocr"}).raise_for_status()
    assert archive.settled(id)["status"] == "filed"
    assert id in archive.search('"Kaution Dachboden"')
    assert id not in archive.search('"Koution Dochboden"')


def test_a_word_split_at_a_line_end_is_found_whole(archive):
    id = archive.file(paper.image_file("Wir erhöhen Ihre Tierhalterhaft-\npflicht im neuen Jahr."), "brief.png")["id"]
    assert id in archive.search('"Ihre Tierhalterhaftpflicht"')


def test_a_known_password_lets_reprocessing_succeed_and_is_told_nowhere(tmp_path):
    passwords = tmp_path / "passwords"
    passwords.touch()
    with harness.up(tmp_path / "archive", pdf_passwords_file=passwords, log_level="debug") as archive:
        id = archive.upload(paper.encrypted(carrying(CII), "Sesam-4711"))
        assert archive.settled(id)["status"] == "failed"

        passwords.write_text("Sesam-4711\n")
        archive.post(f"/v1/documents/{id}/reprocess").raise_for_status()
        assert (archive.settled(id)["status"], archive.text(id)) == ("filed", "Rechnung für das Dach")
        document = archive.document(id)
        assert (document["invoice"]["total"], document["correspondent"]) == ("1190.10", "Müller & Söhne")
        assert "Sesam" not in str(archive.events(id)) + archive.log.read_text()

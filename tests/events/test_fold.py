import pytest

from ablage.v1 import event_pb2 as e
from tests.histories import corrected, folded, received, until_filed

RULES = e.TextExtracted(details={"title": "Rules", "doc_date": "2020-01-01", "correspondent": "Rules"})
LLM = e.DocumentEnriched(title="LLM", doc_date="2021-01-01", correspondent="LLM", tags=["strom", "Haus"])
INVOICE = e.TextExtracted(details=RULES.details, invoice={"date": "2022-01-01", "seller": "Invoice"})


@pytest.mark.parametrize(
    ("history", "field", "value", "origin"),
    [
        ([], "title", "scan_0042", "file"),
        ([RULES], "title", "Rules", "rules"),
        ([RULES, LLM], "doc_date", "2021-01-01", "llm"),
        ([RULES, e.DocumentEnriched(title="LLM")], "doc_date", "2020-01-01", "rules"),
        ([RULES, LLM, e.DocumentEnriched(title="Again")], "doc_date", "2020-01-01", "rules"),
        ([INVOICE, LLM], "correspondent", "Invoice", "invoice"),
        ([corrected(doc_date="2023-01-01"), INVOICE, LLM], "doc_date", "2023-01-01", "person"),
        ([INVOICE, corrected(correspondent=""), LLM], "correspondent", "", "person"),
        ([RULES, corrected(tags=["a", "b"]), corrected(tags=[]), LLM], "tags", [], "person"),
    ],
)
def test_the_strongest_origin_wins(history, field, value, origin):
    document = folded(received(), *history).document
    assert (getattr(document, field), document.origins[field]) == (value, origin)


def test_the_tags_of_the_source_stay_beside_those_of_the_llm():
    assert folded(received(tags=["Strom"]), RULES, LLM).document.tags == ["Strom", "Haus"]


def test_ocr_is_a_stage_only_when_extract_asks_for_it():
    pages = [{"page": 1, "method": "text"}, {"page": 2, "method": "pending"}]
    scan = folded(received(), e.TextExtracted(needs_ocr=True, pages=pages))
    assert (scan.document.next_stage, scan.ocr_pages) == ("ocr", [2])
    assert folded(received(), e.TextExtracted()).document.next_stage == "enrich"


def test_a_page_stays_unread_until_ocr_reads_it():
    unread = e.TextExtracted(needs_ocr=True, pages=[{"page": page, "method": "unread"} for page in (1, 2)])
    assert folded(received(), unread, e.OCRCompleted(pages=[{"page": 2, "method": "ocr"}])).document.unread_pages == [1]


def test_a_filed_document_stays_filed_while_it_is_enriched_again():
    document = folded(*until_filed(), e.RetryRequested(from_stage="enrich", stages=["enrich"])).document
    assert (document.status, document.next_stage) == ("filed", "enrich")


def test_work_rests_in_the_trash_and_resumes_after_it():
    assert folded(received(), e.DocumentTrashed()).document.next_stage == ""
    assert folded(received(), e.DocumentTrashed(), e.DocumentRestored()).document.next_stage == "extract"

"""Feature: Optionale LLM-Anreicherung."""

import uuid
from datetime import datetime

import pytest

from ablage_pipeline.llm import prompt
from tests import harness, paper
from tests.llm_server import ANSWER, LETTER, MODEL, LlmServer, answers, fails, says

KEY = "sk-very-secret-0123"
ATTEMPTS = 4
BACKOFF = 0.05


@pytest.fixture(scope="module")
def server():
    with LlmServer() as server:
        yield server


@pytest.fixture
def llm(server):
    server.start()
    server.script(answers())
    return server


@pytest.fixture(scope="module")
def api(server, tmp_path_factory):
    settings = {"llm_url": server.url, "llm_model": MODEL, "llm_api_key": KEY, "log_level": "debug"}
    with harness.up(tmp_path_factory.mktemp("llm"), max_attempts=ATTEMPTS, backoff_seconds=BACKOFF, **settings) as api:
        yield api


def letter():
    return paper.text_pdf(f"{LETTER}\nVorgang {uuid.uuid4().hex}")


def test_successful_enrichment(api, llm):
    """Erfolgreiche Anreicherung."""
    document = api.file(letter())
    (enriched,) = api.payloads(document["id"], "DocumentEnriched")
    assert enriched.items() >= (ANSWER | {"model": MODEL, "prompt_version": prompt.VERSION}).items()
    assert {name: document[name] for name in ANSWER} == ANSWER


def test_unreachable_llm_is_retried_with_backoff(api, llm):
    """LLM nicht erreichbar führt zu Wiederholung mit Backoff."""
    llm.stop()
    failures = [e for e in api.events(api.file(letter())["id"]) if e["event_type"] == "ProcessingFailed"]
    assert [(e["payload"]["stage"], e["payload"]["retryable"]) for e in failures] == [("enrich", True)] * ATTEMPTS
    for doublings, event in enumerate(failures[:-1]):
        wait = datetime.fromisoformat(event["payload"]["retry_at"]) - datetime.fromisoformat(event["created_at"])
        assert 1 <= wait.total_seconds() / (BACKOFF * 2**doublings) < 2


def test_the_pipeline_goes_on_after_the_last_attempt(api, llm):
    """Nach erschöpften Versuchen läuft die Pipeline weiter."""
    llm.script(fails(503))
    document = api.file(letter(), "scan_0042.pdf")
    assert api.event_types(document["id"])[-3:] == ["EnrichmentSkipped", "DocumentIndexed", "DocumentFiled"]
    assert len(llm.requests) == ATTEMPTS
    assert document["id"] in api.search("Nachzahlung")
    assert (document["status"], document["title"]) == ("filed", "Jahresabrechnung Strom")


def test_an_unusable_answer_is_retryable(api, llm):
    """Unbrauchbare LLM-Antwort ist wiederholbar."""
    llm.script(says("Das ist eine Stromrechnung."), answers())
    document = api.file(letter())
    (failure,) = api.payloads(document["id"], "ProcessingFailed")
    assert (failure["retryable"], "not valid JSON" in failure["error"]) == (True, True)
    assert document["title"] == ANSWER["title"]


def test_a_skipped_enrichment_can_be_caught_up(api, llm):
    """Übersprungene Anreicherung ist nachholbar."""
    llm.stop()
    before = api.file(letter())
    assert before["enrichment_skipped"]
    llm.start()
    assert api.post(f"/v1/documents/{before['id']}/reprocess", json={"from_stage": "enrich"}).status_code == 202
    after = api.settled(before["id"])
    assert api.event_types(after["id"])[before["version"] :] == ["RetryRequested", "DocumentEnriched"]
    assert (after["status"], after["title"], after["enrichment_skipped"]) == ("filed", ANSWER["title"], "")


def test_the_built_in_value_stands_where_the_answer_is_dropped(api, llm):
    llm.script(answers(doc_date="2021-01-01", correspondent="Erfundene AG"))
    document = api.file(letter())
    assert (document["doc_date"], document["correspondent"]) == ("2024-03-12", "Stadtwerke Lindau GmbH")
    assert [document["origins"][name] for name in ("title", "doc_date", "correspondent")] == ["llm", "rules", "rules"]


def test_a_wrong_key_is_named_in_the_event_and_by_the_doctor_but_never_shown(api, llm):
    llm.script(fails(401, f"Incorrect API key provided: {KEY}"))
    document = api.file(letter())
    assert (document["status"], len(llm.requests)) == ("filed", 1)
    assert "ABLAGE_LLM_API_KEY" in document["enrichment_skipped"]
    doctor = api.cli("doctor")
    assert doctor.returncode and "ABLAGE_LLM_API_KEY" in doctor.stdout
    assert KEY not in f"{api.events(document['id'])} {doctor.stdout} {api.log.read_text()}"


def test_a_server_that_hangs_holds_up_neither_ocr_nor_search(api, llm):
    llm.script(llm.hangs, answers())
    first = api.upload(letter())
    harness.eventually(lambda: llm.requests)
    scan = api.upload(paper.scan_pdf("Die Brandschutztür im Keller wird am Montag geprüft."))
    harness.eventually(lambda: scan in api.search("Keller"))
    assert len(llm.requests) == 1
    llm.stop()
    assert [api.settled(id)["status"] for id in (first, scan)] == ["filed", "filed"]

"""What an LLM means for a whole archive: catching up, and how many requests it gets at a time."""

import threading
import uuid

import pytest

from tests import harness, paper
from tests.harness import eventually
from tests.llm_server import ANSWER, LETTER, LlmServer, answers


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def running(database_url):
    """Every stage has its worker, except enrich."""
    with harness.services(database_url) as services:
        services.work("extract,ocr,index,file")
        yield services


def letter():
    return f"{LETTER}\nVorgang {uuid.uuid4().hex}".encode()


def stop(worker):
    worker.terminate()
    worker.wait()


def catch_up(api, kind):
    return api.cli("reprocess", kind, check=True).stdout.strip()


def models(api, id):
    api.settled(id)
    return [enriched["model"] for enriched in api.payloads(id, "DocumentEnriched")]


def test_skipped_enrichments_are_caught_up_and_corrections_stay(running, llm):
    api, without_llm = running.api, running.work("enrich")
    plain, corrected = (api.file(letter())["id"] for _ in range(2))
    api.patch(f"/v1/documents/{corrected}", json={"title": "Mein Titel"}).raise_for_status()
    stop(without_llm)

    running.work("enrich", llm_url=llm.url)
    assert catch_up(api, "--skipped") == "Documents queued: 2"
    documents = [api.settled(id) for id in (plain, corrected)]
    assert [document["title"] for document in documents] == [ANSWER["title"], "Mein Titel"]
    assert [document["summary"] for document in documents] == [ANSWER["summary"]] * 2
    assert catch_up(api, "--skipped") == "Documents queued: 0"


def test_only_what_another_model_or_prompt_described_is_outdated(running, llm):
    api, with_old_model = running.api, running.work("enrich", llm_url=llm.url, llm_model="old")
    old = api.file(letter())["id"]
    stop(with_old_model)
    running.work("enrich", llm_url=llm.url, llm_model="new")
    new = api.file(letter())["id"]
    eventually(lambda: any(each["facts"].get("model") == "new" for each in api.get("/v1/status").json()["checks"]))

    assert catch_up(api, "--outdated") == "Documents queued: 1"
    assert (models(api, old), models(api, new)) == (["old", "new"], ["new"])
    assert api.post("/v1/reprocess", json={"unless_prompt_version": "another"}).json() == {"queued": 2}


def test_every_failed_document_is_tried_again_and_no_other(running):
    running.work("enrich")
    api = running.api
    failed, filed = (api.file(content)["id"] for content in (paper.corrupt_pdf(), letter()))
    assert catch_up(api, "--failed") == "Documents queued: 1"
    assert ["RetryRequested" in api.event_types(id) for id in (failed, filed)] == [True, False]


def test_the_server_gets_as_many_requests_at_a_time_as_is_set(running, llm):
    api, released = running.api, threading.Event()
    llm.script(lambda _: released.wait(120) and answers())
    ids = [api.upload(letter()) for _ in range(5)]
    running.work("enrich", llm_url=llm.url, llm_concurrency=3)
    eventually(lambda: len(llm.requests) >= 3 and all(api.document(id)["next_stage"] == "enrich" for id in ids))
    assert len(llm.requests) == 3
    released.set()
    assert [api.settled(id)["title"] for id in ids] == [ANSWER["title"]] * 5

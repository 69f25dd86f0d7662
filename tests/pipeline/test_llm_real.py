"""Protocol and validation against a real llama-server. Nothing here depends on the model's taste."""

import contextlib
import os
import random
import socket
import subprocess
import time

import httpx
import pytest

from ablage_pipeline.llm import prompt
from ablage_pipeline.llm.answer import MAX_TAGS
from ablage_pipeline.llm.dialect import Dialect
from ablage_pipeline.work import GiveUp, TryAgain
from tests.llm_server import LETTER, MODEL
from tests.pipeline.enriching import OneText, run, stage_for

pytestmark = [pytest.mark.llm, pytest.mark.timeout(900)]

KEY = "sk-for-the-real-server"
CONTEXT = 4096


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], "--host", "127.0.0.1"]
    options = ["--port", str(port), "--api-key", KEY, "--ctx-size", str(CONTEXT), "--parallel", "1", "--seed", "1"]
    log = tmp_path_factory.mktemp("llama") / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command + options, stdout=output, stderr=output) as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {KEY}"}, trust_env=False, timeout=60
        ) as http,
    ):
        try:
            while not is_up(http):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield http
        finally:
            server.kill()


def is_up(http):
    with contextlib.suppress(httpx.TransportError):
        return http.get("/health").is_success


def real_stage(llama, **settings):
    return stage_for(str(llama.base_url.join("/v1")), **{"llm_api_key": KEY, "llm_timeout_seconds": 800} | settings)


def described(stage, text):
    """With the attempts that the queue would give it."""
    for attempt in range(1, 5):
        with contextlib.suppress(TryAgain):
            return run(stage, OneText(text), attempt=attempt)
    return run(stage, OneText(text), attempt=5)


def test_a_letter_is_described_with_nothing_that_it_does_not_say(llama):
    stage = real_stage(llama)
    event = described(stage, LETTER)
    print(event)
    assert (bool(event.title), event.model, event.prompt_version) == (True, MODEL, prompt.VERSION)
    assert event.doc_date in ("", "2024-03-12", "2024-04-02")
    assert event.language in ("", "de")
    assert event.correspondent.split(" GmbH")[0].lower() in " ".join(LETTER.lower().split())
    assert len(set(event.tags)) == len(event.tags) <= MAX_TAGS
    assert stage._client._dialect == Dialect(), "The server refused an option."


def test_a_note_without_a_date_gets_none(llama):
    event = described(real_stage(llama), "Please water the plants on the balcony and feed the cat while we are away.")
    print(event)
    assert (bool(event.title), event.doc_date) == (True, "")


@pytest.mark.parametrize(
    "text",
    [
        LETTER,
        "Grundstücksverkehrsgenehmigung Rechtsschutzversicherungsbeiträge Zahlungsverzugszinsen ",
        " ".join(f"{random.Random(n).uniform(0, 9999):.2f}" for n in range(99)),
        "Уважаемый клиент, ваш счёт готов. 請求書をお送りします。🙂",
    ],
    ids=["letter", "compounds", "figures", "scripts"],
)
def test_the_longest_prompt_leaves_room_for_the_answer(llama, text):
    room = CONTEXT - Dialect().answer_tokens(CONTEXT)
    request = prompt.request_for(text * 999, [f"Stichwort {n}" for n in range(999)], "de", room)
    whole = llama.post("/apply-template", json=Dialect().body(MODEL, request, CONTEXT, 1)).json()["prompt"]
    count = len(llama.post("/tokenize", json={"content": whole}).json()["tokens"])
    print(count, "of", room)
    assert room / 2 < count <= room


def test_a_prompt_beyond_the_servers_context_is_shortened(llama):
    assert described(real_stage(llama, llm_context_tokens=7000), LETTER + "Zählerstand 1234567890 " * 999).title


def test_a_cut_off_answer_is_retryable(llama, monkeypatch):
    monkeypatch.setattr(Dialect, "answer_tokens", lambda *_: 5)
    with pytest.raises(TryAgain, match="cut off"):
        run(real_stage(llama))


def test_a_slow_answer_times_out(llama):
    with pytest.raises(TryAgain, match="timed out"):
        run(real_stage(llama, llm_timeout_seconds=0.01))


def test_a_wrong_key_is_named_in_the_failure_and_the_check(llama):
    assert real_stage(llama).check().ok
    stage = real_stage(llama, llm_api_key="sk-some-other-key")
    with pytest.raises(GiveUp, match="ABLAGE_LLM_API_KEY"):
        run(stage)
    assert "API key" in stage.check().detail

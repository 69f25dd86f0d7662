"""The enrich stage against a server that misbehaves."""

import contextlib
import email.utils
import itertools
import subprocess
import sys
import threading
import time

import pytest

from ablage.v1.event_pb2 import DocumentEnriched, EnrichmentSkipped
from ablage_common.errors import CannotStart
from ablage_pipeline.llm import breaker, client, prompt
from ablage_pipeline.work import GiveUp, StageFailed, TryAgain, Withdrawn
from tests.llm_server import ANSWER, LETTER, MODEL, LlmServer, Reply, answers, fails, says
from tests.pipeline.enriching import OneText, run, stage_for

KEY = "sk-very-secret-0123"


@pytest.fixture
def server():
    with LlmServer() as server:
        yield server


@pytest.fixture
def stage(server):
    return stage_for(server.url, llm_api_key=KEY)


def test_an_answer_becomes_the_event(server, stage):
    expected = ANSWER | {"tags": ["Strom", "Rechnungen"]}
    assert run(stage) == DocumentEnriched(**expected, model=MODEL, prompt_version=prompt.VERSION)
    (request,) = server.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.body["response_format"]["json_schema"]["schema"]["required"] == list(ANSWER)
    assert "84,20 EUR" in request.body["messages"][1]["content"]


def test_without_an_llm_nothing_is_called_or_loaded():
    code = """if True:
        import sys
        from tests.pipeline.enriching import run, stage_for
        print(run(stage_for(None), archive=object()).reason, "httpx" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.startswith("No LLM is set")
    assert printed.endswith("False\n")


def test_a_document_without_text_is_not_sent(server, stage):
    assert isinstance(run(stage, OneText(" \f\n")), EnrichmentSkipped)
    assert not server.requests


def test_with_no_model_set_the_servers_name_for_it_is_recorded(server):
    assert run(stage_for(server.url + "/", llm_model="")).model == "served"


@pytest.mark.parametrize(
    "settings", [{"llm_url": "localhost:11434"}, {"llm_url": "http://localhost:port/v1"}, {"llm_api_key": "sk-…"}]
)
def test_a_setting_that_cannot_work_stops_the_start(server, settings):
    with pytest.raises(CannotStart, match=next(iter(settings)).upper()):
        stage_for(server.url, **settings)


@pytest.mark.parametrize(
    ("reply", "kind", "told"),
    [
        (says("Gern! Es geht um Strom."), TryAgain, "not valid JSON"),
        (says(None), TryAgain, "not valid JSON"),
        (says('{"title": "Stro', "length"), TryAgain, "cut off"),
        (answers(tags="Strom"), TryAgain, "wrong shape"),
        (answers(title=" "), TryAgain, "empty title"),
        (answers(title="Unbekannt"), TryAgain, "empty title"),
        (Reply(body=[b"<html>"]), TryAgain, "other than a chat completion"),
        (Reply(body={"choices": []}), TryAgain, "other than a chat completion"),
        (None, TryAgain, "broke"),
        (Reply(body=itertools.repeat(b" " * 65536)), TryAgain, "more than 4 MiB"),
        (fails(500, f"cannot read {LETTER} with {KEY}"), TryAgain, "HTTP 500"),
        (fails(500, "model requires more system memory"), TryAgain, "lacks the memory"),
        (fails(503), TryAgain, "busy"),
        (fails(401, f"Incorrect API key provided: {KEY}"), GiveUp, "ABLAGE_LLM_API_KEY"),
        (fails(400, "API key not valid."), GiveUp, "ABLAGE_LLM_API_KEY"),
        (fails(404, 'model "scripted" not found, try pulling it first'), GiveUp, "has no model 'scripted'"),
        (fails(403, "Project `p` does not have access to it", code="model_not_found"), GiveUp, "ABLAGE_LLM_MODEL"),
        (fails(403, "Forbidden"), GiveUp, "ABLAGE_LLM_API_KEY"),
        (fails(429, code="insufficient_quota"), GiveUp, "quota"),
        (Reply(307, headers={"Location": "/elsewhere"}), GiveUp, "ABLAGE_LLM_URL"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_nothing(server, stage, reply, kind, told):
    server.script(reply)
    with pytest.raises(kind, match=told) as failure:
        run(stage)
    assert KEY not in str(failure.value)
    assert "Lindau" not in str(failure.value)
    assert len(server.requests) == 1


def test_a_key_in_the_answer_is_not_kept(server, stage):
    server.script(answers(title=f"Bearer {KEY}", tags=[KEY]))
    assert KEY not in str(run(stage))


def test_a_password_in_the_url_is_not_told(server):
    server.stop()
    with pytest.raises(TryAgain, match=f"at 127.0.0.1:{server.port} cannot be reached"):
        run(stage_for(server.url.replace("//", "//user:password@")))


def test_a_local_server_is_not_reached_through_a_proxy(server, monkeypatch):
    with LlmServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert run(stage_for(server.url)).title


def test_a_proxy_that_cannot_be_used_is_named(server, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{server.port}")
    monkeypatch.setenv("no_proxy", "")
    stage = stage_for(server.url)
    stage._client._connection._may_use_proxy = True
    assert "ALL_PROXY" in stage.check().detail
    with pytest.raises(TryAgain, match="ALL_PROXY"):
        run(stage)


@pytest.mark.parametrize("drips", [False, True])
def test_a_server_that_never_finishes_times_out(server, drips):
    drops = iter(lambda: server.stopped.wait(0.02) or b" ", True)
    server.script(Reply(body=drops) if drips else server.hangs)
    with pytest.raises(TryAgain, match="timed out"):
        run(stage_for(server.url, llm_timeout_seconds=0.3))


def test_a_request_ends_when_its_job_is_withdrawn(server, stage):
    withdrawn = threading.Event()
    server.script(lambda body: withdrawn.set() or server.hangs(body))
    with pytest.raises(Withdrawn):
        run(stage, withdrawn=withdrawn)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_back_every_document(server, stage, as_date):
    header = email.utils.formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    server.script(fails(429, headers={"Retry-After": header}), answers())
    for id in "ab":
        with pytest.raises(TryAgain) as failure:
            run(stage, id=id)
        assert 500 < failure.value.retry_after_seconds <= 600
    assert len(server.requests) == 1


def test_a_short_rest_is_waited_out_at_no_cost_to_other_documents(server, stage):
    server.script(fails(429, headers={"Retry-After": "0.5"}), answers())
    with pytest.raises(TryAgain):
        run(stage)
    assert run(stage, id="b").title
    refused, answered = server.requests
    assert answered.at - refused.at >= 0.5


def test_a_wait_ends_when_its_job_is_withdrawn(server, stage):
    server.script(fails(429, headers={"Retry-After": "60"}))
    with pytest.raises(TryAgain):
        run(stage)
    (withdrawn := threading.Event()).set()
    with pytest.raises(Withdrawn):
        run(stage, id="b", withdrawn=withdrawn)
    assert len(server.requests) == 1


def test_one_rate_limit_is_no_outage_but_one_that_lasts_is():
    now, limit = 0, TryAgain("busy", 40)
    guard = breaker.Breaker(lambda: now)
    for id in range(2 * breaker.CROWD):
        guard.fail(str(id), limit, 0)
    now = guard.admit("next", reprocessing=False)
    assert (now, guard.admit("next", reprocessing=False)) == (40, 0)
    guard.fail("next", limit, 0)
    with pytest.raises(TryAgain, match="Not sent"):
        guard.admit("last", reprocessing=False)


def test_a_rate_limit_without_retry_after_gets_a_rest_too(server, stage):
    server.script(fails(429), answers())
    with pytest.raises(TryAgain):
        run(stage)
    assert run(stage, id="b").title
    refused, answered = server.requests
    assert answered.at - refused.at >= breaker.FIRST_PAUSE_SECONDS


def test_such_rests_outlast_a_minute_before_the_server_counts_as_down():
    now = 0
    guard = breaker.Breaker(lambda: now)
    for id in map(str, range(breaker.CROWD)):
        now += guard.admit(id, reprocessing=False)
        guard.fail(id, breaker.RateLimited("busy"), 0)
    assert now > 60
    with pytest.raises(TryAgain, match="Not sent"):
        guard.admit("last", reprocessing=False)


def like_a_reasoning_model(body):
    if "max_tokens" in body:
        return fails(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", param="max_tokens")
    return fails(400, "Only the default is supported.", param="temperature") if "temperature" in body else answers()


def without_schemas(body):
    if body["response_format"]["type"] == "json_schema":
        return fails(500, "{'loc': ('body', 'response_format', 'type'), 'msg': \"Input should be 'json_object'\"}")
    return answers()


def without_formats(body):
    return fails(400, "Bad request") if "response_format" in body else answers()


def without_system_role(body):
    return fails(500, "System role not supported") if body["messages"][0]["role"] == "system" else answers()


@pytest.mark.parametrize("reply", [like_a_reasoning_model, without_schemas, without_formats, without_system_role])
def test_a_refused_option_is_left_out_from_then_on(server, stage, reply):
    server.script(reply)
    assert run(stage).title == ANSWER["title"]
    server.script(reply)
    assert run(stage).title == ANSWER["title"]
    assert len(server.requests) == 1


def test_a_schema_that_always_meets_a_bare_500_is_given_up(server, stage):
    server.script(lambda body: fails(500) if "json_schema" in body["response_format"] else answers())
    for id in "ab":
        with pytest.raises(TryAgain):
            run(stage, id=id)
        assert run(stage, id=id, attempt=2).title
    assert run(stage, id="c").title


def test_one_500_does_not_cost_the_schema(server, stage):
    server.script(fails(500), answers())
    with pytest.raises(TryAgain):
        run(stage)
    run(stage, attempt=2)
    run(stage, id="b")
    assert "json_schema" in server.requests[-1].body["response_format"]


def test_a_request_that_is_refused_in_every_form_is_given_up(server, stage):
    server.script(fails(400))
    with pytest.raises(GiveUp, match="refused the request"):
        run(stage)


def test_less_is_sent_to_a_server_with_a_smaller_context(server, stage):
    server.script(fails(400, "the request exceeds the available context size"), answers())
    assert run(stage, OneText(LETTER * 100)).title
    first, second = (len(request.body["messages"][1]["content"]) for request in server.requests)
    assert second < first / 2


@pytest.mark.parametrize(
    "reply",
    [
        says("", "length", reasoning="Let me see"),
        fails(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_model_that_spent_its_answer_on_reasoning_gets_more_room(server, stage, reply):
    server.script(reply, answers())
    with pytest.raises(TryAgain, match="cut off"):
        run(stage)
    run(stage, attempt=2)
    first, second = (request.body for request in server.requests)
    assert (first["max_tokens"], second["max_tokens"], second["reasoning_effort"]) == (1024, 2048, "none")


@pytest.mark.parametrize("status", [503, 401])
def test_a_backlog_does_not_flood_a_failing_server_and_reprocessing_finds_it_mended(server, stage, status):
    server.script(fails(status))
    for id in range(3000):
        with pytest.raises(StageFailed, match=f"HTTP {status}") as failure:
            run(stage, id=str(id))
    assert failure.value.retryable == (status == 503)
    assert len(server.requests) < breaker.CROWD + 6
    server.script(answers())
    assert run(stage, id="0", status="filed").title
    assert run(stage, id="1").title


def test_a_single_document_is_sent_on_every_attempt(server, stage):
    server.script(fails(503))
    for attempt in range(1, 21):
        with pytest.raises(TryAgain) as failure:
            run(stage, attempt=attempt)
        assert not failure.value.retry_after_seconds
    assert len(server.requests) == 20


@pytest.mark.parametrize(("seconds_each", "most"), [(0, 60), (300, 4)])
def test_a_server_that_is_down_is_still_tried_now_and_then(seconds_each, most):
    now, trials = 0, []
    guard = breaker.Breaker(lambda: now)
    while now < 700:
        now += 0.1
        with contextlib.suppress(TryAgain):
            guard.admit(str(now), reprocessing=False)
            trials.append(now)
            now += seconds_each
            guard.fail(str(now), TryAgain("down"), seconds_each)
    assert len(trials) <= most
    assert 1 < trials[-1] - trials[-2] - seconds_each < breaker.MAX_PAUSE_SECONDS + 1


@pytest.mark.parametrize(
    ("models", "fault"),
    [
        (Reply(body={"data": [{"id": f"{MODEL}:latest"}]}), ""),
        (Reply(body={"data": [{"id": "a.gguf", "owned_by": "llamacpp"}]}), ""),
        (Reply(501), ""),
        (Reply(body={"data": [{"id": "other"}]}), "has no model 'scripted'"),
        (Reply(body={"data": [{"id": "a", "owned_by": "llamacpp", "status": {}}]}), "has no model 'scripted'"),
        (fails(401, KEY), "refused the API key"),
    ],
)
def test_the_check_asks_only_for_the_list_of_models(server, stage, models, fault):
    server.models = models
    check = stage.check()
    assert (check.ok, fault in check.detail, KEY in check.detail) == (not fault, True, False)
    assert dict(check.facts) == {"model": MODEL, "prompt_version": prompt.VERSION}
    assert not server.requests


def test_a_wrong_key_is_reported_at_once_and_until_a_request_succeeds(server, stage, monkeypatch):
    monkeypatch.setattr(client, "FRESH_SECONDS", 0)
    archive = OneText()
    server.script(fails(401), answers())
    with pytest.raises(GiveUp):
        run(stage, archive)
    assert not stage.check().ok
    run(stage, archive)
    assert [check.ok for check in archive.reports] == [False, True]


def test_a_server_that_needs_a_models_name_says_so(server):
    stage = stage_for(server.url, llm_model="")
    assert "Set ABLAGE_LLM_MODEL" in stage.check().detail
    server.script(fails(400, "model name is missing from the request"))
    with pytest.raises(GiveUp, match="Set ABLAGE_LLM_MODEL"):
        run(stage)


def test_the_check_finds_a_url_without_its_v1_before_any_document_does(server):
    check = stage_for(server.url.removesuffix("/v1")).check()
    assert (check.ok, "should end in /v1" in check.detail) == (False, True)


@pytest.mark.parametrize("was_listed", [False, True])
def test_a_missing_model_is_reported_until_it_appears_in_the_list(server, stage, monkeypatch, was_listed):
    monkeypatch.setattr(client, "FRESH_SECONDS", 0)
    with_it = server.models
    server.models = with_it if was_listed else Reply(body={"data": None})
    server.script(fails(404, "model 'scripted' not found"))
    with pytest.raises(GiveUp):
        run(stage)
    assert not stage.check().ok
    server.models = with_it
    assert [stage.check().ok for _ in range(2)] == [not was_listed] * 2

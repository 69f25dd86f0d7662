from datetime import UTC, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablage.v1 import event_pb2 as e
from ablage_common.errors import Conflict, Invalid
from ablage_events import decisions
from ablage_events.decisions import Failure, RetryPolicy
from tests.histories import NOW, corrected, folded, received, until_filed

POLICY = RetryPolicy(max_attempts=8, backoff_seconds=10)
PASSING = Failure("It broke.", retryable=True)
SCAN = [received(), e.TextExtracted(needs_ocr=True)]


def wait_after(attempts, chance=0, failure=PASSING):
    state = folded(received())
    state.attempts = attempts
    [failed] = decisions.after_failure(state, failure, POLICY, NOW, chance)
    return (failed.retry_at.ToDatetime(UTC) - NOW).total_seconds() if failed.HasField("retry_at") else None


def test_the_wait_doubles_until_the_attempts_are_spent():
    assert [wait_after(attempts) for attempts in range(8)] == [10, 20, 40, 80, 160, 320, 640, None]


@given(st.integers(0, 5), st.floats(0.01, 1), st.floats(0, 1))
def test_jitter_lengthens_a_wait_but_never_past_the_next(attempts, first, second):
    assert wait_after(attempts) < wait_after(attempts, first) < wait_after(attempts + 1, second)


def test_a_longer_wait_that_a_server_asks_for_is_kept():
    assert wait_after(0, failure=Failure("Busy.", retryable=True, retry_after_seconds=90)) == 90


def test_a_document_is_never_given_up_for_an_outage():
    assert wait_after(10_000, failure=Failure("Disk full.", retryable=True, outage=True)) == 120


def test_a_failure_that_cannot_pass_is_not_retried():
    assert wait_after(0, failure=Failure("Corrupt.", retryable=False)) is None


@pytest.mark.parametrize(
    ("history", "asked", "stages", "force_ocr"),
    [
        ([*SCAN, e.ProcessingFailed(stage="ocr", error="x")], "", ["ocr", "enrich", "index", "file"], False),
        (until_filed(), "", ["enrich"], False),
        (until_filed(), "index", ["index"], False),
        (until_filed(), "ocr", ["ocr", "enrich", "index", "file"], True),
        (until_filed(), "extract", ["extract", "enrich", "index", "file"], False),
    ],
)
def test_reprocessing_plans_only_what_is_needed(history, asked, stages, force_ocr):
    retry = decisions.reprocess(folded(*history), asked, bulk=False)
    assert (retry.from_stage, retry.stages, retry.force_ocr) == (stages[0], stages, force_ocr)


@pytest.mark.parametrize(
    ("history", "asked", "cause"),
    [
        (SCAN, "", "nothing to resume"),
        (until_filed(), "translate", "no stage 'translate'"),
        (until_filed(received(mime_type="text/plain")), "ocr", "Only PDFs and images"),
    ],
)
def test_reprocessing_says_why_it_cannot(history, asked, cause):
    with pytest.raises(Invalid, match=cause):
        decisions.reprocess(folded(*history), asked, bulk=False)


@pytest.mark.parametrize(
    ("history", "payload", "refusal"),
    [
        ([], e.DocumentIndexed(), Invalid),
        ([], received(sha256="short"), Invalid),
        (SCAN, received(), Invalid),
        (SCAN, e.DocumentIndexed(), Invalid),
        (SCAN, e.OCRCompleted(details={"doc_date": "1403-20-20"}), Invalid),
        (SCAN, e.RetryRequested(from_stage="file", stages=["file"]), Invalid),
        (until_filed()[:-1], e.DocumentFiled(path="elsewhere"), Invalid),
        ([*SCAN, corrected(keep_until="2030-01-01")], corrected(keep_until="2029-12-31"), Conflict),
        ([*SCAN, corrected(keep_until="2030-01-01")], corrected(keep_until=""), Conflict),
        ([*SCAN, corrected(keep_until=NOW.date().isoformat())], e.DocumentPurged(), Conflict),
    ],
)
def test_an_event_that_does_not_fit_is_refused(history, payload, refusal):
    with pytest.raises(refusal):
        decisions.admit(folded(*history), payload, NOW)


def test_the_llm_can_be_waived_early_only_as_the_document_comes_in():
    decisions.admit(folded(*SCAN), e.EnrichmentSkipped(), NOW)
    with pytest.raises(Invalid, match="not the document's next"):
        decisions.admit(folded(*SCAN), e.EnrichmentSkipped(), NOW + timedelta(microseconds=1))

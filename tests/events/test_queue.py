from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, update

from ablage.v1 import event_pb2 as e
from ablage_common.errors import Busy, Conflict
from ablage_events import wakeups
from ablage_events.decisions import Failure, RetryPolicy
from ablage_events.queue import Queue
from ablage_events.schema import jobs
from tests.histories import corrected, received, stored

POLICY = RetryPolicy(max_attempts=2, backoff_seconds=0)


@pytest.fixture
def queue(store):
    return Queue(store, 600, POLICY)


def let_leases_run_out(store):
    with store.engine.begin() as connection:
        connection.execute(update(jobs).where(jobs.c.lease_token.is_not(None)).values(leased_until=func.now()))


def types(store, document_id):
    return [record.event_type for record in store.records(document_id)]


def test_racing_workers_never_get_the_same_job(store, queue):
    waiting = {stored(store, received()) for _ in range(40)}
    with ThreadPoolExecutor(8) as pool:
        claimed = [job.document.id for job in pool.map(queue.claim, [["extract"]] * 60) if job]
    assert sorted(claimed) == sorted(waiting)


def test_single_uploads_go_before_bulk_and_begun_work_before_new(store, queue):
    bulk = stored(store, received(bulk=True), e.TextExtracted())
    first, second = stored(store, received()), stored(store, received())
    begun = stored(store, received(), e.TextExtracted())
    assert [queue.claim(["extract", "enrich"]).document.id for _ in range(4)] == [begun, first, second, bulk]


def test_an_upload_gets_past_a_heap_that_was_not_marked_as_bulk(store, queue):
    *heap, upload = (stored(store, received()) for _ in range(20))
    assert [queue.claim(["extract"]).document.id for _ in range(6)] == [*heap[:4], upload, heap[4]]


def test_a_worker_that_lost_its_lease_cannot_write(store, queue):
    document_id = stored(store, received())
    lost = queue.claim(["extract"]).lease
    let_leases_run_out(store)
    calls = [queue.renew, queue.release, lambda lease: queue.complete(lease, e.TextExtracted(), "")]
    for step in (lambda: None, queue.expire, lambda: queue.claim(["extract"])):
        step()
        for call in [*calls, lambda lease: queue.fail(lease, Failure("Late.", retryable=False))]:
            with pytest.raises(Conflict):
                call(lost)
    assert types(store, document_id) == ["DocumentReceived", "ProcessingFailed"]


def test_a_report_that_is_repeated_is_recorded_once(store, queue):
    document_id = stored(store, received())
    lease = queue.claim(["extract"]).lease
    queue.complete(lease, e.TextExtracted(), "first")
    queue.complete(queue.claim(["enrich"]).lease, e.EnrichmentSkipped(), "")
    queue.complete(lease, e.TextExtracted(), "second")
    assert types(store, document_id) == ["DocumentReceived", "TextExtracted", "EnrichmentSkipped"]
    assert store.text(document_id) == "first"


@pytest.mark.parametrize(("restarts", "attempts"), [(False, 2), (True, 8)])
def test_leases_that_run_out_spend_the_attempts_but_an_outage_is_excused_for_a_while(
    store, monkeypatch, restarts, attempts
):
    monkeypatch.setattr("ablage_events.queue.GAP_SECONDS", 600)
    document_id, queue = stored(store, received()), Queue(store, 0, POLICY)
    queue.expire()
    for attempt in range(1, attempts + 1):
        assert queue.claim(["extract"]).attempt == attempt
        (Queue(store, 0, POLICY) if restarts else queue).expire()
    assert queue.claim(["extract"]) is None
    assert store.state(document_id).document.failed_stage == "extract"


def test_a_job_that_is_handed_back_spends_no_attempt(store, queue):
    stored(store, received())
    queue.release(queue.claim(["extract"]).lease)
    assert queue.claim(["extract"]).attempt == 1


def test_a_retry_is_not_claimed_before_its_time(store, queue):
    stored(store, received())
    queue.fail(queue.claim(["extract"]).lease, Failure("Busy.", retryable=True, retry_after_seconds=600))
    assert queue.claim(["extract"]) is None


def test_a_correction_leaves_the_lease_and_the_trash_ends_it(store, queue):
    document_id = stored(store, received())
    lease = queue.claim(["extract"]).lease
    with store.edit(document_id) as trail:
        trail.append(corrected(title="Mine"))
    queue.renew(lease)
    with store.edit(document_id) as trail:
        trail.append(e.DocumentTrashed())
    with pytest.raises(Conflict):
        queue.renew(lease)


def test_new_work_wakes_one_waiting_claim_of_its_stage(store):
    listen = store.wakeups.listen
    with listen(["ocr"]) as other, listen(["extract"]) as first, listen(["extract"]) as second:
        stored(store, received())
        assert [woken.is_set() for woken in (other, first, second)] == [False, True, False]


def test_waiting_calls_are_refused_before_they_take_every_thread(store, monkeypatch):
    monkeypatch.setattr(wakeups, "MAX_WAITING", 1)
    with store.wakeups.listen(["ocr"]), pytest.raises(Busy), store.wakeups.listen(["ocr"]):
        pass

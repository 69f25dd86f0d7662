"""The specification's scenarios on the audit trail and on resuming work."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import grpc
import psycopg
import pytest

from ablage.v1 import event_pb2 as e
from ablage.v1.event_store_service_pb2 import AppendRequest, FollowRequest, ReadRequest
from ablage.v1.event_store_service_pb2_grpc import EventStoreServiceStub
from ablage.v1.queue_service_pb2 import ClaimRequest, FailRequest, ReleaseRequest
from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from ablage_events import database, fold
from ablage_events.settings import DatabaseSettings
from ablage_events.store import Store
from ablage_events.wakeups import MAX_WAITING
from ablage_gateway.transcoding import to_json
from tests import harness, paper
from tests.harness import eventually
from tests.histories import corrected, packed

STAGES_BUT_OCR = "extract,enrich,index,file"
SCAN_TRAIL = [
    "DocumentReceived",
    "TextExtracted",
    "OCRCompleted",
    "EnrichmentSkipped",
    "DocumentIndexed",
    "DocumentFiled",
]


@pytest.fixture(scope="module")
def running(postgres):
    """With a worker for every stage but OCR, which each test staffs as it needs."""
    with harness.services(postgres.new_database(), lease_seconds=4, backoff_seconds=0.05) as services:
        services.work(STAGES_BUT_OCR)
        yield services


@pytest.fixture
def filed(running):
    return running.api.file(paper.text_pdf(f"Ihr Schreiben mit dem Zeichen {uuid.uuid4().int} ist angekommen."))


def claim_ocr(running):
    queue = QueueServiceStub(running.channel())
    return queue, queue.Claim(ClaimRequest(stages=["ocr"], wait_seconds=30)).job


def correct(running, document_id, version, *titles):
    payloads = [packed(corrected(title=title)) for title in titles]
    request = AppendRequest(document_id=document_id, expected_version=version, payloads=payloads)
    return EventStoreServiceStub(running.channel()).Append(request)


def test_every_change_is_an_event(running, filed):
    events = running.api.events(filed["id"])
    assert [event["event_type"] for event in events] == [name for name in SCAN_TRAIL if name != "OCRCompleted"]
    assert [event["seq"] for event in events] == [1, 2, 3, 4, 5]
    assert [event["actor"] for event in events] == ["admin"] + ["system:worker"] * 4
    assert events[0]["payload"]["sha256"] == events[-1]["payload"]["sha256"] == filed["sha256"]
    times = [datetime.fromisoformat(event["created_at"]) for event in events]
    assert times == sorted(times)


def test_replay_gives_the_projection(running, filed):
    store = Store(database.connect(DatabaseSettings(database_url=running.database_url)))
    replayed, projected = fold.replay(store.records(filed["id"])), store.state(filed["id"])
    store.engine.dispose()
    assert replayed == projected
    assert to_json(replayed.document) == filed


def test_of_two_racing_writers_exactly_one_wins(running, filed):
    start = threading.Barrier(2)

    def write(title, version):
        start.wait()
        try:
            return correct(running, filed["id"], version, title).document.title
        except grpc.RpcError as error:
            return error.code()

    with ThreadPoolExecutor(2) as pool:
        for version in range(filed["version"], filed["version"] + 20):
            outcomes = set(pool.map(write, ["left", "right"], [version] * 2))
            document = running.api.document(filed["id"])
            assert outcomes == {document["title"], grpc.StatusCode.ABORTED}
            assert document["version"] == version + 1


def test_a_stream_of_appends_ends_at_the_first_that_fails(running, filed):
    version = filed["version"]
    requests = [
        AppendRequest(
            document_id=filed["id"], expected_version=version + step, payloads=[packed(corrected(title=title))]
        )
        for step, title in ((0, "one"), (1, "two"), (1, "stale"), (2, "never read"))
    ]
    answers = EventStoreServiceStub(running.channel()).AppendEach(iter(requests))
    assert [next(answers).document.title for _ in range(2)] == ["one", "two"]
    with pytest.raises(grpc.RpcError) as failure:
        next(answers)
    assert failure.value.code() == grpc.StatusCode.ABORTED
    assert running.api.document(filed["id"])["version"] == version + 2


def test_idle_streams_cannot_take_every_thread(running, filed):
    store, done = EventStoreServiceStub(running.channel()), threading.Event()
    streams = [store.AppendEach(iter(done.wait, True)) for _ in range(MAX_WAITING + 1)]
    refused = eventually(lambda: [stream for stream in streams if stream.done()])
    assert refused[0].code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert running.api.document(filed["id"]) == filed
    done.set()
    for stream in streams:
        stream.cancel()


def test_a_failing_projection_rolls_the_events_back(running, filed):
    with psycopg.connect(running.database_url, autocommit=True) as connection:
        connection.execute("ALTER TABLE documents ADD CHECK (title <> 'Breaks the projection')")
    with pytest.raises(grpc.RpcError):
        correct(running, filed["id"], filed["version"], "Would be fine", "Breaks the projection")
    assert len(running.api.events(filed["id"])) == filed["version"]
    assert running.api.document(filed["id"]) == filed


def test_work_resumes_after_its_worker_is_killed(running):
    api, doomed = running.api, running.work("ocr", cores=1)
    document_id = api.upload(paper.scan_pdf(*(f"Seite {number} des Mietvertrags" for number in range(1, 7))))
    eventually(
        lambda: any(queue["stage"] == "ocr" and queue["running"] for queue in api.get("/v1/status").json()["queues"])
    )
    [folder] = {path.parent for path in eventually(lambda: list(running.folder.glob("temp/*/*")))}
    doomed.kill()
    doomed.wait()

    successor = running.work("ocr")
    assert api.settled(document_id)["status"] == "filed"
    assert api.event_types(document_id) == [*SCAN_TRAIL[:2], "ProcessingFailed", *SCAN_TRAIL[2:]]
    assert "lease ran out" in api.payloads(document_id, "ProcessingFailed")[0]["error"]
    assert api.text(document_id).count("Mietvertrags") == 6
    assert not folder.exists()
    successor.terminate()
    successor.wait()


def test_reprocess_resumes_at_the_failed_stage(running):
    api = running.api
    document_id = api.upload(paper.scan_pdf("Die Kündigung ist eingegangen"))
    queue, job = claim_ocr(running)
    queue.Fail(FailRequest(lease=job.lease, error="The scanner's dust was too much.", retryable=False))
    assert api.document(document_id).items() >= {"status": "failed", "failed_stage": "ocr", "next_stage": ""}.items()

    assert api.post(f"/v1/documents/{document_id}/reprocess").status_code == 202
    worker = running.work("ocr")
    assert api.settled(document_id).items() >= {"status": "filed", "failed_stage": "", "error": ""}.items()
    assert api.event_types(document_id) == [*SCAN_TRAIL[:2], "ProcessingFailed", "RetryRequested", *SCAN_TRAIL[2:]]
    assert api.payloads(document_id, "RetryRequested")[0]["from_stage"] == "ocr"
    worker.terminate()
    worker.wait()


def test_reprocess_is_refused_while_a_worker_holds_the_document(running):
    document_id = running.api.upload(paper.scan_pdf("Dieses Blatt ist in Arbeit"))
    queue, job = claim_ocr(running)
    answer = running.api.post(f"/v1/documents/{document_id}/reprocess", json={"from_stage": "extract"})
    assert (answer.status_code, answer.json()["error"]["status"]) == (409, "ABORTED")
    assert "RetryRequested" not in running.api.event_types(document_id)
    queue.Release(ReleaseRequest(lease=job.lease))
    running.api.delete(f"/v1/documents/{document_id}")


def test_an_internal_client_reads_and_follows_a_trail(running, filed):
    store = EventStoreServiceStub(running.channel())
    assert [event.seq for event in store.Read(ReadRequest(document_id=filed["id"], after_seq=3)).events] == [4, 5]
    following = store.Follow(FollowRequest(document_id=filed["id"], after_seq=4))
    assert next(following).event.event_type == "DocumentFiled"
    correct(running, filed["id"], 5, "Seen live")
    correction = e.DocumentCorrected()
    assert next(following).event.payload.Unpack(correction)
    assert correction.details.title == "Seen live"
    following.cancel()

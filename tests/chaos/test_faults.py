"""Faults that need staging, one at a time."""

import resource
import signal
import threading
import uuid
from pathlib import Path

import psutil
import pytest

from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from ablage_pipeline.archive import Archive
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages.extract import Extract
from ablage_pipeline.worker import Worker
from tests import harness, paper
from tests.harness import eventually


@pytest.fixture(scope="module")
def running(postgres):
    with harness.services(postgres.new_database(), lease_seconds=3, max_attempts=2, backoff_seconds=0.02) as services:
        services.work("enrich,index,file")
        yield services


def long_scan():
    return paper.scan_pdf(*(f"Blatt {number} der Akte {uuid.uuid4().int % 10**9}" for number in range(40)))


def await_ocr(running):
    """Until a worker holds the OCR job."""
    eventually(lambda: any(q["running"] for q in running.api.get("/v1/status").json()["queues"] if q["stage"] == "ocr"))


def stop(*workers):
    for worker in workers:
        worker.terminate()
    assert [worker.wait() for worker in workers] == [0] * len(workers)


def test_a_frozen_worker_that_wakes_after_its_lease_writes_nothing(running):
    api, sleeper = running.api, running.work("extract,ocr", cores=1)
    document_id = api.upload(long_scan())
    await_ocr(running)
    sleeper.send_signal(signal.SIGSTOP)
    other = running.work("ocr")
    filed = api.settled(document_id)
    sleeper.send_signal(signal.SIGCONT)

    stop(other)
    assert api.file(paper.scan_pdf("Er ist wieder wach"))["status"] == "filed"
    stop(sleeper)
    assert filed["status"] == "filed" and api.document(document_id) == filed
    assert api.event_types(document_id).count("OCRCompleted") == 1


def test_a_file_that_kills_its_worker_every_time_ends_failed(running):
    document_id = running.api.upload(long_scan())
    for attempt in (1, 2):
        worker = running.work("extract,ocr", cores=1)
        await_ocr(running)
        worker.kill()
        eventually(lambda n=attempt: len(running.api.payloads(document_id, "ProcessingFailed")) == n)
    assert running.api.document(document_id).items() >= {"status": "failed", "failed_stage": "ocr"}.items()


def test_a_worker_that_is_stopped_hands_its_job_back(running):
    worker = running.work("extract,ocr", cores=1)
    document_id = running.api.upload(long_scan())
    await_ocr(running)
    stop(worker)
    assert not any(
        queue["running"] for queue in running.api.get("/v1/status").json()["queues"] if queue["stage"] == "ocr"
    )
    assert running.api.event_types(document_id) == ["DocumentReceived", "TextExtracted"]
    running.api.delete(f"/v1/documents/{document_id}")


def test_an_upload_that_finds_no_room_is_refused_cleanly_and_works_later(running):
    """A limit on the size of files makes writes fail part-way, as a full disk does, and needs no mount."""
    ingest, content = psutil.Process(running.ingest.pid), f"{uuid.uuid4()}\n".encode() * 50_000
    before = running.api.search()
    ingest.rlimit(resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
    answer = running.api.send_file(content)
    ingest.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    assert "Storage is not available" in answer.text and running.api.search() == before
    running.api.delete(f"/v1/documents/{running.api.upload(content)}").raise_for_status()


def test_storage_that_fails_is_recorded_and_waited_for(running):
    document_id = running.api.upload(paper.text_pdf("Dieser Brief wartet auf den Speicher"))
    away = (running.folder / "files").rename(running.folder / "away")
    worker = running.work("extract")
    eventually(lambda: len(running.api.payloads(document_id, "ProcessingFailed")) > 3)
    away.rename(running.folder / "files")
    assert running.api.settled(document_id)["status"] == "filed"
    assert "Storage is not available" in running.api.payloads(document_id, "ProcessingFailed")[0]["error"]
    stop(worker)


def test_a_workers_full_disk_never_fails_the_document(running, tmp_path):
    full, stopping = threading.Event(), threading.Event()
    full.set()

    class OnAFullDisk(Archive):
        def download(self, path, target):
            # Every write to /dev/full fails as on a full disk.
            super().download(path, Path("/dev/full") if full.is_set() else target)

    stage = Extract(PipelineSettings(service_token=harness.SERVICE_TOKEN))
    archive = OnAFullDisk(running.channel(), running.channel("ingest"))
    worker = Worker(QueueServiceStub(running.channel()), archive, tmp_path, stopping)
    lane = threading.Thread(target=worker.serve, args=({"extract": stage}, 1))
    lane.start()
    try:
        document_id = running.api.upload(paper.text_pdf("Für diesen Brief ist kein Platz"))
        eventually(lambda: len(running.api.payloads(document_id, "ProcessingFailed")) > 3)
        full.clear()
        assert running.api.settled(document_id)["status"] == "filed"
    finally:
        stopping.set()
        lane.join()
    assert all("disk is full" in each["error"] for each in running.api.payloads(document_id, "ProcessingFailed"))

"""The production variant, run from its manifests, and restarted pod by pod while documents come in."""

import hashlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests import paper, s3
from tests.deploy.cluster import cluster, production_secrets
from tests.deploy.manifests import VARIANTS, render
from tests.harness import SERVICE_TOKEN, TOKEN, eventually

LETTER = "Sehr geehrte Frau Beispiel, wir danken für Ihren Auftrag und senden Ihnen die Rechnung Nummer {}."
numbers = itertools.count(1000)


@pytest.fixture(scope="module", params=s3.SERVERS)
def running(request, postgres):
    manifests = render(VARIANTS["production"])
    with s3.server(request.param) as server:
        bucket = server.new_bucket()
        with cluster(manifests, production_secrets(postgres.new_database(), server, bucket)) as running:
            running.apply()
            running.originals = lambda: [key for key in server.keys(bucket) if key.startswith("ablage/originals/")]
            yield running


@contextmanager
def gateway(running, number=0):
    with running.ready("ablage-gateway")[number].api() as api:
        yield api


def send(running, content, number=0):
    with gateway(running, number) as api:
        return api.upload(content), content


def send_in_halves(api, content, begun, go_on):
    def body():
        yield b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n' + content[:500]
        begun.release()
        go_on.wait()
        yield content[500:] + b"\r\n--cut--\r\n"

    # The connection has then been accepted, which a process that stops would no longer do.
    api.get("/healthz")
    answer = api.post("/v1/documents", content=body(), headers={"Content-Type": "multipart/form-data; boundary=cut"})
    return answer.raise_for_status().json()["id"], content


def letter():
    return paper.text_pdf(LETTER.format(next(numbers)))


def stop_under_load(running, pod):
    """Stops it while uploads hang half-way on every gateway and others pass through. No request is tried twice."""
    begun, go_on = threading.Semaphore(0), threading.Event()
    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        try:
            apis = [stack.enter_context(each.api()) for each in running.ready("ablage-gateway")]
            uploads = [pool.submit(send_in_halves, api, letter(), begun, go_on) for api in apis]
            assert all(begun.acquire(timeout=60) for _ in apis)
            pod.listed = False
            uploads += [pool.submit(send, running, letter(), -(number % 2)) for number in range(4)]
            uploads[len(apis)].result()
            pod.terminate()
            uploads[-1].result()
        finally:
            go_on.set()
    assert pod.exit_code() == 0
    return [upload.result() for upload in uploads]


def running_jobs(running, stage):
    return running.ready("ablage-events")[0].metrics().total("queue_running", stage=stage)


def test_a_rolling_restart_loses_no_document_and_spends_no_attempt(running):
    sent = []
    for old in list(running.pods):
        if old.name == "ablage-ocr":
            sent.append(send(running, paper.scan_pdf(*(LETTER.format(page) for page in range(2)))))
            eventually(lambda: running_jobs(running, "ocr"))
            old.terminate()
            assert old.exit_code() == 0
            running.start(old.name).become_ready()
        else:
            running.start(old.name).become_ready()
            sent += stop_under_load(running, old)

    with gateway(running) as api:
        for id, content in sent:
            assert api.settled(id)["status"] == "filed"
            assert "ProcessingFailed" not in api.event_types(id)
            assert [filed["sha256"] for filed in api.payloads(id, "DocumentFiled")] == [
                hashlib.sha256(content).hexdigest()
            ]
        assert api.get("/v1/status").json()["counts"]["filed"] == len(sent) == len(running.originals())
    assert [entry for pod in running.pods for entry in pod.log_entries() if entry["level"] == "error"] == []


@pytest.mark.parametrize(
    ("name", "method"), [("events", "DocumentService/GetText"), ("ingest", "IngestService/Download")]
)
def test_calls_spread_over_the_replicas(running, name, method):
    """A connection that ends makes its caller look the name up, and so find the replica that has just started."""
    running.start(f"ablage-{name}").become_ready()
    old, *replicas = running.ready(f"ablage-{name}")
    old.terminate()

    def served():
        return [pod.metrics().total("grpc_call_seconds_count", method=f"ablage.v1.{method}") for pod in replicas]

    def shares():
        before = served()
        for _ in range(10):
            api.get(f"/v1/documents/{id}/{'text' if name == 'events' else 'original'}").raise_for_status()
        return [after - earlier for after, earlier in zip(served(), before, strict=True)]

    with gateway(running) as api:
        id = api.file(letter())["id"]
        eventually(lambda: all(3 <= share <= 7 for share in shares()), seconds=30)


@pytest.mark.slow
def test_a_replica_that_is_added_gets_calls_though_none_has_stopped(running):
    added = running.start("ablage-events").become_ready()
    with gateway(running) as api:
        eventually(
            lambda: (
                api.get("/v1/status")
                and added.metrics().total("grpc_call_seconds_count", method="ablage.v1.StatusService/GetStatus")
            ),
            seconds=90,
            pause=1,
        )
    added.terminate()


def test_the_logs_lead_from_a_request_to_its_document_and_hold_no_text_or_secret(running):
    with gateway(running) as api:
        answer = api.post("/v1/documents", files={"file": ("Diagnose.pdf", letter())}, headers={"X-Request-Id": "mine"})
        id = api.settled(answer.json()["id"])["id"]
        assert api.search("Beispiel")

    def entries(**wanted):
        return [entry for pod in running.pods for entry in pod.log_entries() if wanted.items() <= entry.items()]

    assert entries(service="gateway", request_id="mine")
    assert entries(service="events", request_id="mine", document_id=id)
    eventually(lambda: len(entries(service="pipeline", document_id=id)) == 4)
    for hidden in (
        "Beispiel",
        "Diagnose",
        running.secrets["ablage-storage"]["AWS_SECRET_ACCESS_KEY"],
        SERVICE_TOKEN,
        TOKEN,
    ):
        assert hidden not in str(entries())


def test_each_service_has_its_metrics_on_a_port_of_their_own(running):
    def total(name, metric, **labels):
        return sum(pod.metrics().total(metric, **labels) for pod in running.ready(f"ablage-{name}"))

    with gateway(running) as api:
        api.file(letter())
        for number in range(3):
            api.request("BREW", f"/nowhere/{number}?q=word")
            api.get(f"/nowhere/{number}?q=word")
        assert "ablage_http_request_seconds" not in api.get("/metrics").text

    assert total("gateway", "http_request_seconds_count", route="/v1/documents/{id}", method="GET", status="200") > 0
    assert total("gateway", "http_request_seconds_count", route="other", status="404") >= 3
    assert "nowhere" not in str(running.ready("ablage-gateway")[0].metrics())
    assert total("extract", "stage_seconds_count", stage="index") > 0
    assert total("events", "documents", status="filed") > 0


def test_an_ingest_that_cannot_use_the_bucket_does_not_pass_its_start(running, monkeypatch):
    monkeypatch.setitem(running.secrets["ablage-storage"], "ABLAGE_STORAGE_URL", "s3://mistyped")
    pod = running.start("ablage-ingest")
    eventually(lambda: pod.passes("readiness"), pause=0.1)
    assert not pod.passes("startup")
    assert "NoSuchBucket" in str(pod.log_entries())
    pod.terminate()


def test_a_worker_with_the_wrong_credential_is_alive_but_not_ready(running, monkeypatch):
    monkeypatch.setitem(running.secrets, "ablage-service", {"token": "not-the-service-credential"})
    pod = running.start("ablage-enrich")
    eventually(lambda: pod.passes("liveness") and "credential is missing or wrong" in str(pod.log_entries()), pause=0.1)
    assert not pod.passes("readiness")
    pod.terminate()

import socket
import subprocess
import sys

import psycopg
import pytest

from ablage.v1.queue_service_pb2 import ClaimRequest, FailRequest
from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from tests import harness
from tests.harness import eventually
from tests.s3 import free_port
from tests.scraping import scrape


@pytest.fixture(scope="module")
def running(postgres):
    """No worker runs, and events has metrics."""
    with harness.services(postgres.new_database(), lease_seconds=3, backoff_seconds=3600) as services:
        address = f"127.0.0.1:{free_port()}"
        services.events.terminate()
        services.events.wait()
        services.serve("events", metrics_listen=address)
        # Ingest refuses an empty file only once it and the gateway have both found events again.
        eventually(lambda: services.api.ready() and services.api.send_file(b"").status_code == 400)
        services.metrics = lambda: scrape(address)
        yield services


def test_the_queue_and_what_goes_wrong_in_it_can_be_seen(running):
    assert [sample.value for sample in running.metrics().named("leases_expired_total", stage="extract")] == [0]
    for number in range(4):
        running.api.upload(f"Letter {number}".encode(), "letter.txt")
    with running.channel() as channel:
        queue = QueueServiceStub(channel)
        for retryable in (True, False):
            queue.Fail(FailRequest(lease=queue.Claim(ClaimRequest(stages=["extract"])).job.lease, retryable=retryable))
        queue.Claim(ClaimRequest(stages=["extract"]))
    eventually(lambda: running.metrics().total("leases_expired_total", stage="extract") == 1, pause=0.25)
    eventually(lambda: running.metrics().total("queue_depth", stage="extract") == 3)

    metrics = running.metrics()
    assert metrics.total("queue_oldest_wait_seconds", stage="extract") >= 3
    assert metrics.total("stage_failures_total", stage="extract", then="retry") == 2
    assert metrics.total("stage_failures_total", stage="extract", then="give_up") == 1
    assert metrics.total("documents", status="failed") == 1


def test_calls_are_counted_by_method_and_status(running):
    running.api.get("/v1/documents/abcdef")
    labels = {"method": "ablage.v1.DocumentService/GetDocument", "code": "NOT_FOUND"}
    eventually(lambda: running.metrics().total("grpc_call_seconds_count", **labels) == 1, seconds=10)


def test_gauges_that_cannot_be_read_are_left_out_and_the_rest_stays(running):
    assert running.metrics().named("queue_depth")
    with psycopg.connect(running.database_url, autocommit=True) as connection:
        connection.execute("ALTER TABLE checks RENAME TO away")
        metrics = running.metrics()
        connection.execute("ALTER TABLE away RENAME TO checks")
    assert not metrics.named("queue_depth")
    assert metrics.named("leases_expired_total")


def test_a_port_that_is_taken_stops_the_start_with_its_cause():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        env = harness.environment(service_token=harness.SERVICE_TOKEN, metrics_listen=address)
        result = subprocess.run([*harness.ABLAGE, "serve", "gateway"], env=env, capture_output=True, text=True)
    assert result.returncode and "ABLAGE_METRICS_LISTEN must be a free" in result.stderr


def test_the_library_is_not_loaded_where_metrics_are_off():
    program = (
        "import sys, ablage_gateway.main, ablage_gateway.requests as requests;"
        "requests.REQUEST_SECONDS.observe(1, 'GET', '/', '200');"
        "sys.exit('prometheus_client' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

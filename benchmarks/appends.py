"""Appends a second through gRPC, with projection and queue, beside the eventsourcing library on the same PostgreSQL.

Eight threads each write the five events of one document after another, one event at a time, and wait until it is
committed before they send the next.
"""

import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import psycopg
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from ablage.v1.event_store_service_pb2 import AppendRequest
from ablage.v1.event_store_service_pb2_grpc import EventStoreServiceStub
from ablage_gateway.transcoding import to_json
from benchmarks.table import Row
from tests import harness
from tests.histories import packed, until_filed

WRITERS = 8
ROUNDS = 3


class Paper(Aggregate):
    def __init__(self, payload):
        self.payload = payload

    @event("Changed")
    def change(self, payload):
        self.payload = payload


def rate(write, documents):
    """`write` is one writer, and takes all its trails."""
    with ThreadPoolExecutor(WRITERS) as pool:
        shares = [[until_filed() for _ in range(documents // WRITERS)] for _ in range(WRITERS)]
        started = time.perf_counter()
        list(pool.map(write, shares))
    return sum(len(trail) for share in shares for trail in share) / (time.perf_counter() - started)


def requests_of(trails):
    for trail in trails:
        document_id = str(uuid.uuid4())
        for version, payload in enumerate(trail):
            yield AppendRequest(document_id=document_id, expected_version=version, payloads=[packed(payload)])


@contextmanager
def ablage(url):
    with harness.services(url) as running:
        store = EventStoreServiceStub(running.channel())

        def by_calls(trails):
            for request in requests_of(trails):
                store.Append(request)

        def by_stream(trails):
            outgoing = SimpleQueue()
            answers = store.AppendEach(iter(outgoing.get, None))
            for request in requests_of(trails):
                outgoing.put(request)
                next(answers)
            outgoing.put(None)

        yield {"a stream for each writer": by_stream, "a call for each event": by_calls}


@contextmanager
def library(url):
    given = psycopg.conninfo.conninfo_to_dict(url) | {"password": "none", "pool_size": str(WRITERS)}
    settings = {f"POSTGRES_{name.upper()}": value for name, value in given.items()}
    application = Application({"PERSISTENCE_MODULE": "eventsourcing.postgres"} | settings)

    def write(trails):
        for trail in trails:
            paper = Paper(to_json(trail[0]))
            application.save(paper)
            for payload in trail[1:]:
                paper.change(to_json(payload))
                application.save(paper)

    try:
        yield write
    finally:
        application.close()


def run(seed, quick):
    with harness.postgres() as server, ablage(server.new_database()) as ways, library(server.new_database()) as theirs:
        writers = [theirs, *ways.values()]
        for write in writers:
            rate(write, 5 * WRITERS)
        for documents in (200,) if quick else (200, 2000):
            rounds = [[rate(write, documents) for write in writers] for _ in range(ROUNDS)]
            base, *rates = map(statistics.median, zip(*rounds, strict=True))
            for way, ours in zip(ways, rates, strict=True):
                figure = f"{ours / base:.2f} times eventsourcing ({ours:.0f} and {base:.0f} a second)"
                yield Row(f"{5 * documents:,} appends, {way}", figure, "at least 1", ours >= base)

"""Appends a second through gRPC, with projection and queue, beside the eventsourcing library on the same PostgreSQL.

Eight threads each write the five events of one document after another, one event to a transaction.
"""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from ablage.v1.event_store_service_pb2 import AppendRequest
from ablage.v1.event_store_service_pb2_grpc import EventStoreServiceStub
from ablage.v1.token_service_pb2 import GetCallerRequest
from ablage.v1.token_service_pb2_grpc import TokenServiceStub
from ablage_gateway.transcoding import to_json
from benchmarks.table import Row
from tests import harness
from tests.histories import packed, until_filed

WRITERS = 8


class Paper(Aggregate):
    def __init__(self, payload):
        self.payload = payload

    @event("Changed")
    def change(self, payload):
        self.payload = payload


def rate(write, documents):
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(write, [until_filed() for _ in range(2 * WRITERS)]))
        trails = [until_filed() for _ in range(documents)]
        started = time.perf_counter()
        list(pool.map(write, trails))
    return sum(map(len, trails)) / (time.perf_counter() - started)


def through_ablage(url, documents):
    with harness.services(url) as running:
        store = EventStoreServiceStub(running.channel())

        def write(trail):
            document_id = str(uuid.uuid4())
            for version, payload in enumerate(trail):
                store.Append(
                    AppendRequest(document_id=document_id, expected_version=version, payloads=[packed(payload)])
                )

        return rate(write, documents)


def through_grpc_alone(url, documents):
    """The ceiling: as many calls that do nothing."""
    with harness.services(url) as running:
        tokens = TokenServiceStub(running.channel())
        return rate(lambda trail: [tokens.GetCaller(GetCallerRequest()) for _ in trail], documents)


def through_eventsourcing(url, documents):
    given = psycopg.conninfo.conninfo_to_dict(url) | {"password": "none", "pool_size": str(WRITERS)}
    settings = {f"POSTGRES_{name.upper()}": value for name, value in given.items()}
    application = Application({"PERSISTENCE_MODULE": "eventsourcing.postgres"} | settings)

    def write(trail):
        paper = Paper(to_json(trail[0]))
        application.save(paper)
        for payload in trail[1:]:
            paper.change(to_json(payload))
            application.save(paper)

    try:
        return rate(write, documents)
    finally:
        application.close()


def run(seed, quick):
    with harness.postgres() as server:
        for documents in (200,) if quick else (200, 2000):
            ours, theirs = (way(server.new_database(), documents) for way in (through_ablage, through_eventsourcing))
            figure = f"{ours / theirs:.2f} times eventsourcing ({ours:.0f} and {theirs:.0f} a second)"
            yield Row(f"{5 * documents:,} appends by {WRITERS} writers", figure, "at least 1", ours >= theirs)
        empty = through_grpc_alone(server.new_database(), documents)
        yield Row("gRPC calls that do nothing", f"{empty / theirs:.2f} times eventsourcing ({empty:.0f} a second)")

"""Appends a second through gRPC, with projection and queue, beside the eventsourcing library on the same PostgreSQL.

Eight writers each write the five events of one document after another, one event at a time, and wait until it is
committed before they send the next. Ablage's writers are asyncio tasks. The library blocks, so its writers are threads.
"""

import asyncio
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from ablage.v1.event_store_service_pb2 import AppendRequest
from ablage.v1.event_store_service_pb2_grpc import EventStoreServiceStub
from ablage_common import access, channels, context
from ablage_common.settings import ServiceSettings
from ablage_gateway.transcoding import to_json
from benchmarks.table import Row
from tests import harness
from tests.histories import packed, until_filed

WRITERS = 8
ROUNDS = 3
METADATA = access.credentials(harness.SERVICE_TOKEN, context.Context())


class Paper(Aggregate):
    def __init__(self, payload):
        self.payload = payload

    @event("Changed")
    def change(self, payload):
        self.payload = payload


def rate(write, documents):
    """`write` runs the writers, each with its share of the trails."""
    shares = [[until_filed() for _ in range(documents // WRITERS)] for _ in range(WRITERS)]
    started = time.perf_counter()
    write(shares)
    return sum(len(trail) for share in shares for trail in share) / (time.perf_counter() - started)


def requests_of(trails):
    for trail in trails:
        document_id = str(uuid.uuid4())
        for version, payload in enumerate(trail):
            yield AppendRequest(document_id=document_id, expected_version=version, payloads=[packed(payload)])


async def by_stream(store, trails):
    stream = store.AppendEach(metadata=METADATA)
    for request in requests_of(trails):
        await stream.write(request)
        await stream.read()
    await stream.done_writing()
    await stream.read()


async def by_calls(store, trails):
    for request in requests_of(trails):
        await store.Append(request, metadata=METADATA)


@contextmanager
def ablage(url):
    async def together(writer, shares):
        settings = ServiceSettings(service_token=harness.SERVICE_TOKEN)
        async with channels.connect_async(running.settings["events_address"], settings) as channel:
            await asyncio.gather(*(writer(EventStoreServiceStub(channel), share) for share in shares))

    with harness.services(url) as running, asyncio.Runner() as runner:
        yield {
            "a stream for each writer": lambda shares: runner.run(together(by_stream, shares)),
            "a call for each event": lambda shares: runner.run(together(by_calls, shares)),
        }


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
        with ThreadPoolExecutor(WRITERS) as pool:
            yield lambda shares: list(pool.map(write, shares))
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

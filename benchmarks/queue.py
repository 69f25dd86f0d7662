"""How the queue's throughput holds up under many workers and many jobs, and what a document costs each service.

Simulated workers claim OCR jobs from a real events service over gRPC and complete them at once. They report a single
line of text, so that indexing does not hide the queue's own cost.
"""

import asyncio
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil

from ablage.v1 import queue_service_pb2 as pb
from ablage.v1.event_pb2 import DocumentReceived, OCRCompleted, TextExtracted
from ablage.v1.queue_service_pb2_grpc import QueueServiceStub
from ablage_common import access, channels, context
from ablage_common.settings import ServiceSettings
from ablage_events import schema
from ablage_events.search.schema import entries
from ablage_events.store import Store
from benchmarks import stock
from benchmarks.table import Row
from tests import harness, paper

WORKERS = (1, 8, 64)
SHORT = 1000
KEPT = 0.8
MODEL_ID, MODEL_HASH = str(uuid.UUID(int=1)), "f" * 64
# The copies have no payloads and no text, which the queue never reads.
COPIED = (schema.documents, schema.events, entries, schema.jobs)
OWN_VALUES = {
    "id": "new_id",
    "document_id": "new_id",
    "sha256": "new_hash",
    "created_at": "created_at + number * interval '1 microsecond'",
    "due_at": "due_at + number * interval '1 microsecond'",
    "stage": "'ocr'",
    "state": f"""overlay(overlay(state PLACING new_id::text::bytea FROM position('{MODEL_ID}' IN state))
        PLACING new_hash::bytea FROM position('{MODEL_HASH}' IN state))""",
}


class Backlog:
    """An archive in which scans wait for OCR. They are copies, made in SQL, of one that came in the usual way."""

    def __init__(self, services, waiting):
        self.services = services
        self._engine = stock.connect(services.database_url)
        self._copies = 0
        with Store(self._engine).edit(MODEL_ID, create=True) as trail:
            received = DocumentReceived(filename="scan.pdf", mime_type="application/pdf", sha256=MODEL_HASH)
            trail.append(received, TextExtracted(needs_ocr=True, page_count=1))
            trail.connection.execute(schema.jobs.update().values(stage="model"))
        # Building an index at once is many times faster than growing it.
        tables = ", ".join(f"'{table.name}'" for table in COPIED)
        with self._engine.connect() as connection:
            indexes = connection.exec_driver_sql(
                f"SELECT indexname, indexdef FROM pg_indexes WHERE tablename IN ({tables}) "
                "AND indexname NOT IN (SELECT conname FROM pg_constraint)"
            ).all()
        self._run(f"DROP INDEX {name}" for name, _ in indexes)
        self.add(waiting)
        self._run(definition for _, definition in indexes)
        self._run(["VACUUM ANALYZE"])
        self._run(["CHECKPOINT"])

    def add(self, count):
        copies = f"""(SELECT number, md5(number::text)::uuid AS new_id, lpad(number::text, 64, '0') AS new_hash
            FROM generate_series({self._copies + 1}, {self._copies + count}) AS number) AS copies"""
        self._copies += count
        self._run(
            f"INSERT INTO {table.name} ({', '.join(table.c.keys())}) "
            f"SELECT {', '.join(OWN_VALUES.get(column.name, column.name) for column in table.c)} "
            f"FROM {table.name}, {copies} WHERE {table.c[0].name} = '{MODEL_ID}'"
            for table in COPIED
        )

    def _run(self, statements):
        def run(statement):
            with self._engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
                # A replica checks no foreign keys.
                connection.exec_driver_sql("SET session_replication_role = replica; SET maintenance_work_mem = '256MB'")
                connection.exec_driver_sql(statement)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(run, statements))


async def work_off(backlog, workers, count):
    """Jobs per second. As many are then added, so that the queue keeps its length."""
    metadata = access.credentials(harness.SERVICE_TOKEN, context.current())
    turns = iter(range(count))

    async def worker(queue):
        for _ in turns:
            job = (await queue.Claim(pb.ClaimRequest(stages=["ocr"], wait_seconds=5), metadata=metadata)).job
            done = pb.CompleteRequest(lease=job.lease, text="Sehr geehrte Damen und Herren")
            done.payload.Pack(OCRCompleted(engine="ocrmypdf", page_count=1))
            await queue.Complete(done, metadata=metadata)

    settings = ServiceSettings(service_token=harness.SERVICE_TOKEN)
    async with channels.connect_async(backlog.services.settings["events_address"], settings) as channel:
        await channel.channel_ready()
        started = time.perf_counter()
        await asyncio.gather(*(worker(QueueServiceStub(channel)) for _ in range(workers)))
        seconds = time.perf_counter() - started
    backlog.add(count)
    return count / seconds


def cpu_ms(process):
    """With that of its children, living or ended."""
    top, seconds = psutil.Process(process.pid), 0
    for each in (top, *top.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(each.cpu_times()[:4])
    return 1000 * seconds


def throughput(postgres, long, count, rounds):
    rates = {(waiting, workers): [] for waiting in (SHORT, long) for workers in WORKERS}
    spent = dict.fromkeys(rates, 0)
    with ExitStack() as stack:
        backlogs = {
            n: Backlog(stack.enter_context(harness.services(postgres.new_database())), n) for n in (SHORT, long)
        }
        for backlog in backlogs.values():
            asyncio.run(work_off(backlog, max(WORKERS), count))
        # In turns, so that a change in the machine's speed falls on all alike.
        for _ in range(rounds):
            for waiting, workers in rates:
                servers = (backlogs[waiting].services.events, postgres.process)
                before = sum(map(cpu_ms, servers))
                rates[waiting, workers].append(asyncio.run(work_off(backlogs[waiting], workers, count)))
                spent[waiting, workers] += (sum(map(cpu_ms, servers)) - before) / count / rounds

    rate = {key: statistics.median(values) for key, values in rates.items()}
    for (waiting, workers), value in rate.items():
        figure = f"{value:.0f} a second, {spent[waiting, workers]:.1f} ms of CPU each"
        yield Row(f"Claim and complete, {workers} at once, {waiting:,} waiting", figure)
    most = WORKERS[-1]
    crowded = min(rate[waiting, most] / max(rate[waiting, n] for n in WORKERS[:-1]) for waiting in backlogs)
    backed_up = min(rate[long, workers] / rate[SHORT, workers] for workers in WORKERS)
    for work, ratio in (
        (f"{most} workers against the best of fewer", crowded),
        (f"{long:,} waiting jobs against {SHORT:,}", backed_up),
    ):
        yield Row(f"{work}, worst case", f"{ratio:.2f} times the throughput", f"at least {KEPT}", ratio >= KEPT)


def costs(postgres, seed, count):
    """Letters with a text layer go through the real services. A scan adds one claim and completion, and its OCR."""
    letters = [paper.text_pdf(stock.letter(seed, number)[1]) for number in range(count + 5)]
    with harness.services(postgres.new_database()) as services, ThreadPoolExecutor(4) as pool:
        parts = {name: getattr(services, name) for name in ("events", "ingest", "gateway")}
        parts |= {"PostgreSQL": postgres.process, "the workers": services.work("extract,enrich,index,file")}
        list(pool.map(services.api.file, letters[count:]))
        before = {name: cpu_ms(process) for name, process in parts.items()}
        list(pool.map(services.api.upload, letters[:count]))
        harness.eventually(lambda: services.api.get("/v1/status").json()["counts"]["filed"] == len(letters), pause=0.5)
        for name, process in parts.items():
            yield Row(
                f"CPU of {name} for a letter, upload to filed", f"{(cpu_ms(process) - before[name]) / count:.1f} ms"
            )


def run(seed, quick):
    with harness.postgres() as postgres:
        yield from costs(postgres, seed, 30 if quick else 150)
        yield from throughput(postgres, *((20_000, 200, 1) if quick else (1_000_000, 400, 5)))

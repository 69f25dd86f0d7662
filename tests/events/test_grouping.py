"""Appends that share a transaction end as each would have alone."""

import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.errors import UniqueViolation
from sqlalchemy import text

from ablage.v1 import event_pb2 as e
from ablage_common import context
from ablage_common.errors import Conflict, Invalid, NotFound, Unavailable
from ablage_events import audit
from ablage_events.grouping import Appender
from ablage_events.search.entries import WORDS_LOCK
from tests.harness import eventually
from tests.histories import corrected, received, stored, until_filed


@pytest.fixture
def appender(store):
    return Appender(store)


@pytest.fixture
def together(store, appender):
    """Gives the futures of these appends, which form one group because the group before them is held up."""

    def append(number, document_id, version, *payloads):
        with context.within(context.Context(actor=f"writer {number}")):
            return appender.append(document_id, version, payloads, f"Text {number}")

    def run(*appends):
        with ThreadPoolExecutor(len(appends) + 1) as pool, store.engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WORDS_LOCK})")
            pool.submit(append, -1, new_id(), 0, received())
            eventually(lambda: connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
            futures = []
            for number, each in enumerate(appends):
                futures.append(pool.submit(append, number, *each))
                eventually(lambda: len(appender._waiting) == len(futures), pause=0.001)
        return futures

    return run


def new_id():
    return str(uuid.uuid4())


def faults(store):
    with store.engine.connect() as connection:
        ids = connection.scalars(text("SELECT DISTINCT document_id::text FROM events")).all()
        return [fault for each in ids for fault in audit.check(connection, each).faults]


def transactions(store, ids):
    with store.engine.connect() as connection:
        query = text("SELECT count(DISTINCT xmin::text) FROM documents WHERE id::text = ANY(:ids)")
        return connection.scalar(query, {"ids": ids})


def test_a_group_is_one_transaction_in_which_each_keeps_its_actor_and_text(store, together):
    ids = [new_id(), stored(store, received()), stored(store, *until_filed())]
    futures = together(
        (ids[0], 0, received(), e.TextExtracted()), (ids[1], 1, e.TextExtracted()), (ids[2], 5, corrected(title="Neu"))
    )
    assert [future.result() for future in futures] == [store.state(each) for each in ids]
    assert transactions(store, ids) == 1
    assert [store.records(each)[-1].actor for each in ids] == ["writer 0", "writer 1", "writer 2"]
    assert [store.text(each) for each in ids] == ["Text 0", "Text 1", ""]
    assert faults(store) == []


def test_a_refused_append_leaves_nothing_and_harms_no_other(store, together):
    stale, unfit, fine = (stored(store, received()) for _ in range(3))
    futures = together(
        (stale, 7, corrected(title="a")),
        (unfit, 1, corrected(title="b"), e.DocumentIndexed()),
        (new_id(), 1, corrected(title="c")),
        (fine, 1, corrected(title="first")),
        (fine, 1, corrected(title="second")),
    )
    assert [type(future.exception()) for future in futures] == [Conflict, Invalid, NotFound, type(None), Conflict]
    assert [len(store.records(each)) for each in (stale, unfit, fine)] == [1, 1, 2]
    assert store.state(fine).document.title == "first"


def test_an_append_that_breaks_a_constraint_fails_alone(store, together):
    first = received()
    stored(store, first)
    twin, other = together((new_id(), 0, first), (new_id(), 0, received()))
    assert isinstance(twin.exception(), UniqueViolation)
    assert store.state(other.result().document.id).document.version == 1


def test_a_second_start_of_a_locked_document_holds_up_no_other(store, appender):
    locked, free = stored(store, received()), stored(store, received())
    with ThreadPoolExecutor() as pool, store.edit(locked) as trail:
        repeated = pool.submit(appender.append, locked, 0, [received()], "")
        eventually(lambda: trail.connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
        assert appender.append(free, 1, [corrected(title="now")], "").document.title == "now"
    assert isinstance(repeated.exception(), Conflict)


def test_a_large_document_goes_alone(store, together):
    ids = [stored(store, received(), corrected(note=note)) for note in ("lang " * 5000, "kurz", "kurz")]
    futures = together(*((each, 2, corrected(title="Neu")) for each in ids))
    assert [future.result().document.version for future in futures] == [3, 3, 3]
    assert (transactions(store, ids), transactions(store, ids[1:])) == (2, 1)


def test_a_locked_document_holds_up_only_its_own_append(store, appender):
    locked, free = stored(store, received()), stored(store, received())
    with ThreadPoolExecutor() as pool:
        with store.edit(locked) as trail:
            waiting = pool.submit(appender.append, locked, 2, [corrected(title="later")], "")
            eventually(lambda: trail.connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
            assert appender.append(free, 1, [corrected(title="now")], "").document.title == "now"
            trail.append(corrected(title="earlier"))
        assert waiting.result().document.title == "later"


def test_a_group_that_loses_its_connection_before_the_commit_is_written_one_by_one(store, appender):
    document_id = stored(store, received())
    with store.engine.connect() as connection, store.engine.connect() as doomed:
        pid = doomed.scalar(text("SELECT pg_backend_pid()"))
        doomed.close()
        connection.execute(text("SELECT pg_terminate_backend(:pid, 60000)"), {"pid": pid})
        assert appender.append(document_id, 1, [corrected(title="a")], "").document.version == 2


def test_a_commit_of_unknown_outcome_is_not_repeated(store, appender):
    document_id = stored(store, received())
    with store.engine.begin() as connection:
        connection.exec_driver_sql("""
            CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60); RETURN NEW; END';
            CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE ON documents INITIALLY DEFERRED
                FOR EACH ROW WHEN (NEW.title = 'fatal') EXECUTE FUNCTION die()
        """)
    with pytest.raises(Unavailable, match="during the commit"):
        appender.append(document_id, 1, [corrected(title="fatal")], "")
    assert appender.append(document_id, 1, [corrected(title="b")], "").document.version == 2


def test_racing_writers_lose_no_append_that_was_answered(store, appender):
    ids = [stored(store, received()) for _ in range(4)]

    def write(seed):
        chance, answered = random.Random(seed), []
        for number in range(40):
            document_id, title = chance.choice(ids), f"Titel {seed} {number}"
            version = store.state(document_id).document.version
            # A short id goes past the groups, so both ways meet.
            reference = chance.choice([document_id, document_id, document_id[:8]])
            try:
                appender.append(reference, version, [corrected(title=title)], "")
            except Conflict:
                continue
            answered.append((document_id, version + 1, title))
        return answered

    with ThreadPoolExecutor(6) as pool:
        answered = [each for some in pool.map(write, range(6)) for each in some]
    recorded = [(each, r.seq, r.payload["details"]["title"]) for each in ids for r in store.records(each, after_seq=1)]
    assert len(answered) >= 40
    assert sorted(answered) == sorted(recorded)
    assert faults(store) == []

import hashlib
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import ProgrammingError

from ablage.v1 import event_pb2 as e
from ablage_common.errors import CannotStart, Invalid, NotFound
from ablage_events import chain, database, schema
from ablage_events.settings import DatabaseSettings
from tests.histories import NOW, received, stored


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET actor = 'someone else'",
        "DELETE FROM events",
        "TRUNCATE events CASCADE",
        "UPDATE payloads SET payload = '{}'",
        "DELETE FROM payloads",
        "TRUNCATE payloads",
    ],
)
def test_the_database_refuses_to_change_history(store, statement):
    stored(store, received())
    with pytest.raises(ProgrammingError, match="append-only"), store.engine.begin() as connection:
        connection.execute(text(statement))


def test_the_hashed_bytes_are_those_that_the_docs_define():
    record = chain.seal("the-id", 2, b"\x01\x02", e.EnrichmentSkipped(reason="Müde"), b"salt", "anna", NOW)
    digest = hashlib.sha256('salt{"reason":"Müde"}'.encode()).hexdigest()
    envelope = f'["0102","the-id",2,"EnrichmentSkipped",1,"2025-06-01T12:00:00.000000Z","anna","{digest}"]'
    assert record.hash == hashlib.sha256(envelope.encode()).digest()


def test_the_text_is_stored_beside_its_event_and_without_nul(store):
    document_id = stored(store, received(filename="a\0.pdf"), e.TextExtracted(), text="secret\0 words")
    first, second = store.records(document_id)
    assert (first.payload["filename"], store.text(document_id)) == ("a.pdf", "secret words")
    assert second.payload["text_sha256"] == hashlib.sha256(b"secret words").hexdigest()
    assert "secret" not in str(second)


def test_a_short_id_must_fit_exactly_one_document(store):
    for start in ("abcdef1", "abcdef2"):
        with store.edit(str(uuid.UUID(start.ljust(32, "0"))), create=True) as trail:
            trail.append(received())
    assert store.state("ABCDEF2").document.id == trail.document_id
    with pytest.raises(Invalid, match="Several"):
        store.state("abcdef")
    for unknown in ("abcdef3", "abc", "'; --"):
        with pytest.raises(NotFound):
            store.state(unknown)


@pytest.mark.filterwarnings("ignore:.*(expression|operator class)")
def test_the_migrations_build_the_declared_schema(engine):
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_replicas_can_migrate_at_the_same_moment(database_url):
    engine = database.connect(DatabaseSettings(database_url=database_url))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(database.migrate, [engine] * 4))
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM alembic_version")) == 1
    engine.dispose()


def test_a_database_from_a_newer_release_is_left_alone(engine):
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CannotStart, match="newer"):
        database.migrate(engine)

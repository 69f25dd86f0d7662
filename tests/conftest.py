import signal

import pytest
from hypothesis import HealthCheck, settings

from ablage_events import database
from ablage_events.settings import DatabaseSettings
from ablage_events.store import Store
from tests import harness

# A shell's background jobs ignore SIGINT and pass that on, but some tests press Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with harness.postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """An empty database of the test's own."""
    return postgres.new_database()


@pytest.fixture
def engine(database_url):
    engine = database.connect(DatabaseSettings(database_url=database_url))
    database.migrate(engine)
    yield engine
    engine.dispose()


@pytest.fixture
def store(engine):
    return Store(engine)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """One `ablage up` that all tests share. Each brings files of its own, and assumes nothing about the others'."""
    with harness.up(tmp_path_factory.mktemp("archive"), backoff_seconds=0.05, max_attempts=3) as api:
        yield api

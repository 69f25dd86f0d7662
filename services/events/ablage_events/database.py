"""The connection to PostgreSQL, and bringing its schema up to date."""

from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import (
    Connection,
    Engine,
    PoolProxiedConnection,
    QueuePool,
    create_engine,
    event,
    exc,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.engine import ExceptionContext

from ablage_common.errors import Busy, CannotStart, Unavailable
from ablage_events.settings import DatabaseSettings

MIGRATIONS = Path(__file__).with_name("migrations")
# Any number, the same in every replica.
MIGRATION_LOCK = 0xAB1A6E

# The first time-out frees the rows that a frozen replica has locked. The second gives back the memory of connections
# that only a burst needed; the pool replaces each connection before it could have been idle that long.
SESSION = """
    SET timezone = 'UTC'; SET jit = off;
    SET idle_in_transaction_session_timeout = '60s'; SET idle_session_timeout = '75s'
"""
RECYCLE_SECONDS = 60


class _Pool(QueuePool):
    def connect(self) -> PoolProxiedConnection:
        try:
            return super().connect()
        except exc.TimeoutError:
            raise Busy("All connections to the database are in use. Try again shortly.") from None


def connect(settings: DatabaseSettings) -> Engine:
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise CannotStart("ABLAGE_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        poolclass=_Pool,
        pool_size=settings.database_connections,
        max_overflow=0,
        pool_use_lifo=True,
        pool_recycle=RECYCLE_SECONDS,
        connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        # Parameters hold documents' text, and errors reach the log.
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: psycopg.Connection[Any], _: object) -> None:
        connection.execute(SESSION)
        connection.commit()

    @event.listens_for(engine, "handle_error")
    def explain(error: ExceptionContext) -> None:
        if isinstance(error.original_exception, psycopg.OperationalError) or error.is_disconnect:
            raise _away(error.original_exception)

    return engine


def run(connection: Connection, statement: str, *parameters: object) -> list[Any]:
    """Goes straight to psycopg, and raises its errors. SQLAlchemy's work on a statement slows appends by a tenth."""
    driver: Any = connection.connection.driver_connection
    try:
        return list(driver.execute(statement, parameters, binary=True).fetchall())
    except psycopg.Error as error:
        if isinstance(error, psycopg.OperationalError) or driver.broken:
            raise _away(error) from error
        raise


def _away(error: BaseException) -> Unavailable:
    cause = str(error).partition("\n")[0]
    return Unavailable(f"The database is not available ({cause}). Try again shortly.")


def allow_long_idling(connection: Connection) -> None:
    """A transaction looks idle while Python analyses a text, which takes up to a minute for the longest."""
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '15min'")


def migrate(engine: Engine) -> None:
    """Safe when replicas start together: one migrates in a single transaction, and the others wait for it."""
    newest = max(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        known = inspect(connection).has_table("alembic_version")
        found = connection.scalar(text("SELECT version_num FROM alembic_version")) if known else ""
        if found > newest:
            raise CannotStart(f"The database is from a newer Ablage (schema {found}). Install that version again.")
        if found < newest:
            if connection.scalar(text("SHOW server_encoding")) != "UTF8":
                raise CannotStart("The database must use UTF-8. Create it with: createdb --encoding=UTF8 -T template0")
            # Most starts have nothing to migrate, and save Alembic's time and memory.
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, "head")

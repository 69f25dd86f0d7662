"""A moment up to which the history is complete."""

import time
from datetime import datetime

from sqlalchemy import Connection, text

from ablage_events.store import CLOCK

POLL_SECONDS = 0.01

# SELECT FOR UPDATE takes this lock on the table, whether or not it finds a row, and holds it past its commit.
_WRITERS = text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND relation = 'documents'::regclass AND mode = 'RowShareLock'
""")


def settle(connection: Connection) -> datetime:
    """An event gets its time before it is committed, so wait for the writers that may hold an earlier one."""
    now: datetime = connection.execute(CLOCK).scalar_one()
    writers = set(connection.scalars(_WRITERS))
    while writers:
        time.sleep(POLL_SECONDS)
        writers &= set(connection.scalars(_WRITERS))
    return now

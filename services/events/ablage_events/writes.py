"""Collects what a transaction writes, for any number of documents, and sends it in as few statements as it can.

A statement costs several times as much as a row, in Python and in PostgreSQL.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import orjson
from psycopg.types.json import Json
from sqlalchemy import Connection, Table

from ablage_events import database

# The condition for a step whose rows hold nothing but a `document_id`.
LISTED = "document_id = ANY(ARRAY(SELECT document_id FROM json_to_recordset(%s) AS (document_id uuid)))"


class Turn(IntEnum):
    # A document's row is the first lock that any writer takes, which keeps them from waiting in a circle.
    FIRST = 0
    USUAL = 1
    # In a second statement, which sees all that was committed before the first one got its locks.
    AFTERWARDS = 2


@dataclass(frozen=True, eq=False)
class Step:
    """A statement with a RETURNING clause. Its one parameter is a JSON array of rows.

    Steps that share a statement do not see each other's rows.
    """

    sql: str
    turn: Turn = Turn.USUAL


def rows_of(table: Table) -> str:
    return f"json_populate_recordset(NULL::{table.name}, %s)"


def inserting(table: Table) -> str:
    columns = ", ".join(table.c.keys())
    return f"INSERT INTO {table.name} ({columns}) SELECT {columns} FROM {rows_of(table)}"


def replacing(table: Table) -> str:
    """The clause by which an INSERT replaces the row that has its key."""
    (key,) = table.primary_key
    changes = ", ".join(f"{column.name} = excluded.{column.name}" for column in table.c if column is not key)
    return f"ON CONFLICT ({key.name}) DO UPDATE SET {changes}"


class Writes:
    """Holds at most one change of each document."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._rows: dict[Step, list[Mapping[str, object]]] = defaultdict(list)

    def add(self, step: Step, row: Mapping[str, object]) -> None:
        self._rows[step].append(row)

    def send(self) -> None:
        # Any order within a turn will do. A fixed one keeps the number of prepared statements small.
        ordered = sorted(self._rows, key=lambda step: (step.turn, step.sql))
        for _, together in itertools.groupby(ordered, lambda step: step.turn is Turn.AFTERWARDS):
            steps = tuple(together)
            database.run(self.connection, _statement(steps), *(Json(self._rows.pop(step), _encode) for step in steps))


@cache
def _statement(steps: tuple[Step, ...]) -> str:
    """PostgreSQL runs each step when its rows are counted, and would otherwise choose the order itself."""
    named = ", ".join(f"step{number} AS ({step.sql})" for number, step in enumerate(steps))
    counts = " + ".join(f"(SELECT count(*) FROM step{number})" for number in range(len(steps)))
    return f"WITH {named} SELECT {counts}"


def _encode(rows: object) -> bytes:
    return orjson.dumps(rows, default=lambda binary: f"\\x{binary.hex()}")

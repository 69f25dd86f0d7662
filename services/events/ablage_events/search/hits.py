"""The SQL that counts hits and reads them in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, text

from ablage.v1.search_service_pb2 import Facets
from ablage_events.search.selection import DATE_OR_FIRST, DATE_OR_LAST, Selection

MAX_COUNT = 5000
# Each candidate for a phrase has its text read.
MAX_PHRASE_COUNT = 500
MAX_FACET_VALUES = 100


@dataclass(frozen=True)
class Order:
    # SQL expressions with their types. The last makes the order total.
    keys: Mapping[str, str]
    descending: bool

    @property
    def sql(self) -> str:
        return ", ".join(f"{key} DESC" if self.descending else key for key in self.keys)

    def compare(self, operator: str, name: str) -> str:
        """A condition against the key whose values are the parameters name0, name1 and so on."""
        values = (f"CAST(:{name}{number} AS {kind})" for number, kind in enumerate(self.keys.values()))
        return f"({', '.join(self.keys)}) {operator} ({', '.join(values)})"


_ARRIVAL = {"created_at": "timestamptz", "document_id": "uuid"}
NEWEST = Order(_ARRIVAL, descending=True)
ORDERS = {
    "newest": NEWEST,
    "oldest": Order(_ARRIVAL, descending=False),
    "date": Order({DATE_OR_FIRST: "date", **_ARRIVAL}, descending=True),
    "date_asc": Order({DATE_OR_LAST: "date", **_ARRIVAL}, descending=False),
    "title": Order({"title_key": "text", **_ARRIVAL}, descending=False),
}

Key = Sequence[Any]


@dataclass(frozen=True)
class Range:
    """A stretch of an order. A missing end is open."""

    after: Key = ()
    first: Key = ()
    last: Key = ()

    def sql(self, order: Order) -> tuple[str, dict[str, object]]:
        operators = ("<", "<=", ">=") if order.descending else (">", ">=", "<=")
        ends = [(name, op, key) for (name, key), op in zip(vars(self).items(), operators, strict=True) if key]
        parameters = {f"{name}{number}": value for name, _, key in ends for number, value in enumerate(key)}
        return "".join(f" AND {order.compare(op, name)}" for name, op, _ in ends), parameters


_SHORT_COLUMNS = "document_id, created_at, doc_date, trashed, title_key, correspondent, tags"


class Hits:
    """The entries that pass a request's filters. Each method also takes a tsquery, which may be empty."""

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self._connection = connection
        self._selection = selection
        self.max_count = MAX_PHRASE_COUNT if selection.phrases else MAX_COUNT

    def count(self, tsquery: str) -> int:
        """Stops at one more than `max_count`."""
        statement = f"SELECT count(*) FROM ({self._select(tsquery, '')}) AS hit"
        count: int = self._run(statement, tsquery=tsquery, limit=self.max_count + 1)[0][0]
        return count

    def keys(self, tsquery: str, order: Order, within: Range, limit: int) -> list[Key]:
        """The keys of the first hits. Each ends in the document's id."""
        condition, ends = within.sql(order)
        statement = f"SELECT {', '.join(order.keys)} FROM ({self._select(tsquery, condition, order)}) AS hit"
        return [
            tuple(row) for row in self._run(f"{statement} ORDER BY {order.sql}", tsquery=tsquery, limit=limit, **ends)
        ]

    def scores(self, ids: Sequence[Any], points: Sequence[tuple[str, int]], earlier: Sequence[str]) -> dict[Any, int]:
        """The score of each document that matches none of the earlier tsqueries."""
        tsqueries = {f"q{n}": tsquery for n, tsquery in enumerate([*(tsquery for tsquery, _ in points), *earlier])}
        matches = [f"lexemes @@ CAST(:{name} AS tsquery)" for name in tsqueries]
        score = " + ".join(f"{n} * CAST({match} AS int)" for match, (_, n) in zip(matches, points, strict=False))
        # The concatenation fetches the vector once, instead of once for each tsquery.
        statement = f"""
            SELECT document_id, {score} FROM (
                SELECT document_id, lexemes || CAST('' AS tsvector) AS lexemes FROM search_entries
                WHERE document_id = ANY (:ids) OFFSET 0
            ) AS hit WHERE NOT ({" OR ".join(matches[len(points) :]) or "false"})
        """
        return {row[0]: row[1] for row in self._run(statement, ids=list(ids), **tsqueries)}

    def facets(self, tsquery: str) -> Facets:
        """Of the newest `max_count` hits."""
        statement = f"""
            WITH hit AS ({self._select(tsquery, "", NEWEST)})
            (SELECT 'tags', tag, count(*) FROM hit, unnest(tags) AS tag GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT :values)
            UNION ALL
            (SELECT 'correspondents', correspondent, count(*) FROM hit WHERE correspondent <> ''
             GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT :values)
            UNION ALL
            (SELECT 'years', CAST(year AS text), count(*) FROM hit, date_part('year', doc_date) AS year
             WHERE year IS NOT NULL GROUP BY year ORDER BY year DESC LIMIT :values)
        """
        facets = Facets()
        for facet, name, count in self._run(statement, tsquery=tsquery, limit=self.max_count, values=MAX_FACET_VALUES):
            getattr(facets, facet).add(name=name, count=count)
        return facets

    def _select(self, tsquery: str, condition: str, order: Order | None = None) -> str:
        selection = self._selection
        columns = f"{_SHORT_COLUMNS}, passages, details" if selection.phrases else _SHORT_COLUMNS
        # The planner does not know what fetching a vector costs. OFFSET 0 leaves it only the GIN index.
        matching = (
            f"(SELECT {columns} FROM search_entries WHERE lexemes @@ CAST(:tsquery AS tsquery) OFFSET 0) AS entry"
        )
        statement = (
            f"SELECT {columns} FROM {matching if tsquery else 'search_entries'} WHERE {selection.where}{condition}"
        )
        if order:
            statement += f" ORDER BY {order.sql}"
        if selection.phrases:
            statement = f"SELECT {_SHORT_COLUMNS} FROM ({statement} OFFSET 0) AS candidate WHERE {selection.phrases}"
        return f"{statement} LIMIT :limit"

    def _run(self, statement: str, **parameters: object) -> Sequence[Row[Any]]:
        return self._connection.execute(text(statement), self._selection.parameters | parameters).all()

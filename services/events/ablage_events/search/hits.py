"""The SQL that counts hits and reads them in order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, text

from ablage.v1.search_service_pb2 import Count, Facets
from ablage_events.search.schema import DATE_OR_FIRST, DATE_OR_LAST
from ablage_events.search.selection import Selection

SAMPLE = 64
# Walking further along an order costs more than it saves.
MAX_REACH = 30_000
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


_MATCHES = "lexemes @@ CAST(:tsquery AS tsquery)"


class Hits:
    """The entries that pass a request's filters. Each method also takes a tsquery, which may be empty."""

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self._connection = connection
        self._selection = selection
        self._many = False
        self.max_count = selection.max_count

    def count(self, tsquery: str) -> int:
        """Stops at one more than `max_count`."""
        count: int = self._run(self._select("count(*)", tsquery), tsquery=tsquery, limit=self.max_count + 1)[0][0]
        self._many = count > self.max_count
        return count

    def keys(self, tsquery: str, order: Order, within: Range, limit: int) -> list[Key]:
        """The keys of the first hits. Each ends in the document's id."""
        return [tuple(row) for row in self._first(", ".join(order.keys), tsquery, order, within, limit)]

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
        # Python splits a string several times faster than the driver reads an array. No label has a line break.
        columns = "array_to_string(tags, E'\\n'), correspondent, CAST(date_part('year', doc_date) AS text)"
        rows = self._first(columns, tsquery, NEWEST, Range(), self.max_count)
        tags = Counter("\n".join([row[0] for row in rows]).split("\n"))
        correspondents, years = Counter(row[1] for row in rows), Counter(row[2] for row in rows)
        newest_first = sorted(filter(None, years), key=int, reverse=True)[:MAX_FACET_VALUES]
        return Facets(
            tags=_most_used(tags),
            correspondents=_most_used(correspondents),
            years=[Count(name=year, count=years[year]) for year in newest_first],
        )

    def _first(self, columns: str, tsquery: str, order: Order, within: Range, limit: int) -> Sequence[Sequence[Any]]:
        """GIN gives all hits, in no order. Where they are many, most need not be fetched and sorted."""
        if tsquery and self._many and not within.last and (last := self._likely_end(tsquery, order, within, limit)):
            rows = self._first(columns, tsquery, order, replace(within, last=last), limit)
            if len(rows) == limit:
                return rows
        condition, ends = within.sql(order)
        return self._run(self._select(columns, tsquery, condition, order), tsquery=tsquery, limit=limit, **ends)

    def _likely_end(self, tsquery: str, order: Order, within: Range, limit: int) -> Key:
        """A key by which there should be twice as many hits as wanted, judged by the first entries of the order."""
        condition, ends = within.sql(order)
        along = f"search_entries WHERE {self._selection.where}{condition} ORDER BY {order.sql}"
        sample = f"SELECT count(*) FROM (SELECT lexemes FROM {along} LIMIT {SAMPLE}) AS entry WHERE {_MATCHES}"
        found = self._run(sample, tsquery=tsquery, **ends)[0][0]
        if not found or (reach := 2 * limit * SAMPLE // found) > MAX_REACH:
            return ()
        rows = self._run(f"SELECT {', '.join(order.keys)} FROM {along} OFFSET :reach LIMIT 1", reach=reach, **ends)
        return tuple(rows[0]) if rows else ()

    def _select(self, columns: str, tsquery: str, condition: str = "", order: Order | None = None) -> str:
        ordered = f" ORDER BY {order.sql}" if order else ""
        source = f"search_entries WHERE {self._selection.where}{condition}"
        if tsquery:
            # The planner does not know what reading a vector costs. OFFSET 0 hides the order and the limit from it,
            # for which it would read one vector after another.
            source = f"(SELECT * FROM {source} AND {_MATCHES} OFFSET 0) AS entry"
        if self._selection.phrases:
            # Sorted first, so that no more texts are read than it takes to reach the limit.
            source = f"(SELECT * FROM {source}{ordered} OFFSET 0) AS candidate WHERE {self._selection.phrases}"
        return f"SELECT {columns} FROM (SELECT * FROM {source}{ordered} LIMIT :limit) AS hit{ordered}"

    def _run(self, statement: str, **parameters: object) -> Sequence[Sequence[Any]]:
        return self._connection.execute(text(statement), self._selection.parameters | parameters).all()


def _most_used(counts: Counter[str]) -> list[Count]:
    names = sorted(filter(None, counts), key=lambda name: (-counts[name], name))
    return [Count(name=name, count=counts[name]) for name in names[:MAX_FACET_VALUES]]

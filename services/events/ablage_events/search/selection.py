"""The filters of a request, as conditions on an entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage_common.errors import Invalid
from ablage_events import corrections
from ablage_events.fold import STATUSES
from ablage_events.search import indexing
from ablage_events.search.query import Clause
from ablage_events.search.schema import DATE_OR_FIRST

MAX_TAGS = 100
MAX_LIST_COUNT = 5000
MAX_SEARCH_COUNT = 2000
# Each candidate for a phrase has its text read.
MAX_PHRASE_COUNT = 200

_DOCUMENT = "EXISTS (SELECT FROM documents WHERE id = document_id AND {})"


@dataclass(frozen=True)
class Selection:
    # Lexemes that the entry must have.
    labels: list[str]
    # SQL on the short columns.
    where: str
    # SQL that reads the whole text, and so is tried on as few entries as possible. May be empty.
    phrases: str
    parameters: dict[str, object]
    # Counting stops here.
    max_count: int


def select(request: ListDocumentsRequest, clauses: Sequence[Clause]) -> Selection:
    tags = [tag for tag in request.tag if tag.strip()]
    if len(tags) > MAX_TAGS:
        raise Invalid(f"A search can ask for at most {MAX_TAGS} tags.")
    conditions = _status(request.status)
    parameters: dict[str, object] = {}
    if request.enrichment_skipped:
        conditions.append(_DOCUMENT.format("enrichment_skipped"))
    if request.date_from or request.date_to:
        conditions.append(f"{DATE_OR_FIRST} BETWEEN :date_from AND :date_to")
        parameters["date_from"] = max(_date("date_from", request.date_from, date.min), date(1, 1, 2))
        parameters["date_to"] = _date("date_to", request.date_to, date.max)
    # Marks such as § are not indexed. Operators alone are a query that has only been begun.
    if not clauses and request.q.strip(' \t\r\n"„“”*+-'):
        conditions.append("false")
    phrases = []
    for number, clause in enumerate(clause for clause in clauses if clause.phrase):
        parameters[f"phrase{number}"] = f" {clause.phrase} "
        found = f"(strpos(passages, :phrase{number}) > 0 OR strpos(details, :phrase{number}) > 0)"
        phrases.append(f"NOT {found}" if clause.excluded else found)
    labels = indexing.labels(tags, request.correspondent.strip())
    max_count = MAX_PHRASE_COUNT if phrases else MAX_SEARCH_COUNT if clauses else MAX_LIST_COUNT
    return Selection(labels, " AND ".join(conditions), " AND ".join(phrases), parameters, max_count)


def _status(status: str) -> list[str]:
    if status and status not in STATUSES:
        raise Invalid(f"status must be one of {', '.join(STATUSES)}.")
    if status == "trashed":
        return ["trashed"]
    if status == "filed":
        # Nearly all are filed, so the others are quicker to look up.
        return ["NOT trashed", "NOT " + _DOCUMENT.format("status IN ('processing', 'failed')")]
    return [_DOCUMENT.format(f"status = '{status}'")] if status else ["NOT trashed"]


def _date(name: str, value: str, default: date) -> date:
    return date.fromisoformat(corrections.day(name, value)) if value else default

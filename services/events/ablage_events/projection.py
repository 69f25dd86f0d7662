"""Writes what follows from a document's state: its row, its search entry and its job."""

from datetime import UTC, date

from sqlalchemy import Connection, bindparam, delete, func
from sqlalchemy.dialects.postgresql import insert

from ablage.v1.state_pb2 import State
from ablage_events.schema import Moment, documents, jobs
from ablage_events.search import entries

_new_row = insert(documents)
_WRITE_ROW = _new_row.on_conflict_do_update(
    index_elements=[documents.c.id], set_={name: column for name, column in _new_row.excluded.items() if name != "id"}
)

_new_job = insert(jobs).values(due_at=func.coalesce(bindparam("retry_at", type_=Moment), func.clock_timestamp()))
_SCHEDULE = _new_job.on_conflict_do_update(
    index_elements=[jobs.c.document_id],
    set_={name: column for name, column in _new_job.excluded.items() if name != "document_id"},
)
_UNSCHEDULE = delete(jobs).where(jobs.c.document_id == bindparam("id"))


def row(state: State) -> dict[str, object]:
    document = state.document
    return {
        "id": document.id,
        "state": state.SerializeToString(deterministic=True),
        "status": document.status,
        "sha256": document.sha256 or None,
        "created_at": document.created_at.ToDatetime(UTC),
        "title": document.title,
        "tags": list(document.tags),
        "correspondent": document.correspondent,
        "correspondent_confirmed": document.origins.get("correspondent") in ("person", "invoice", "llm"),
        "doc_date": date.fromisoformat(document.doc_date) if document.doc_date else None,
        "enrichment_skipped": bool(document.enrichment_skipped),
        "model": state.model,
        "prompt_version": state.prompt_version,
    }


def write(connection: Connection, before: State, after: State, text: str | None) -> None:
    """`before` is empty for a new document and on a rebuild. `text` is None when it has not changed."""
    connection.execute(_WRITE_ROW, row(after))
    entries.update(connection, before.document if before.document.version else None, after.document, text)


def schedule(connection: Connection, state: State) -> None:
    """Replace the document's job by its next one. That ends any lease on it."""
    document = state.document
    if document.next_stage:
        retry_at = state.retry_at.ToDatetime(UTC) if state.HasField("retry_at") else None
        job = {"document_id": document.id, "stage": document.next_stage, "bulk": state.bulk, "retry_at": retry_at}
        connection.execute(_SCHEDULE, job)
    else:
        connection.execute(_UNSCHEDULE, {"id": document.id})

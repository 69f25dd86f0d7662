"""Writes what follows from a document's state: its row, its search entry and its job."""

from datetime import UTC, date

from ablage.v1.state_pb2 import State
from ablage_events.schema import documents, jobs
from ablage_events.search import entries
from ablage_events.writes import LISTED, Step, Turn, Writes, inserting, replacing, rows_of

_WRITE_ROW = Step(f"{inserting(documents)} {replacing(documents)} RETURNING 1", Turn.FIRST)
_SCHEDULE = Step(f"""
    INSERT INTO jobs (document_id, stage, bulk, due_at)
    SELECT document_id, stage, bulk, coalesce(due_at, clock_timestamp()) FROM {rows_of(jobs)}
    {replacing(jobs)} RETURNING 1
""")
_UNSCHEDULE = Step(f"DELETE FROM jobs WHERE {LISTED} RETURNING 1")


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


def write(writes: Writes, before: State, after: State, text: str | None) -> None:
    """`before` is empty for a new document and on a rebuild. `text` is None when it has not changed.

    A purged document's search entry is left to `entries.erase`.
    """
    writes.add(_WRITE_ROW, row(after))
    if after.document.status != "purged":
        entries.update(writes, before.document if before.document.version else None, after.document, text)


def schedule(writes: Writes, state: State) -> None:
    """Replace the document's job by its next one. That ends any lease on it."""
    document = state.document
    if document.next_stage:
        due_at = state.retry_at.ToDatetime(UTC) if state.HasField("retry_at") else None
        job = {"document_id": document.id, "stage": document.next_stage, "bulk": state.bulk, "due_at": due_at}
        writes.add(_SCHEDULE, job)
    else:
        writes.add(_UNSCHEDULE, {"document_id": document.id})

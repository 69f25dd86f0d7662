"""Whatever happens to a document, replaying its events gives exactly its projection."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details, Invoice
from ablage.v1.state_pb2 import State
from ablage_common.errors import Refusal
from ablage_common.stages import STAGES
from ablage_events import decisions, fold, projection
from ablage_events.schema import documents, jobs
from tests.histories import corrected, received, stored

words = st.text(st.characters(codec="utf-8"), max_size=12)
days = st.dates().map(str) | st.just("")
values = {"title": words, "correspondent": words, "tags": st.lists(words, max_size=3), "doc_date": days}
details = st.builds(Details, **values)
readings = st.lists(st.builds(e.PageReading, page=st.integers(1, 3), method=st.sampled_from(["pending", "unread"])))
invoices = st.none() | st.builds(Invoice, date=days, seller=words)
OUTCOMES = {
    "extract": st.builds(e.TextExtracted, needs_ocr=st.booleans(), details=details, pages=readings, invoice=invoices),
    "ocr": st.builds(e.OCRCompleted, details=details, pages=readings),
    "enrich": st.builds(e.DocumentEnriched, model=words, **values) | st.builds(e.EnrichmentSkipped, reason=words),
    "index": st.builds(e.DocumentIndexed, has_preview=st.booleans()),
}
changes = st.fixed_dictionaries(
    {}, optional=values | {"keep_until": days, "custom_values": st.dictionaries(words, words)}
)
STEPS = ["finish"] * 10 + ["fail", "reprocess", "correct", "restore"] * 2 + ["trash", "purge"]


def next_events(draw, trail):
    state, stage = trail.state, trail.state.document.next_stage
    match draw(st.sampled_from(STEPS)):
        case "finish" if stage == "file":
            return [e.DocumentFiled(path=state.document.path, sha256=state.document.sha256)]
        case "finish" if stage:
            return [draw(OUTCOMES[stage])]
        case "fail" if stage:
            failure = decisions.Failure(draw(words), retryable=draw(st.booleans()))
            return decisions.after_failure(
                state, failure, decisions.RetryPolicy(2, 0.1), trail.now, draw(st.floats(0, 1))
            )
        case "correct":
            return [corrected(**draw(changes))]
        case "trash":
            return [e.DocumentTrashed()]
        case "restore":
            return [e.DocumentRestored()]
        case "purge":
            return [e.DocumentPurged()]
    return [decisions.reprocess(state, draw(st.sampled_from(["", *STAGES])), bulk=draw(st.booleans()))]


@settings(max_examples=60)
@given(data=st.data(), length=st.integers(1, 25))
def test_replay_equals_the_projection_after_any_history(store, data, length):
    document_id = stored(store, received(filename=data.draw(words), tags=data.draw(values["tags"])))
    for _ in range(length):
        with suppress(Refusal), store.edit(document_id) as trail:
            trail.append(*next_events(data.draw, trail), text=data.draw(words))

    records = store.records(document_id)
    replayed = fold.replay(records)
    with store.engine.connect() as connection:
        row = connection.execute(select(documents).where(documents.c.id == document_id)).one()
        job = connection.scalar(select(jobs.c.stage).where(jobs.c.document_id == document_id))
    assert State.FromString(row.state) == replayed
    assert row._asdict() == projection.row(replayed)
    assert (job or "") == replayed.document.next_stage
    assert [record.seq for record in records] == list(range(1, replayed.document.version + 1))

"""The one pure function that turns events into a document, for writing and for replay alike.

No clock, setting or lease enters it. Whatever was decided with their help stands in the event.
"""

from collections.abc import Iterable
from pathlib import PurePosixPath

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details, Document
from ablage.v1.state_pb2 import State
from ablage_common.stages import STAGES
from ablage_events.chain import Record, payload_of

# Of a document that is not purged.
STATUSES = ("processing", "filed", "failed", "trashed")
DETAIL_FIELDS = tuple(field.name for field in Details.DESCRIPTOR.fields)
_BRING_DETAILS = (e.DocumentReceived, e.TextExtracted, e.OCRCompleted, e.DocumentEnriched, e.DocumentCorrected)


def replay(records: Iterable[Record]) -> State:
    state = State()
    for record in records:
        state = apply(state, record)
    return state


def apply(before: State, record: Record) -> State:
    state = State()
    payload = payload_of(record)
    if isinstance(payload, e.DocumentPurged) or payload is None:
        # Nothing but the envelopes is left of a purged document.
        state.document.status = "purged"
        state.document.created_at.CopyFrom(before.document.created_at)
    else:
        state.CopyFrom(before)
        _take(state, payload)
        _show_progress(state)
        if isinstance(payload, _BRING_DETAILS):
            _show_details(state)

    state.head_hash = record.hash.hex()
    state.document.id = record.document_id
    state.document.version = record.seq
    state.document.updated_at.FromDatetime(record.created_at)
    if record.seq == 1:
        state.document.created_at.FromDatetime(record.created_at)
    return state


def _take(state: State, payload: Message) -> None:
    document = state.document
    match payload:
        case e.DocumentReceived():
            for name in ("filename", "mime_type", "sha256", "size_bytes", "path"):
                setattr(document, name, getattr(payload, name))
            document.source.CopyFrom(payload.source)
            state.file.CopyFrom(Details(title=PurePosixPath(payload.filename).stem, tags=payload.tags))
            state.bulk = payload.bulk
            _plan(state, set(STAGES) - {"ocr"})
        case e.TextExtracted():
            document.ClearField("invoice")
            _take_text(state, payload)
            state.ocr_pages[:] = [page.page for page in payload.pages if page.method == "pending"]
            _plan(state, set(state.stages) - {"extract", "ocr"} | ({"ocr"} if payload.needs_ocr else set()))
        case e.OCRCompleted():
            _take_text(state, payload)
            _finish(state, "ocr")
        case e.DocumentEnriched():
            names = ("title", "summary", "tags", "correspondent", "doc_date", "language")
            state.llm.CopyFrom(Details(**{name: getattr(payload, name) for name in names}))
            state.model, state.prompt_version = payload.model, payload.prompt_version
            document.enrichment_skipped = ""
            _finish(state, "enrich")
        case e.EnrichmentSkipped():
            document.enrichment_skipped = payload.reason or "No reason was given."
            _finish(state, "enrich")
        case e.DocumentIndexed():
            document.has_preview = payload.has_preview
            document.page_count = payload.page_count or document.page_count
            state.preview_sha256 = payload.preview_sha256 or state.preview_sha256
            _finish(state, "index")
        case e.DocumentFiled():
            state.filed = True
            _finish(state, "file")
        case e.ProcessingFailed():
            state.attempts = payload.attempt
            state.outages += payload.outage
            document.error = payload.error
            if payload.HasField("retry_at"):
                state.retry_at.CopyFrom(payload.retry_at)
            else:
                document.failed_stage = payload.stage
        case e.RetryRequested():
            state.bulk = payload.bulk
            if payload.force_ocr:
                state.ClearField("ocr_pages")
            if "enrich" in payload.stages:
                document.enrichment_skipped = ""
            _plan(state, set(payload.stages))
        case e.DocumentCorrected():
            mask = FieldMask(paths=payload.fields)
            mask.MergeMessage(payload.details, state.person, replace_repeated_field=True)
            state.corrected[:] = sorted({*state.corrected, *payload.fields})
        case e.DocumentTrashed():
            state.trashed = True
        case e.DocumentRestored():
            state.trashed = False


def _take_text(state: State, payload: e.TextExtracted | e.OCRCompleted) -> None:
    state.text_sha256 = payload.text_sha256
    state.rules.CopyFrom(payload.details)
    if payload.HasField("invoice"):
        state.document.invoice.CopyFrom(payload.invoice)
    state.document.page_count = payload.page_count
    earlier = state.document.unread_pages if isinstance(payload, e.OCRCompleted) else ()
    unread = dict.fromkeys(earlier, True) | {page.page: page.method == "unread" for page in payload.pages}
    state.document.unread_pages[:] = sorted(page for page in unread if unread[page])


def _finish(state: State, stage: str) -> None:
    _plan(state, set(state.stages) - {stage})


def _plan(state: State, stages: set[str]) -> None:
    """Start afresh on the first of these stages."""
    state.stages[:] = [stage for stage in STAGES if stage in stages]
    state.attempts = state.outages = 0
    state.ClearField("retry_at")
    state.document.failed_stage = state.document.error = ""


def _show_progress(state: State) -> None:
    document = state.document
    if state.trashed:
        document.status = "trashed"
    elif document.failed_stage:
        document.status = "failed"
    else:
        document.status = "filed" if state.filed else "processing"
    resting = state.trashed or document.failed_stage or not state.stages
    document.next_stage = "" if resting else state.stages[0]


def _show_details(state: State) -> None:
    """Which value wins: a person's, then the e-invoice's, the LLM's, the built-in rules', and last the file's."""
    document = state.document
    invoice = Details(doc_date=document.invoice.date, correspondent=document.invoice.seller)
    values, origins = {}, {}
    for origin, details in (("file", state.file), ("rules", state.rules), ("llm", state.llm), ("invoice", invoice)):
        for field, value in details.ListFields():
            values[field.name], origins[field.name] = value, origin
    # A correction wins even when it is empty.
    for name in state.corrected:
        values[name], origins[name] = getattr(state.person, name), "person"
    if origins.get("tags") == "llm":
        # The tags that came with the file, such as its folder's name, are not the LLM's to take away.
        own = {tag.casefold() for tag in state.file.tags}
        values["tags"] = [*state.file.tags, *(tag for tag in state.llm.tags if tag.casefold() not in own)]
    for name in (*document.origins, "origins"):
        document.ClearField(name)  # type: ignore[arg-type]
    document.MergeFrom(Document(**values, origins=origins))

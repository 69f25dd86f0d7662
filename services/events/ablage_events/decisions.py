"""What may happen to a document, and what happens next. Pure: the time and any chance are passed in."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from google.protobuf.message import Message

from ablage.v1 import event_pb2 as e
from ablage.v1.state_pb2 import State
from ablage_common.errors import Conflict, Invalid, NotFound
from ablage_common.stages import STAGES
from ablage_events import corrections

ENDS_STAGE: dict[type[Message], str] = {
    e.TextExtracted: "extract",
    e.OCRCompleted: "ocr",
    e.DocumentEnriched: "enrich",
    e.EnrichmentSkipped: "enrich",
    e.DocumentIndexed: "index",
    e.DocumentFiled: "file",
}

MAX_BACKOFF_SECONDS = 3600
# Once a disk has room again, its documents should not wait for an hour.
MAX_OUTAGE_BACKOFF_SECONDS = 120
# Each wait is up to a quarter longer, so that documents which failed together do not come back together, and
# each wait is still longer than the one before.
JITTER = 0.25
MAX_ERROR_CHARACTERS = 1000
# For each allowed attempt.
EXCUSED_EXPIRIES = 3


@dataclass(frozen=True)
class RetryPolicy:
    max_attempts: int
    backoff_seconds: float


@dataclass(frozen=True)
class Failure:
    error: str
    retryable: bool
    retry_after_seconds: float = 0
    # The fault is the machine's, so the document is never given up for it.
    outage: bool = False


def refuse_if_purged(state: State) -> None:
    if state.document.status == "purged":
        raise NotFound("The document was erased. Only its trail is left.")


def admit(state: State, payload: Message, now: datetime) -> None:
    """Refuse an event that does not fit the document."""
    document = state.document
    refuse_if_purged(state)
    if isinstance(payload, e.DocumentReceived) != (document.version == 0):
        raise Invalid("A document's first event, and no other, is DocumentReceived.")

    stage = payload.stage if isinstance(payload, e.ProcessingFailed) else ENDS_STAGE.get(type(payload))
    # A document can waive the LLM as it comes in: an imported one may still need OCR, but has its description.
    waives = isinstance(payload, e.EnrichmentSkipped) and document.created_at.ToDatetime(UTC) == now
    open_stages = state.stages if waives else state.stages[:1]
    if stage is not None and (state.trashed or stage not in open_stages):
        raise Invalid(f"{payload.DESCRIPTOR.name} belongs to the stage '{stage}', which is not the document's next.")

    match payload:
        case e.DocumentReceived() if not re.fullmatch("[0-9a-f]{64}", payload.sha256):
            raise Invalid("The sha256 must be 64 hexadecimal digits in lower case.")
        case e.TextExtracted() | e.OCRCompleted():
            corrections.day("date", payload.details.doc_date)
            corrections.day("invoice date", payload.invoice.date)
        case e.DocumentEnriched():
            corrections.day("date", payload.doc_date)
        case e.DocumentFiled() if (payload.path, payload.sha256) != (document.path, document.sha256):
            raise Invalid("The filed path and hash are not those that the document came with.")
        case e.RetryRequested() if not {*state.stages, payload.from_stage} <= set(payload.stages) <= set(STAGES):
            raise Invalid("The stages to run must be known ones, and include from_stage and all unfinished ones.")
        case e.DocumentCorrected():
            corrections.correction(payload.fields, payload.details)
            if "keep_until" in payload.fields and payload.details.keep_until < document.keep_until:
                raise Conflict(f"The document is kept until {document.keep_until}. That date cannot be shortened.")
        case e.DocumentPurged() if document.keep_until >= now.date().isoformat():
            raise Conflict(f"The document must be kept until {document.keep_until}. It can be erased after that day.")


def expiry(state: State, policy: RetryPolicy, *, could_renew: bool) -> Failure:
    """Why a lease ran out. Outages are excused only so often, since a file might be what brings the archive down."""
    if could_renew or state.outages >= EXCUSED_EXPIRIES * policy.max_attempts:
        return Failure("The worker stopped answering, and its lease ran out.", retryable=True)
    return Failure("The archive was away, and the worker's lease ran out.", retryable=True, outage=True)


def after_failure(state: State, failure: Failure, policy: RetryPolicy, now: datetime, chance: float) -> list[Message]:
    """The events for a failed attempt. `chance` lies between 0 and 1."""
    stage, attempt = state.stages[0], state.attempts + 1
    error = failure.error[:MAX_ERROR_CHARACTERS]
    failed = e.ProcessingFailed(
        stage=stage, retryable=failure.retryable, attempt=attempt, error=error, outage=failure.outage
    )
    if failure.retryable and (attempt - state.outages < policy.max_attempts or failure.outage):
        backoff = policy.backoff_seconds * 2 ** min(attempt - 1, 30)
        longest = MAX_OUTAGE_BACKOFF_SECONDS if failure.outage else MAX_BACKOFF_SECONDS
        seconds = min(max(backoff, failure.retry_after_seconds), longest) * (1 + JITTER * chance)
        failed.retry_at.FromDatetime(now + timedelta(seconds=seconds))
    elif stage == "enrich":
        # The LLM is optional, so the document goes on without it.
        return [failed, e.EnrichmentSkipped(reason=error)]
    return [failed]


def reprocess(state: State, from_stage: str, *, bulk: bool) -> e.RetryRequested:
    document = state.document
    if from_stage and from_stage not in STAGES:
        raise Invalid(f"There is no stage '{from_stage[:40]}'. The stages are: {', '.join(STAGES)}.")
    if state.trashed:
        raise Conflict("The document is in the trash. Restore it first.")
    if from_stage == "ocr" and not document.mime_type.startswith(("application/pdf", "image/")):
        raise Invalid("Only PDFs and images go through OCR. Reprocess this document from extract.")

    stage = from_stage or _stage_to_resume(state)
    stages = {*state.stages, stage}
    if stage in ("extract", "ocr"):
        # A new text needs a new description. Extract itself decides whether OCR follows.
        stages |= {"enrich", "index", "file"}
    return e.RetryRequested(
        from_stage=stage,
        stages=[name for name in STAGES if name in stages],
        force_ocr=stage == "ocr" and "ocr" not in state.stages,
        bulk=bulk,
    )


def _stage_to_resume(state: State) -> str:
    if state.document.error:
        return state.stages[0]
    if state.document.enrichment_skipped:
        return "enrich"
    situation = f"is waiting for the stage {state.stages[0]}" if state.stages else "has finished every stage"
    raise Invalid(f"There is nothing to resume: the document {situation}. Name a from_stage to run one again.")

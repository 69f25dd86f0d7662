"""A document's events, told in plain words. Pure."""

from dataclasses import dataclass

from google.protobuf.message import Message

from ablage.v1 import event_pb2 as e
from ablage_gateway.web.words import Words


@dataclass(frozen=True)
class Step:
    event: e.Event
    title: str
    facts: list[str]
    # A service's own words, in English.
    message: str
    # "" for the archive itself.
    person: str


def step(event: e.Event, t: Words) -> Step:
    payload: Message | None = None
    if not event.erased and event.event_type in e.DESCRIPTOR.message_types_by_name:
        payload = getattr(e, event.event_type).FromString(event.payload.value)
    return Step(
        event,
        title=t.get(f"event.{event.event_type}", event.event_type),
        facts=[t("fact.erased")] if event.erased else list(filter(None, _facts(payload, t))),
        message=getattr(payload, "error", "") or getattr(payload, "reason", ""),
        person="" if event.actor.startswith("system:") else event.actor,
    )


def _facts(payload: Message | None, t: Words) -> list[str]:
    match payload:
        case e.DocumentReceived():
            return [payload.filename, t.get(f"source.{payload.source.kind}")]
        case e.TextExtracted():
            return [
                t("document.pages", n=payload.page_count) if payload.page_count else "",
                t("fact.needs_ocr") if payload.needs_ocr else "",
                t("origin.invoice") if payload.HasField("invoice") else "",
            ]
        case e.OCRCompleted():
            confidences = [page.confidence for page in payload.pages if page.method == "ocr"]
            return [
                t("document.pages", n=len(payload.pages)),
                t("fact.confidence", n=sum(confidences) // len(confidences)) if confidences else "",
                payload.engine,
            ]
        case e.DocumentEnriched():
            dropped = ", ".join(t.get(f"field.{name}", name) for name in payload.dropped)
            return [payload.title, payload.model, dropped and t("fact.dropped", fields=dropped)]
        case e.DocumentFiled():
            return [t("fact.verified")]
        case e.ProcessingFailed():
            again = t("fact.again") if payload.HasField("retry_at") else ""
            return [t(f"stage.{payload.stage}"), t("fact.attempt", n=payload.attempt), again]
        case e.RetryRequested():
            return [", ".join(t(f"stage.{stage}") for stage in payload.stages)]
        case e.DocumentCorrected():
            return [", ".join(t.get(f"field.{name}", name) for name in payload.fields)]
    return []

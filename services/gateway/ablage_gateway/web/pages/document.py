"""A document beside its details, its text and its history, as it is now or as it was after one of its events."""

from starlette.responses import Response

from ablage.v1.document_pb2 import Document
from ablage.v1.document_service_pb2 import GetDocumentRequest, GetTextRequest, ListEventsRequest
from ablage_gateway.errors import Problem
from ablage_gateway.web import addresses, edits, excerpts, timeline
from ablage_gateway.web.pages import files
from ablage_gateway.web.visit import Visit


async def show(visit: Visit) -> Response:
    return await page(visit, await fetch(visit, visit.request.path_params["id"], visit.number("version")))


async def fetch(visit: Visit, document_id: str, version: int = 0) -> Document:
    wanted = GetDocumentRequest(id=document_id, version=version or None)
    return (await visit.backend.call(visit.backend.documents.GetDocument, wanted)).document


async def page(
    visit: Visit, document: Document, unsaved: edits.Edit | None = None, problem: Problem | None = None
) -> Response:
    """An edit that could not be saved stays in the form."""
    backend = visit.backend
    events = (await backend.call(backend.documents.ListEvents, ListEventsRequest(id=document.id))).events
    past = bool(visit.number("version")) and document.version < len(events)
    current = await fetch(visit, document.id) if past else document
    marks = [mark[:200] for mark in visit.query.getlist("mark")[: addresses.MAX_MARKS]]
    text = ""
    if not past and document.status != "purged":
        text = (await backend.call(backend.documents.GetText, GetTextRequest(id=document.id))).text
    excerpt = excerpts.excerpt(text, visit.number("part"), visit.number("page"), marks)
    saved = edits.of_document(document)
    return await visit.page(
        "document",
        problem.code if problem else 409 if unsaved else 200,
        document=document,
        past=past,
        editable=visit.may("write") and not past and document.status not in ("trashed", "purged"),
        viewer=files.viewer_for(current),
        has_preview=current.has_preview,
        saved=saved,
        typed=saved | (unsaved.changes if unsaved else {}),
        conflicts=unsaved.conflicts if unsaved else [],
        unsaved=bool(unsaved),
        problem=problem,
        excerpt=excerpt,
        passages=[(one.page, excerpts.marked(one.text.strip("\n"), marks)) for one in excerpt.passages if text.strip()],
        steps=[timeline.step(event, visit.words) for event in events],
    )

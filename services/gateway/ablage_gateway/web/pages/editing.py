"""Saves the form of a document's details."""

from collections.abc import Callable

import grpc
from google.protobuf.field_mask_pb2 import FieldMask
from starlette.responses import Response

from ablage.v1.document_pb2 import Document
from ablage.v1.document_service_pb2 import UpdateDocumentRequest
from ablage_gateway import errors
from ablage_gateway.web import edits
from ablage_gateway.web.pages import document as document_page
from ablage_gateway.web.visit import Visit

# More than the events of a whole run through the stages, each of which can come between reading and writing.
MAX_TRIES = 10


async def save(visit: Visit) -> Response:
    shown, sent = edits.of_form(visit.form, "was."), edits.of_form(visit.form)
    document_id = visit.request.path_params["id"]

    def merge(document: Document) -> edits.Edit:
        return edits.merge(shown, sent, edits.of_document(document), document.origins)

    if sent["keep_until"] > shown["keep_until"] and not visit.confirmed:
        return visit.ask("keep", date=sent["keep_until"])
    try:
        document, edit = await correct(visit, document_id, merge)
    except grpc.aio.AioRpcError as error:
        if error.code() not in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.ABORTED):
            raise
        document = await document_page.fetch(visit, document_id)
        return await document_page.page(visit, document, merge(document), errors.problem_of(error))
    if edit.conflicts:
        return await document_page.page(visit, document, edit)
    return visit.done("saved" if edit.changes else "unchanged")


async def correct(
    visit: Visit, document_id: str, plan: Callable[[Document], edits.Edit]
) -> tuple[Document, edits.Edit]:
    """Plan an edit on the document as it is, and save it unless it conflicts. If the document moves on, plan anew."""
    document, tries = await document_page.fetch(visit, document_id), 0
    while (edit := plan(document)).changes and not edit.conflicts:
        mask = FieldMask(paths=edit.changes)
        update = UpdateDocumentRequest(
            id=document.id, expected_version=document.version, update_mask=mask, **edit.changes
        )
        try:
            return (await visit.backend.call(visit.backend.documents.UpdateDocument, update)).document, edit
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.ABORTED:
                raise
            document, tries = await document_page.fetch(visit, document_id), tries + 1
            if document.version == update.expected_version or tries == MAX_TRIES:
                raise
    return document, edit

"""What can be done to one document or to a selection of them."""

from collections.abc import Awaitable, Callable

import grpc
from starlette.responses import Response

from ablage.v1 import document_service_pb2 as pb
from ablage.v1.document_pb2 import Document
from ablage.v1.ingest_service_pb2 import PurgeDocumentRequest
from ablage_common.errors import Invalid, NotFound
from ablage_gateway import errors
from ablage_gateway.web import edits
from ablage_gateway.web.pages import editing
from ablage_gateway.web.visit import Visit

MAX_SELECTION = 200


async def run(visit: Visit) -> Response:
    """One document's refusal does not keep the others from their turn."""
    name, ids = visit.request.path_params["name"], visit.form.getlist("id")
    if name not in ACTIONS:
        raise NotFound("There is no such action.")
    if not 0 < len(ids) <= MAX_SELECTION:
        raise Invalid(f"Select between 1 and {MAX_SELECTION} documents.")
    if name == "purge" and not visit.confirmed:
        return visit.ask("purge", n=len(ids))
    refusals = []
    for document_id in ids:
        try:
            await ACTIONS[name](visit, document_id)
        except grpc.RpcError as error:
            refusals.append(errors.problem_of(error))
    if refusals:
        heading = visit.words("problem.some", n=len(refusals), of=len(ids)) if len(ids) > 1 else ""
        return visit.render("problem", refusals[0].code, problem=refusals[0], heading=heading)
    return visit.done(name, len(ids))


async def _tag(visit: Visit, document_id: str) -> None:
    await _retag(visit, document_id, edits.with_tags)


async def _untag(visit: Visit, document_id: str) -> None:
    def without(tags: list[str], named: list[str]) -> list[str]:
        return [tag for tag in tags if tag.casefold() not in map(str.casefold, named)]

    await _retag(visit, document_id, without)


async def _retag(visit: Visit, document_id: str, change: Callable[[list[str], list[str]], list[str]]) -> None:
    named = edits.lines(visit.form.get("tags", "").split(","))
    if not named:
        raise Invalid("Name a tag.")

    def plan(document: Document) -> edits.Edit:
        tags = change(list(document.tags), named)
        return edits.Edit({"tags": tags} if tags != document.tags else {}, [])

    await editing.correct(visit, document_id, plan)


async def _reprocess(visit: Visit, document_id: str) -> None:
    wanted = pb.ReprocessDocumentRequest(id=document_id, from_stage=visit.form.get("from_stage", ""))
    await visit.backend.call(visit.backend.documents.ReprocessDocument, wanted)


async def _trash(visit: Visit, document_id: str) -> None:
    await visit.backend.call(visit.backend.documents.TrashDocument, pb.TrashDocumentRequest(id=document_id))


async def _restore(visit: Visit, document_id: str) -> None:
    await visit.backend.call(visit.backend.documents.RestoreDocument, pb.RestoreDocumentRequest(id=document_id))


async def _purge(visit: Visit, document_id: str) -> None:
    await visit.backend.call(visit.backend.files.PurgeDocument, PurgeDocumentRequest(id=document_id))


ACTIONS: dict[str, Callable[[Visit, str], Awaitable[None]]] = {
    "tag": _tag,
    "untag": _untag,
    "reprocess": _reprocess,
    "trash": _trash,
    "restore": _restore,
    "purge": _purge,
}

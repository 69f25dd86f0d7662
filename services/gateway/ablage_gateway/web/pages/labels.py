"""The archive's tags and correspondents, to rename and to merge."""

from collections.abc import Sequence

from starlette.responses import JSONResponse, Response

from ablage.v1 import label_service_pb2 as pb
from ablage.v1.search_service_pb2 import Count
from ablage_common.errors import NotFound
from ablage_gateway.web import edits
from ablage_gateway.web.visit import Visit

MAX_SHOWN = 200
MAX_SUGGESTED = 2000


async def show(visit: Visit) -> Response:
    sought = visit.query.get("name", "").strip().casefold()
    counts = [count for count in await _counts(visit) if sought in count.name.casefold()]
    shown = sorted(counts[:MAX_SHOWN], key=lambda count: count.name.casefold())
    return await visit.page("labels", kind=visit.request.path_params["kind"], counts=shown, total=len(counts))


async def names(visit: Visit) -> Response:
    return JSONResponse([count.name for count in (await _counts(visit))[:MAX_SUGGESTED]])


async def rename(visit: Visit) -> Response:
    backend, name = visit.backend, visit.form.get("name", "")
    new_name = "".join(edits.lines([visit.form.get("new_name", "")]))
    others = {count.name.casefold() for count in await _counts(visit) if count.name != name}
    if new_name != name and new_name.casefold() in others and not visit.confirmed:
        return visit.ask("merge", name=name, new_name=new_name)
    if visit.request.path_params["kind"] == "tags":
        changed = (
            await backend.call(backend.labels.RenameTag, pb.RenameTagRequest(name=name, new_name=new_name))
        ).changed
    else:
        wanted = pb.RenameCorrespondentRequest(name=name, new_name=new_name)
        changed = (await backend.call(backend.labels.RenameCorrespondent, wanted)).changed
    return visit.done("renamed" if changed else "unchanged", changed)


async def _counts(visit: Visit) -> Sequence[Count]:
    """Most used first."""
    backend = visit.backend
    match visit.request.path_params["kind"]:
        case "tags":
            return (await backend.call(backend.labels.ListTags, pb.ListTagsRequest())).tags
        case "correspondents":
            return (
                await backend.call(backend.labels.ListCorrespondents, pb.ListCorrespondentsRequest())
            ).correspondents
    raise NotFound("There are tags and correspondents, and no other labels.")

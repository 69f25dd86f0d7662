"""The list of documents, the hits of a search, and the trash. The parameters are those of GET /v1/documents."""

from starlette.responses import Response

from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage_gateway import transcoding
from ablage_gateway.web.visit import Visit

# Fills the last row of a grid with 2, 3, 4 or 6 columns.
PAGE_SIZE = 36


async def show(visit: Visit) -> Response:
    fields = ListDocumentsRequest.DESCRIPTOR.fields_by_name
    given = {name: value for name, value in transcoding.query_fields(visit.query, fields).items() if name in fields}
    wanted = ListDocumentsRequest()
    transcoding.from_json(given | {"q": given.get("q", "").strip(), "page_size": PAGE_SIZE, "facets": True}, wanted)
    found = await visit.backend.call(visit.backend.search.ListDocuments, wanted)
    return await visit.page("search", wanted=wanted, found=found)

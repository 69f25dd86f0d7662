"""The list of documents, the hits of a search, and the trash. The parameters are those of GET /v1/documents."""

from starlette.responses import Response

from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage_gateway.web.visit import Visit

# Fills the last row of a grid with 2, 3, 4 or 6 columns.
PAGE_SIZE = 36


async def show(visit: Visit) -> Response:
    query, backend = visit.query, visit.backend
    wanted = ListDocumentsRequest(
        q=query.get("q", "").strip(),
        status=query.get("status", ""),
        tag=filter(None, query.getlist("tag")),
        correspondent=query.get("correspondent", ""),
        date_from=query.get("date_from", ""),
        date_to=query.get("date_to", ""),
        enrichment_skipped=bool(query.get("enrichment_skipped")),
        sort=query.get("sort", ""),
        page_token=query.get("page_token", ""),
        page_size=PAGE_SIZE,
        facets=True,
    )
    found = await backend.call(backend.search.ListDocuments, wanted)
    return await visit.page("search", wanted=wanted, found=found)

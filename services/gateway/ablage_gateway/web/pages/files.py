"""A document's original and its preview. Neither can ever run as a page of ours."""

from starlette.responses import Response

from ablage.v1.document_pb2 import Document
from ablage.v1.ingest_service_pb2 import DownloadRequest
from ablage_common.limits import MIB
from ablage_gateway import downloads
from ablage_gateway.web.visit import Visit

# The types that every browser shows, and none as a page.
VIEWERS = {"application/pdf": "pdf", "image/jpeg": "image", "image/png": "image", "image/webp": "image"}
# A larger file is fetched only when someone asks for it.
MAX_EMBEDDED_BYTES = 50 * MIB
# Browsers' PDF viewers do not all start in a sandbox. `nosniff` keeps the file from being taken for anything else.
PDF_POLICY = "script-src 'none'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"


def viewer_for(document: Document) -> str:
    """Empty where the preview has to do."""
    return VIEWERS.get(document.mime_type, "") if document.size_bytes <= MAX_EMBEDDED_BYTES else ""


async def original(visit: Visit) -> Response:
    return await _download(visit)


async def preview(visit: Visit) -> Response:
    response = await _download(visit, preview=True)
    # Each keystroke of a search shows many of the same previews again. Signing out changes the cookie.
    response.headers.update({"Cache-Control": "private, max-age=600", "Vary": "Cookie"})
    return response


async def view(visit: Visit) -> Response:
    response = await _download(visit)
    headers = response.headers
    if viewer := VIEWERS.get(headers["Content-Type"]):
        headers["Content-Disposition"] = headers["Content-Disposition"].replace("attachment", "inline", 1)
    if viewer == "pdf":
        headers["Content-Security-Policy"] = PDF_POLICY
    return response


async def _download(visit: Visit, *, preview: bool = False) -> Response:
    response = await downloads.download(
        visit.backend, DownloadRequest(id=visit.request.path_params["id"], preview=preview)
    )
    # Pages on other ports of this host get the cookie sent too, and could embed the file.
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response

"""Takes in dropped files and the samples, and tells how far each has come."""

from contextlib import suppress
from urllib.parse import unquote

import grpc
from starlette.responses import JSONResponse, Response

from ablage.v1.document_pb2 import Document
from ablage.v1.ingest_service_pb2 import Cover, UploadRequest
from ablage_common import samples
from ablage_common.clutter import is_clutter
from ablage_common.stages import STAGES
from ablage_gateway import uploads
from ablage_gateway.web.pages.document import fetch
from ablage_gateway.web.visit import Visit
from ablage_gateway.web.words import Words

MAX_WATCHED = 50


async def upload(visit: Visit) -> Response:
    # A dropped folder brings along what systems leave among documents.
    if any(map(is_clutter, unquote(visit.request.headers.get("x-path-in-folder", "")).split("/"))):
        return JSONResponse({"state": "clutter"})
    answer = await uploads.upload(visit.request, visit.backend)
    row = _row(answer.document, visit.words)
    if not answer.created:
        known = "upload.in_trash" if answer.document.status == "trashed" else "upload.duplicate"
        row |= {"state": "duplicate", "text": visit.words(known), "steps": len(STAGES)}
    return JSONResponse(row)


async def progress(visit: Visit) -> Response:
    rows = []
    for document_id in visit.query.getlist("id")[:MAX_WATCHED]:
        with suppress(grpc.RpcError):
            rows.append(_row(await fetch(visit, document_id), visit.words))
    return JSONResponse(rows)


async def add_samples(visit: Visit) -> Response:
    paths = samples.files()
    for path in paths:
        parts = [UploadRequest(chunk=path.read_bytes()), UploadRequest(cover=Cover(filename=path.name))]
        await visit.backend.files.Upload(iter(parts), metadata=visit.backend.credentials())
    return visit.done("samples", len(paths))


def _row(document: Document, t: Words) -> dict[str, object]:
    """What the tray of uploads shows of a document."""
    state, text = document.status, t(f"status.{document.status}")
    if document.next_stage:
        state, text = "processing", t("status.retrying" if document.error else f"doing.{document.next_stage}")
    elif document.failed_stage:
        text = f"{t(f'failed.{document.failed_stage}')} {t.cause(document.error) or document.error}"
    stage = document.next_stage or document.failed_stage
    return {"id": document.id, "state": state, "text": text, "steps": STAGES.index(stage) if stage else len(STAGES)}

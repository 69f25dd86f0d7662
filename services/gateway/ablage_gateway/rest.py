"""The routes under /v1: those that the .proto files bind, and the uploads and downloads, which are wired by hand."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ablage.v1.document_service_pb2 import GetTextRequest
from ablage.v1.ingest_service_pb2 import DownloadRequest
from ablage_gateway import downloads, transcoding, uploads
from ablage_gateway.backend import Backend
from ablage_gateway.bindings import bindings


def routes(backend: Backend) -> list[Route]:
    async def upload(request: Request) -> Response:
        answer = await uploads.upload(request, backend)
        location = {"Location": f"/v1/documents/{answer.document.id}"}
        return JSONResponse(transcoding.to_json(answer.document), 201 if answer.created else 200, location)

    async def text(request: Request) -> Response:
        answer = await backend.call(backend.documents.GetText, GetTextRequest(id=request.path_params["id"]))
        return PlainTextResponse(answer.text, headers={"Content-Security-Policy": downloads.INERT})

    async def original(request: Request) -> Response:
        return await downloads.download(backend, DownloadRequest(id=request.path_params["id"]))

    async def preview(request: Request) -> Response:
        return await downloads.download(backend, DownloadRequest(id=request.path_params["id"], preview=True))

    return [
        *(Route(each.path, transcoding.endpoint(each, backend), methods=[each.verb]) for each in bindings()),
        Route("/v1/documents", _without_query(upload), methods=["POST"]),
        Route("/v1/documents/{id}/text", _without_query(text)),
        Route("/v1/documents/{id}/original", _without_query(original)),
        Route("/v1/documents/{id}/preview", _without_query(preview)),
    ]


def _without_query(endpoint: transcoding.Endpoint) -> transcoding.Endpoint:
    async def serve(request: Request) -> Response:
        transcoding.refuse_unknown(transcoding.query_fields(request.query_params, {}), (), "query")
        return await endpoint(request)

    return serve

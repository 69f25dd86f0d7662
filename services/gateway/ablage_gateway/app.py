"""The Starlette application."""

import grpc
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Match, Route

from ablage.v1.token_service_pb2 import GetCallerRequest
from ablage_common.errors import Refusal, Unavailable
from ablage_gateway import errors, openapi, rest, web
from ablage_gateway.backend import Backend
from ablage_gateway.requests import RequestContext
from ablage_gateway.web.visit import Visit


def build(backend: Backend) -> Starlette:
    async def alive(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        if not await backend.ready():
            return errors.as_json(Unavailable("Events or ingest is not ready. Try again shortly."))
        return JSONResponse({"status": "ok"})

    async def specification(request: Request) -> Response:
        return JSONResponse(openapi.specification())

    async def failed(request: Request, error: Exception) -> Response:
        if not request.url.path.startswith("/v1/") and "text/html" in request.headers.get("accept", ""):
            return Visit(request, backend).explain(error)
        return errors.as_json(error)

    async def refused_here(request: Request, error: Exception) -> Response:
        """No service has seen the token of this request yet, and a bad token comes before any other fault."""
        if request.url.path.startswith("/v1/"):
            try:
                await backend.call(backend.tokens.GetCaller, GetCallerRequest())
            except grpc.RpcError as denial:
                error = denial
        answer = await failed(request, error)
        if answer.status_code == 405:
            answer.headers["Allow"] = _allowed(request)
        return answer

    async def gone(request: Request, error: Exception) -> Response:
        return Response(status_code=400)

    return Starlette(
        routes=[
            *rest.routes(backend),
            Route("/healthz", alive),
            Route("/readyz", ready),
            Route("/openapi.json", specification),
            *web.routes(backend),
        ],
        middleware=[Middleware(RequestContext)],
        exception_handlers={
            grpc.RpcError: failed,
            Refusal: refused_here,
            HTTPException: refused_here,
            ClientDisconnect: gone,
            Exception: failed,
        },
    )


def _allowed(request: Request) -> str:
    """Starlette names only the methods of the first route that has the path."""
    routes = (route for route in request.app.routes if route.matches(request.scope)[0] != Match.NONE)
    return ", ".join(sorted({method for route in routes for method in route.methods}))

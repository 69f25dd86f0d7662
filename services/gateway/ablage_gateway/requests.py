"""What is done around every HTTP request: its context and id, the headers of every answer, and its metric."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ablage_common import context, metrics

log = logging.getLogger(__name__)

REQUEST_SECONDS = metrics.Histogram(
    "http_request_seconds",
    "Time until the answer starts.",
    metrics.CALL_BUCKETS,
    method=(),
    route=(),
    status=(),
)
PROBES = ("/healthz", "/readyz")

EVERY_ANSWER = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Referrer-Policy": "same-origin"}


def user_token(given: str) -> str:
    """gRPC metadata holds printable ASCII only. Anything else is no token of ours, and is sent as an empty one."""
    return given if re.fullmatch(r"[!-~][ -~]{0,511}", given) else ""


class RequestContext:
    """Each request acts for a user, if need be for one without a token, and never as the archive itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.monotonic()
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        request_id = headers.get("x-request-id", "")
        if not re.fullmatch(r"[\w.-]{1,64}", request_id, re.ASCII):
            request_id = secrets.token_hex(8)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _note(scope, message["status"], time.monotonic() - started)
                answer = MutableHeaders(scope=message)
                for name, value in (EVERY_ANSWER | {"X-Request-Id": request_id}).items():
                    answer.setdefault(name, value)
            await send(message)

        token = user_token(token.strip()) if scheme.lower() == "bearer" else ""
        with context.within(context.Context(user_token=token, request_id=request_id)):
            try:
                return await self._app(scope, receive, send_with_headers)
            except Exception:
                # Starlette sends the 500 from outside every middleware.
                _note(scope, 500, time.monotonic() - started)
                raise


def _note(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern. The address itself holds search words, and would make labels without end."""
    route = scope["route"].path if "route" in scope else "other"
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    if route not in PROBES:
        REQUEST_SECONDS.observe(seconds, method, route, str(status))
        level = logging.DEBUG if method in ("GET", "HEAD") and status < 500 else logging.INFO
        named = re.fullmatch("[0-9a-f-]{6,36}", scope.get("path_params", {}).get("id", ""))
        about = {"document_id": named[0] if named else ""}
        log.log(level, "%s %s got %d in %.3f s", method, route, status, seconds, extra=about)

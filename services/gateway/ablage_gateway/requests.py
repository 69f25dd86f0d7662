"""What is done around every HTTP request: its context, its id and the headers that every answer has."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ablage_common import context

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
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        request_id = headers.get("x-request-id", "")
        if not re.fullmatch(r"[\w.-]{1,64}", request_id, re.ASCII):
            request_id = secrets.token_hex(8)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                answer = MutableHeaders(scope=message)
                for name, value in (EVERY_ANSWER | {"X-Request-Id": request_id}).items():
                    answer.setdefault(name, value)
            await send(message)

        token = user_token(token.strip()) if scheme.lower() == "bearer" else ""
        with context.within(context.Context(user_token=token, request_id=request_id)):
            return await self._app(scope, receive, send_with_headers)

"""The cookie that holds a visitor's token, and the proof that a request comes from our own pages."""

import hmac
import re
from typing import Any
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from ablage_gateway.backend import Backend
from ablage_gateway.requests import user_token

LIFETIME_SECONDS = 30 * 24 * 3600


class Session:
    """The gateway keeps nothing: events checks the token at every call, so a revocation holds at once."""

    def __init__(self, request: Request, backend: Backend) -> None:
        self._request = request
        secure = _is_https(request)
        # The ports of a host share their cookies, so each archive needs a name of its own.
        archive = backend.signature(f"cookie {request.headers.get('host', '')}")[:8]
        self._name = f"{'__Host-' if secure else ''}ablage-{archive}"
        self._attributes: dict[str, Any] = {"httponly": True, "samesite": "lax", "secure": secure}
        self.token = user_token(unquote(request.cookies.get(self._name, "")))
        self.csrf = backend.signature(f"csrf {self.token}")

    def vouches_for(self, csrf: str) -> bool:
        """SameSite is not enough, as a page on another port or subdomain counts as the same site."""
        own = self._request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return own and hmac.compare_digest(csrf.encode(), self.csrf.encode())

    def begin(self, response: Response, token: str) -> Response:
        response.set_cookie(self._name, quote(token, safe=""), LIFETIME_SECONDS, **self._attributes)
        return response

    def end(self, response: Response) -> Response:
        response.delete_cookie(self._name, **self._attributes)
        return response


def _is_https(request: Request) -> bool:
    """Any proxy's word is taken, since a false one only costs its sender their own cookie."""
    return (
        request.url.scheme == "https"
        or request.headers.get("x-forwarded-proto", "").lower().startswith("https")
        or bool(re.match(r'[^,]*\bproto="?https', request.headers.get("forwarded", ""), re.IGNORECASE))
    )

"""One request for a page: who makes it, in which language, and the ways to answer it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import grpc
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage.v1.token_service_pb2 import GetCallerRequest, GetCallerResponse
from ablage_common import context
from ablage_common.access import SCOPES
from ablage_common.errors import Forbidden, Refusal
from ablage_gateway import errors, transcoding
from ablage_gateway.backend import Backend
from ablage_gateway.web import addresses, rendering
from ablage_gateway.web.session import Session
from ablage_gateway.web.words import Words, language_for


class Visit:
    def __init__(self, request: Request, backend: Backend) -> None:
        self.request, self.backend = request, backend
        self.query = request.query_params
        self.form = QueryParams()
        self.session = Session(request, backend)
        self.words = Words(language_for(request.headers.get("accept-language", "")))
        self.caller = GetCallerResponse()

    @property
    def here(self) -> str:
        """The address of the page, without the note on what was just done. A form names the page that it is on."""
        if self.request.method == "POST":
            return addresses.local(self.form.get("back", ""))
        return addresses.local(addresses.address(f"{self.request.url.path}?{self.query}", done=None, n=None))

    def may(self, scope: str) -> bool:
        return self.caller.scope in SCOPES[SCOPES.index(scope) :]

    def number(self, name: str) -> int:
        """A parameter of the address, or 0."""
        value = self.query.get(name, "")
        return int(value) if value.isdecimal() and len(value) < 10 else 0

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return rendering.render(template, status, {"visit": self, "t": self.words, "failures": 0} | values)

    async def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        """A page whose navigation counts the documents that need attention."""
        wanted = ListDocumentsRequest(status="failed", page_size=1)
        failed = await self.backend.call(self.backend.search.ListDocuments, wanted)
        return self.render(template, status, failures=failed.total_size, **values)

    def done(self, what: str, n: int = 0, to: str = "") -> Response:
        """Back to the form's page, which then says `done.<what>`."""
        return RedirectResponse(addresses.address(to or self.here, done=what, n=n), 303)

    @property
    def confirmed(self) -> bool:
        return "confirmed" in self.form

    def ask(self, question: str, /, **values: object) -> Response:
        """Ask before a step that cannot be undone. Saying yes sends the same form again, confirmed."""
        return self.render("question", question=question, values=values)

    def explain(self, error: Exception) -> Response:
        problem = errors.problem_of(error)
        if problem.code == 401 and self.request.method != "POST":
            return RedirectResponse(addresses.address("/signin", next=self.here if self.here != "/" else None), 303)
        return self.render("problem", problem.code, problem=problem)

    async def admit(self, scope: str | None) -> None:
        if scope:
            self.caller = await self.backend.call(self.backend.tokens.GetCaller, GetCallerRequest())
        if self.request.method == "POST":
            # Any other body is an upload, which is passed on unread.
            if self.request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
                self.form = QueryParams(await transcoding.read_body(self.request))
            if not self.session.vouches_for(self.request.headers.get("x-csrf-token") or self.form.get("csrf", "")):
                raise Forbidden(
                    "The form is out of date or comes from another site. Send it again, or reload the page."
                )
        if scope and not self.may(scope):
            raise Forbidden(f"The token '{self.caller.name}' may only {self.caller.scope}. Sign in with another one.")


Page = Callable[[Visit], Awaitable[Response]]


def endpoint(backend: Backend, page: Page, scope: str | None) -> transcoding.Endpoint:
    async def serve(request: Request) -> Response:
        visit = Visit(request, backend)
        with context.within(replace(context.current(), user_token=visit.session.token)):
            try:
                await visit.admit(scope)
                return await page(visit)
            except (grpc.RpcError, Refusal) as error:
                return visit.explain(error)

    return serve

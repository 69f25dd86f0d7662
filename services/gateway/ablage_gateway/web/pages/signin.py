"""Signing in, by the link that `ablage up` prints or by the form, and signing out."""

from dataclasses import replace

import grpc
from starlette.responses import RedirectResponse, Response

from ablage.v1.token_service_pb2 import GetCallerRequest
from ablage_common import context
from ablage_gateway.requests import user_token
from ablage_gateway.web import addresses
from ablage_gateway.web.visit import Visit


async def show(visit: Visit) -> Response:
    if "token" in visit.query:
        return await _begin(visit, visit.query["token"], visit.query.get("next", ""))
    return visit.render("signin")


async def sign_in(visit: Visit) -> Response:
    return await _begin(visit, visit.form.get("token", ""), visit.form.get("next", ""))


async def sign_out(visit: Visit) -> Response:
    return visit.session.end(RedirectResponse("/signin", 303))


async def _begin(visit: Visit, given: str, destination: str) -> Response:
    """Either outcome is a redirect, which takes the token out of the address bar."""
    token = user_token(given.strip())
    try:
        with context.within(replace(context.current(), user_token=token)):
            await visit.backend.call(visit.backend.tokens.GetCaller, GetCallerRequest())
    except grpc.aio.AioRpcError as error:
        refused = "token" if error.code() == grpc.StatusCode.UNAUTHENTICATED else "away"
        return RedirectResponse(addresses.address("/signin", refused=refused, next=destination), 303)
    return visit.session.begin(RedirectResponse(addresses.local(destination), 303), token)

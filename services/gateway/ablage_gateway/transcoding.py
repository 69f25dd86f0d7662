"""Serves a REST route by its gRPC call: path, query and JSON in, JSON out."""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ablage_common.errors import Invalid, TooLarge
from ablage_common.limits import MIB
from ablage_gateway.backend import Backend
from ablage_gateway.bindings import UPDATE_MASK, Binding

MAX_BODY_BYTES = 2 * MIB

Endpoint = Callable[[Request], Awaitable[Response]]


def endpoint(binding: Binding, backend: Backend) -> Endpoint:
    method, service = binding.method, binding.method.containing_service.full_name
    request_type, response_type = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
    rpc = backend.channel(service).unary_unary(
        f"/{service}/{method.name}", request_type.SerializeToString, response_type.FromString
    )
    in_body, in_query = (binding.other_fields, {}) if binding.has_body else ({}, binding.other_fields)

    async def transcode(request: Request) -> Response:
        query, body = query_fields(request.query_params, in_query), json_object(await read_body(request))
        refuse_unknown(query, in_query, "query")
        refuse_unknown(body, in_body, "body")
        given = query | body
        message = from_json(given | request.path_params, request_type())
        if UPDATE_MASK in method.input_type.fields_by_name:
            # A field that knows whether it was set, such as expected_version, is a condition and not a change.
            getattr(message, UPDATE_MASK).paths.extend(n for n in given if not binding.other_fields[n].has_presence)
        answer = await backend.call(rpc, message)
        shown = getattr(answer, binding.response_body) if binding.response_body else answer
        return JSONResponse(to_json(shown), binding.status)

    return transcode


def to_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def from_json(fields: dict[str, Any], message: Message) -> Message:
    try:
        return json_format.ParseDict(fields, message)
    except (json_format.ParseError, ValueError, TypeError, OverflowError, SystemError) as error:
        raise Invalid(f"A value does not fit its field. {str(error)[:200]!a}") from None


def json_object(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise Invalid("The body must be a JSON object.")
    return fields


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge(f"The body is larger than {MAX_BODY_BYTES // MIB} MiB.")
    return bytes(body)


def query_fields(query: QueryParams, fields: Mapping[str, FieldDescriptor]) -> dict[str, Any]:
    """As they would be in JSON. An empty parameter counts as one that was left out, as forms send them."""
    given: dict[str, Any] = {}
    for name, value in query.multi_items():
        field = fields.get(name)
        if not value:
            continue
        if field and field.is_repeated:
            given.setdefault(name, []).append(value)
        elif field and field.type == FieldDescriptor.TYPE_BOOL:
            given[name] = {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
        else:
            given[name] = value
    return given


def refuse_unknown(given: Collection[str], known: Collection[str], place: str) -> None:
    """Passed over in silence, a condition such as expected_version would seem to hold."""
    if unknown := set(given) - set(known):
        taken = ", ".join(known) or "none"
        raise Invalid(f"There is no field {min(unknown)[:40]!a} in the {place} of this route. Its fields: {taken}.")

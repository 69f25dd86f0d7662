"""Builds /openapi.json from the descriptors and comments of the .proto files."""

from collections import defaultdict
from functools import cache
from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor

from ablage.v1 import options_pb2
from ablage.v1.document_pb2 import Document
from ablage.v1.ingest_service_pb2 import Cover
from ablage_common.access import SCOPES
from ablage_gateway.bindings import Binding, bindings, descriptors

Schema = dict[str, Any]

SCALARS: dict[int, Schema] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.TYPE_UINT32: {"type": "integer", "minimum": 0},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
}
WELL_KNOWN: dict[str, Schema] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Any": {"type": "object"},
}
ERROR: Schema = {
    "type": "object",
    "properties": {
        "error": {
            "type": "object",
            "properties": {"code": {"type": "integer"}, "status": {"type": "string"}, "message": {"type": "string"}},
        }
    },
}
# The downloads, which are wired by hand: what each gives, and its media type.
DOWNLOADS = {
    "text": ("The text, with pages separated by form feeds.", "text/plain"),
    "original": ("The bytes as they were received.", "*/*"),
    "preview": ("A picture of the first page.", "image/jpeg"),
}


@cache
def specification() -> Schema:
    schemas: dict[str, Schema] = {"Error": ERROR}
    paths: dict[str, dict[str, Schema]] = defaultdict(dict)
    for binding in bindings():
        paths[binding.path][binding.verb.lower()] = _operation(binding, schemas)
    paths["/v1/documents"]["post"] = _upload(schemas)
    for name, (description, media_type) in DOWNLOADS.items():
        paths[f"/v1/documents/{{id}}/{name}"]["get"] = {
            "operationId": f"Get{name.capitalize()}",
            "parameters": [_path_parameter("id")],
            "responses": _responses({200: {"description": description, "content": {media_type: {}}}}),
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Ablage", "version": version("ablage")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(binding: Binding, schemas: dict[str, Schema]) -> Schema:
    method = binding.method
    inner = method.output_type.fields_by_name.get(binding.response_body)
    answer = _field(inner, schemas) if inner else _message(method.output_type, schemas)
    fields = {name: _field(field, schemas) for name, field in binding.other_fields.items()}
    operation: Schema = {
        "operationId": method.name,
        "description": f"{_comments().get(method.full_name, '')} Needs the scope {_scope(method)}.",
        "parameters": [_path_parameter(name) for name in binding.path_fields],
        "responses": _responses({binding.status: _json("Done.", answer)}),
    }
    if binding.has_body:
        body = {"type": "object", "properties": fields, "additionalProperties": False}
        operation["requestBody"] = _json("The fields of the request.", body)
    else:
        operation["parameters"] += [{"name": name, "in": "query", "schema": field} for name, field in fields.items()]
    return operation


def _upload(schemas: dict[str, Schema]) -> Schema:
    document = _message(Document.DESCRIPTOR, schemas)
    fields = {"file": {"type": "string", "format": "binary"}, "cover": _message(Cover.DESCRIPTOR, schemas)}
    form = {"schema": {"type": "object", "properties": fields, "required": ["file"]}}
    return {
        "operationId": "Upload",
        "description": "Takes in one file, and answers once it is durable. Needs the scope write.",
        "requestBody": {"required": True, "content": {"multipart/form-data": form}},
        "responses": _responses({201: _json("Stored.", document), 200: _json("These bytes were there.", document)}),
    }


def _message(message: Descriptor, schemas: dict[str, Schema]) -> Schema:
    if message.full_name in WELL_KNOWN:
        return WELL_KNOWN[message.full_name]
    name = message.full_name.removeprefix("ablage.v1.")
    if name not in schemas:
        properties = {field.name: _field(field, schemas) for field in message.fields}
        schemas[name] = {"type": "object", "properties": properties} | _description(message.full_name)
    return {"$ref": f"#/components/schemas/{name}"}


def _field(field: FieldDescriptor, schemas: dict[str, Schema]) -> Schema:
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        schema = {"type": "object", "additionalProperties": _field(inner.fields_by_name["value"], schemas)}
    else:
        one = _message(inner, schemas) if inner else SCALARS[field.type]
        schema = {"type": "array", "items": one} if field.is_repeated else one
    return schema | _description(field.full_name)


def _responses(good: dict[int, Schema]) -> Schema:
    refused = _json("The message names the cause and what to do.", {"$ref": "#/components/schemas/Error"})
    return {str(status): response for status, response in good.items()} | {"default": refused}


def _json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _path_parameter(name: str) -> Schema:
    return {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}


def _scope(method: MethodDescriptor) -> str:
    required: int = method.GetOptions().Extensions[options_pb2.required_scope]
    return SCOPES[required - 1]


def _description(full_name: str) -> Schema:
    return {"description": _comments()[full_name]} if full_name in _comments() else {}


@cache
def _comments() -> dict[str, str]:
    """By full name. A comment's path alternates the numbers of descriptor fields and the indexes into them."""
    comments = {}
    for file in descriptors().file:
        for location in file.source_code_info.location:
            if location.leading_comments and len(location.path) % 2 == 0:
                part: Any = file
                names = [file.package]
                for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                    part = getattr(part, part.DESCRIPTOR.fields_by_number[number].name)[index]
                    names.append(part.name)
                comments[".".join(names)] = " ".join(location.leading_comments.split())
    return comments

"""Reads the REST routes from the `google.api.http` options of the .proto files."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources

from google.api import annotations_pb2
from google.protobuf.descriptor import FieldDescriptor, MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from ablage.v1 import options_pb2

UPDATE_MASK = "update_mask"


@dataclass(frozen=True)
class Binding:
    method: MethodDescriptor
    verb: str
    path: str
    status: int
    has_body: bool
    # The field of the response that is the whole answer, or "".
    response_body: str
    path_fields: list[str]
    # The fields that a client gives in the body or, where there is none, in the query.
    other_fields: dict[str, FieldDescriptor]


@cache
def descriptors() -> FileDescriptorSet:
    """Unlike the descriptors inside the stubs, these still have their comments."""
    return FileDescriptorSet.FromString(resources.files("ablage.v1").joinpath("descriptors.binpb").read_bytes())


def methods() -> Iterator[MethodDescriptor]:
    for file in descriptors().file:
        module = importlib.import_module(file.name.removesuffix(".proto").replace("/", ".") + "_pb2")
        for service in module.DESCRIPTOR.services_by_name.values():
            yield from service.methods


def bindings() -> Iterator[Binding]:
    for method in methods():
        options = method.GetOptions().Extensions
        rule = options[annotations_pb2.http]
        if verb := rule.WhichOneof("pattern"):
            path = getattr(rule, verb)
            path_fields = re.findall(r"\{(\w+)\}", path)
            yield Binding(
                method=method,
                verb=verb.upper(),
                path=path,
                status=options[options_pb2.http_status] or 200,
                has_body=rule.body == "*",
                response_body=rule.response_body,
                path_fields=path_fields,
                other_fields={f.name: f for f in method.input_type.fields if f.name not in (*path_fields, UPDATE_MASK)},
            )

"""Who may make which call."""

import hmac
from collections.abc import Callable, Mapping

from google.protobuf import descriptor_pool

from ablage.v1 import options_pb2
from ablage_common.context import Context
from ablage_common.errors import Forbidden, Unauthenticated

# In the order of the Scope enum, from 1.
SCOPES = ("read", "write", "admin")

# Gives the name and scope of a user's token, or raises Unauthenticated.
Identify = Callable[[str], tuple[str, str]]


def credentials(service_token: str, context: Context) -> list[tuple[str, str]]:
    """The metadata of a call that is made in this context."""
    user = context.user_token
    return [
        ("authorization", f"Bearer {service_token}"),
        ("actor", context.actor.removeprefix("system:")) if user is None else ("user-token", user),
        ("request-id", context.request_id),
    ]


def admit(method: str, metadata: Mapping[str, str], service_token: str, identify: Identify) -> Context:
    """Check a call to a method such as `/ablage.v1.QueueService/Claim`, and tell whom it is for."""
    if not hmac.compare_digest(metadata.get("authorization", "").encode(), f"Bearer {service_token}".encode()):
        raise Unauthenticated(
            "The service credential is missing or wrong. Send ABLAGE_SERVICE_TOKEN as a bearer token."
        )
    request_id = metadata.get("request-id", "")
    if "user-token" not in metadata:
        return Context(actor=f"system:{metadata.get('actor', 'client')[:64]}", request_id=request_id)

    name, scope = identify(metadata["user-token"])
    descriptor = descriptor_pool.Default().FindMethodByName(method[1:].replace("/", "."))
    required = descriptor.GetOptions().Extensions[options_pb2.required_scope]
    if not required:
        raise Forbidden("This call is for the archive's own services, not for users.")
    if SCOPES.index(scope) + 1 < required:
        raise Forbidden(f"The token '{name}' has the scope {scope}. Use one with the scope {SCOPES[required - 1]}.")
    return Context(actor=name, user_token=metadata["user-token"], scope=scope, request_id=request_id)

"""Channels to the other services."""

import json
from collections.abc import Callable
from typing import Any

import grpc

from ablage.v1.token_service_pb2 import GetCallerRequest
from ablage.v1.token_service_pb2_grpc import TokenServiceStub
from ablage_common import access, context
from ablage_common.limits import MAX_MESSAGE_BYTES
from ablage_common.settings import ServiceSettings

SERVICE_CONFIG = {
    # Calls spread over every address that the name resolves to.
    "loadBalancingConfig": [{"round_robin": {}}],
    # A server that stops finishes the calls it has begun, but cancels those that it has received and not yet begun.
    # They have done nothing, so they can go to another replica.
    "methodConfig": [
        {
            "name": [{}],
            "retryPolicy": {
                "retryableStatusCodes": ["CANCELLED"],
                "maxAttempts": 3,
                "initialBackoff": "0.05s",
                "maxBackoff": "0.2s",
                "backoffMultiplier": 2,
            },
        }
    ],
}

OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
    # A call is sent again only while all of it is still here. Until a server takes it up, it accepts one window.
    ("grpc.per_rpc_retry_buffer_size", 2 * 1024 * 1024),
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
    # A restarted service is found again within a second, not after gRPC's usual two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # Calls have no deadline, since their work can be large. Pings end those to a peer that is gone or frozen.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A fixed window keeps a fast sender from piling a large download up in memory.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1024 * 1024),
    # A proxy that is set for the LLM must not get the archive's own calls.
    ("grpc.enable_http_proxy", 0),
]


class _Credentials(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    def __init__(self, service_token: str) -> None:
        self._service_token = service_token

    def _intercept(self, continuation: Callable[[Any, Any], Any], details: Any, request: Any) -> Any:
        metadata = access.credentials(self._service_token, context.current())
        return continuation(details._replace(metadata=metadata), request)

    intercept_unary_unary = intercept_unary_stream = _intercept  # type: ignore[assignment]
    intercept_stream_unary = intercept_stream_stream = _intercept  # type: ignore[assignment]


def connect(address: str, settings: ServiceSettings) -> grpc.Channel:
    """A channel whose calls carry the service credential and the current context."""
    tls, options = _tls(settings), _options(address)
    channel = grpc.secure_channel(address, tls, options) if tls else grpc.insecure_channel(address, options)
    return grpc.intercept_channel(channel, _Credentials(settings.service_token.get_secret_value()))


def connect_async(address: str, settings: ServiceSettings) -> grpc.aio.Channel:
    """A channel for asyncio. Each call must pass `access.credentials` as its metadata."""
    tls, options = _tls(settings), _options(address)
    return grpc.aio.secure_channel(address, tls, options) if tls else grpc.aio.insecure_channel(address, options)


def identify_through(events: grpc.Channel) -> access.Identify:
    """Only events knows the users' tokens, so the other services ask it."""
    tokens = TokenServiceStub(events)

    def identify(user_token: str) -> tuple[str, str]:
        with context.within(context.Context(user_token=user_token)):
            caller = tokens.GetCaller(GetCallerRequest())
        return caller.name, caller.scope

    return identify


def _options(address: str) -> list[tuple[str, Any]]:
    """gRPC takes a socket's path for the server's name, which no certificate has."""
    return [*OPTIONS, ("grpc.default_authority", "localhost")] if address.startswith("unix:") else OPTIONS


def _tls(settings: ServiceSettings) -> grpc.ChannelCredentials | None:
    return grpc.ssl_channel_credentials(settings.tls_ca.read_bytes()) if settings.tls_ca else None

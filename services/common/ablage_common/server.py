"""The gRPC server of a service, with health, reflection and the one interceptor."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_reflection.v1alpha import reflection

from ablage_common import access, context, lifecycle, metrics
from ablage_common.errors import HTTP_STATUS, CannotStart, Refusal
from ablage_common.limits import MAX_MESSAGE_BYTES
from ablage_common.settings import ServiceSettings

log = logging.getLogger(__name__)

# Threads start only when needed. A call past this many gets RESOURCE_EXHAUSTED.
MAX_CALLS = 512
GRACE_SECONDS = 20
# A longer status text overflows the trailers, and gRPC then replaces the real status.
MAX_DETAIL_CHARACTERS = 600
# The name under which every server's health says whether it is ready, as it does under each of its services' names.
READY = "ready"

CALL_SECONDS = metrics.Histogram("grpc_call_seconds", "Calls served.", metrics.CALL_BUCKETS, method=(), code=())

OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Clients look the name up again when a connection ends, and so find new replicas. Running calls go on.
    ("grpc.max_connection_age_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # A fixed window keeps a fast sender from piling a large upload up in memory.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1024 * 1024),
]


class Interceptor(grpc.ServerInterceptor):
    """Admits each call, runs it in its caller's context, and turns exceptions into statuses."""

    def __init__(self, service_token: str, identify: access.Identify) -> None:
        self._service_token = service_token
        self._identify = identify

    def intercept_service(self, continuation: Callable[[Any], Any], details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        # Probes cannot send a credential, and health tells nothing.
        if handler is None or details.method.startswith(f"/{health.SERVICE_NAME}/"):
            return handler
        kind = "_".join("stream" if s else "unary" for s in (handler.request_streaming, handler.response_streaming))
        behaviour = getattr(handler, kind)

        def answer(request: Any, call: grpc.ServicerContext) -> Any:
            with self._guard(details, call):
                return behaviour(request, call)

        def stream(request: Any, call: grpc.ServicerContext) -> Iterator[Any]:
            with self._guard(details, call):
                yield from behaviour(request, call)

        return handler._replace(**{kind: stream if handler.response_streaming else answer})

    @contextmanager
    def _guard(self, details: grpc.HandlerCallDetails, call: grpc.ServicerContext) -> Iterator[None]:
        metadata = {key: value for key, value in details.invocation_metadata if isinstance(value, str)}
        started, code = time.monotonic(), grpc.StatusCode.CANCELLED
        try:
            with context.within(access.admit(details.method, metadata, self._service_token, self._identify)):
                yield
            code = grpc.StatusCode.OK
        except Refusal as refusal:
            if refusal.http_status:
                call.set_trailing_metadata(((HTTP_STATUS, str(refusal.http_status)),))
            code = refusal.code
            call.abort(code, str(refusal)[:MAX_DETAIL_CHARACTERS])
        except grpc.RpcError as error:
            # A failed call to another service has a status to pass on. A caller who hung up leaves none.
            if isinstance(error, grpc.Call):
                code = error.code()
                call.abort(code, error.details())
            raise
        except Exception:
            with context.within(context.Context(request_id=metadata.get("request-id", ""))):
                log.exception("%s failed", details.method)
            code = grpc.StatusCode.INTERNAL
            call.abort(code, "The archive met an error of its own. Its log has the details.")
        finally:
            CALL_SECONDS.observe(time.monotonic() - started, details.method[1:], code.name)


class Server:
    def __init__(self, settings: ServiceSettings, listen: str, identify: access.Identify) -> None:
        self._server = grpc.server(
            ThreadPoolExecutor(MAX_CALLS),
            interceptors=[Interceptor(settings.service_token.get_secret_value(), identify)],
            options=OPTIONS,
            maximum_concurrent_rpcs=MAX_CALLS,
        )
        self._names = [health.SERVICE_NAME, reflection.SERVICE_NAME]
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        try:
            if settings.tls_cert and settings.tls_key:
                pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
                self._server.add_secure_port(listen, grpc.ssl_server_credentials([pair]))
            elif settings.tls_cert or settings.tls_key:
                raise CannotStart("TLS needs both ABLAGE_TLS_CERT and ABLAGE_TLS_KEY.")
            else:
                self._server.add_insecure_port(listen)
        except (OSError, RuntimeError) as error:
            raise CannotStart(f"Cannot listen on {listen}: {error}") from error

    def add(self, register: Callable[[Any, grpc.Server], None], servicer: object) -> None:
        """Serve a servicer, whose class is named as its service is."""
        register(servicer, self._server)
        self._names.append(f"ablage.v1.{type(servicer).__name__}")

    def ready_while(self, chore: Callable[[], object]) -> Callable[[], None]:
        """Wrap a repeated chore that needs what the service needs, so that its last outcome is the service's health.

        The health of "" only says that the process answers.
        """

        def run() -> None:
            ready = False
            try:
                chore()
                ready = True
            finally:
                for name in (READY, *self._names):
                    self.set_health(name, ready)

        return run

    def set_health(self, name: str, well: bool) -> None:
        self._health.set(name, HealthCheckResponse.SERVING if well else HealthCheckResponse.NOT_SERVING)

    def run(self, stopping: threading.Event) -> None:
        """Serve until the event is set, then let running calls finish."""
        reflection.enable_server_reflection(self._names, self._server)
        self._server.start()
        lifecycle.await_stop(stopping)
        self._health.enter_graceful_shutdown()
        self._server.stop(GRACE_SECONDS).wait()

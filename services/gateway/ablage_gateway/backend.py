"""The gateway's side of the gRPC calls."""

import hmac
from typing import Any, TypeVar

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.ingest_service_pb2_grpc import IngestServiceStub
from ablage.v1.label_service_pb2_grpc import LabelServiceStub
from ablage.v1.search_service_pb2_grpc import SearchServiceStub
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage.v1.token_service_pb2_grpc import TokenServiceStub
from ablage_common import access, channels, context
from ablage_gateway.settings import GatewaySettings

Request = TypeVar("Request")
Response = TypeVar("Response")

SERVED_BY_INGEST = ("ablage.v1.IngestService", "ablage.v1.StorageService")


class Backend:
    def __init__(self, settings: GatewaySettings) -> None:
        self._service_token = settings.service_token.get_secret_value()
        self.events = channels.connect_async(settings.events_address, settings)
        self.ingest = channels.connect_async(settings.ingest_address, settings)
        self.documents = DocumentServiceStub(self.events)
        self.search = SearchServiceStub(self.events)
        self.labels = LabelServiceStub(self.events)
        self.status = StatusServiceStub(self.events)
        self.tokens = TokenServiceStub(self.events)
        self.files = IngestServiceStub(self.ingest)
        self.uploads = IngestServiceStub(channels.connect(settings.ingest_address, settings))

    def channel(self, service: str) -> grpc.aio.Channel:
        return self.ingest if service in SERVED_BY_INGEST else self.events

    def credentials(self) -> tuple[tuple[str, str], ...]:
        """The metadata for a call on behalf of the current request's user."""
        return tuple(access.credentials(self._service_token, context.current()))

    def signature(self, text: str) -> str:
        """The same on every replica, and not to be guessed without the service credential."""
        return hmac.new(self._service_token.encode(), text.encode(), "sha256").hexdigest()

    async def call(self, method: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        return await method(request, metadata=self.credentials())

    async def ready(self) -> bool:
        for service in ("ablage.v1.DocumentService", "ablage.v1.IngestService"):
            health: Any = HealthStub(self.channel(service))
            try:
                answer = await health.Check(HealthCheckRequest(service=service), timeout=2)
            except grpc.RpcError:
                return False
            if answer.status != HealthCheckResponse.SERVING:
                return False
        return True

    async def close(self) -> None:
        await self.events.close()
        await self.ingest.close()

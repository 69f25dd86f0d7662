"""Starts the gateway."""

import asyncio
import socket

import uvicorn

from ablage_common import lifecycle
from ablage_common.errors import CannotStart
from ablage_common.server import GRACE_SECONDS
from ablage_gateway import app
from ablage_gateway.backend import Backend
from ablage_gateway.settings import GatewaySettings


def serve() -> None:
    settings = GatewaySettings()
    lifecycle.start("gateway", settings)
    asyncio.run(_serve(settings, _listener(settings)))


async def _serve(settings: GatewaySettings, listener: socket.socket) -> None:
    backend = Backend(settings)
    config = uvicorn.Config(
        app.build(backend),
        # Addresses hold search words and sign-in links, so there is no access log.
        access_log=False,
        log_config=None,
        server_header=False,
        ws="none",
        lifespan="off",
        # Longer than a proxy's or a client's own, so that they never reuse a connection as it closes.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    await uvicorn.Server(config).serve([listener])
    await backend.close()


def _listener(settings: GatewaySettings) -> socket.socket:
    if settings.listen_fd is not None:
        listener = socket.socket(fileno=settings.listen_fd)
    else:
        host, _, port = settings.listen.rpartition(":")
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        try:
            listener = socket.create_server((host.strip("[]"), int(port)), family=family)
        except (OSError, ValueError, OverflowError) as error:
            raise CannotStart(f"Cannot listen on ABLAGE_LISTEN, {settings.listen}: {error}") from error
    # Connections inherit it. asyncio sets it only on sockets that it made, and without it answers wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""The gateway's settings."""

from ablage_common.settings import ServiceSettings


class GatewaySettings(ServiceSettings):
    listen: str = "127.0.0.1:8080"
    # A socket that is already listening. `ablage up` keeps it open while the gateway restarts.
    listen_fd: int | None = None

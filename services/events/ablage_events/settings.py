"""The settings of the events service."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings

from ablage_common.settings import ServiceSettings, Token


class DatabaseSettings(BaseSettings):
    model_config = ServiceSettings.model_config

    database_url: SecretStr
    database_connections: PositiveInt = 10


class EventsSettings(ServiceSettings, DatabaseSettings):
    listen: str = "127.0.0.1:50051"
    # The first admin token.
    token: Token | None = None

    lease_seconds: PositiveFloat = 30
    max_attempts: PositiveInt = 5
    # With five attempts, the waits are about 10, 20, 40 and 80 seconds.
    backoff_seconds: NonNegativeFloat = 10

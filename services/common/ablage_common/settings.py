"""The settings that every service has. Each is read from the variable `ABLAGE_` + its name in capitals."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

# A secret that was made from a file ends with a line end, which no header can carry.
Token = Annotated[SecretStr, BeforeValidator(lambda given: given.strip() if isinstance(given, str) else given)]


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ABLAGE_", env_ignore_empty=True, hide_input_in_errors=True)

    service_token: Token = Field(min_length=16)
    events_address: str = "127.0.0.1:50051"
    ingest_address: str = "127.0.0.1:50052"

    # Servers need the certificate and its key; clients need the authority that signed it.
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"
    metrics_listen: str | None = None

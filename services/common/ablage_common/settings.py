"""The settings that every service has. Each is read from the variable `ABLAGE_` + its name in capitals."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def _fit_for_a_header(given: object) -> object:
    if not isinstance(given, str):
        return given
    # A secret that was made from a file ends with a line end.
    token = given.strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("a token can hold only ASCII letters, digits and punctuation")
    return token


Token = Annotated[SecretStr, BeforeValidator(_fit_for_a_header)]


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

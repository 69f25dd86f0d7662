"""The settings of the ingest service."""

from datetime import date
from pathlib import Path

from pydantic import ByteSize, Field, FilePath, PositiveFloat, SecretStr, ValidationInfo, field_validator

from ablage_common.limits import MIB
from ablage_common.settings import ServiceSettings


class IngestSettings(ServiceSettings):
    listen: str = "127.0.0.1:50052"
    # A folder, or s3://bucket/prefix.
    storage_url: str
    # A document's size is a 32-bit number, so that JSON shows it as a number.
    max_upload_bytes: ByteSize = Field(default=ByteSize(1024 * MIB), gt=0, lt=2**32)

    watch_dir: Path | None = None
    watch_poll_seconds: PositiveFloat = 1
    # How long a file must be left alone: one that is whole, one whose format cannot show that, and a broken one.
    watch_quiet_seconds: PositiveFloat = 2
    watch_pause_seconds: PositiveFloat = 40
    watch_give_up_seconds: PositiveFloat = 300

    imap_host: str = ""
    # 993, or 143 with STARTTLS.
    imap_port: int | None = Field(default=None, gt=0, lt=2**16)
    imap_starttls: bool = False
    # Trusted instead of the system's authorities.
    imap_ca: FilePath | None = None
    imap_user: str = ""
    imap_password: SecretStr = SecretStr("")
    imap_folder: str = "INBOX"
    imap_since: date | None = None
    imap_poll_seconds: PositiveFloat = 60

    @field_validator("imap_user", "imap_password")
    @classmethod
    def _goes_with_the_host(cls, value: str | SecretStr, others: ValidationInfo) -> str | SecretStr:
        if bool(value) != bool(others.data.get("imap_host")):
            raise ValueError("a mailbox needs ABLAGE_IMAP_HOST, ABLAGE_IMAP_USER and ABLAGE_IMAP_PASSWORD together")
        return value

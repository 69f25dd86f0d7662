"""The settings of the ingest service."""

from pydantic import ByteSize, Field

from ablage_common.limits import MIB
from ablage_common.settings import ServiceSettings


class IngestSettings(ServiceSettings):
    listen: str = "127.0.0.1:50052"
    # A folder, or s3://bucket/prefix.
    storage_url: str
    # A document's size is a 32-bit number, so that JSON shows it as a number.
    max_upload_bytes: ByteSize = Field(default=ByteSize(1024 * MIB), gt=0, lt=2**32)

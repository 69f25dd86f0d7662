"""The workers' settings."""

import tempfile
from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from ablage_common import cores
from ablage_common.settings import ServiceSettings


class PipelineSettings(ServiceSettings):
    # Where health and reflection are served, for probes.
    listen: str | None = None
    cores: PositiveInt = Field(default_factory=cores.usable)
    temp_dir: Path = Field(default_factory=lambda: Path(tempfile.gettempdir()))

    ocr_languages: str = "deu+eng"
    pdf_passwords_file: Path | None = None
    # A stage may take the first, and the second for each page.
    stage_seconds: PositiveFloat = 120
    page_seconds: PositiveFloat = 60

    llm_url: str | None = None
    llm_model: str = ""
    llm_api_key: SecretStr | None = None
    llm_concurrency: PositiveInt = 1
    llm_timeout_seconds: PositiveFloat = 300
    llm_context_tokens: int = Field(default=4096, ge=2048)

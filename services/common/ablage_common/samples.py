"""The made-up sample documents that the demo files and an empty archive offers."""

from pathlib import Path


def files() -> list[Path]:
    """In the checkout the folder is a link to samples/, and in a wheel it is a copy."""
    return sorted(
        path for path in Path(__file__).with_name("sample_files").iterdir() if path.suffix in (".pdf", ".heic")
    )

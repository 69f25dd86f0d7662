"""The made-up sample documents that the demo files and an empty archive offers."""

from pathlib import Path

_INSTALLED = Path(__file__).with_name("sample_files")
_IN_THE_CHECKOUT = Path(__file__).parent / "../../../samples"


def files() -> list[Path]:
    folder = _INSTALLED if _INSTALLED.exists() else _IN_THE_CHECKOUT
    return sorted(path for path in folder.resolve().iterdir() if path.suffix in (".pdf", ".heic"))

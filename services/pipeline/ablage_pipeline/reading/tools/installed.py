"""Finds the programs and language data that the machine must provide."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ablage_common.errors import CannotStart


@dataclass(frozen=True)
class Languages:
    # As tesseract takes them, such as "deu+eng".
    names: str
    tessdata: Path


def require(program: str, debian: str, homebrew: str) -> None:
    if not shutil.which(program):
        raise CannotStart(f"{program} is missing. Run `apt-get install {debian}` or `brew install {homebrew}`.")


def require_poppler() -> None:
    require("pdftotext", "poppler-utils", "poppler")


def find_languages(names: str) -> Languages:
    """The tesseract within tesserocr's wheel does not know where the system keeps its data. The system's own does,
    and it honours TESSDATA_PREFIX."""
    require("tesseract", "tesseract-ocr", "tesseract")
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False).stdout
    if not (named := re.search(r'"(.+)"', listing)):
        raise CannotStart("`tesseract --list-langs` does not name its data folder. Install tesseract 5 or newer.")
    tessdata = Path(named[1])
    languages = Languages("+".join(re.findall(r"[^\s+,]+", names)), tessdata)
    if fault := missing_language(languages):
        raise CannotStart(fault)
    return languages


def missing_language(languages: Languages) -> str:
    for name in languages.names.split("+"):
        if not (languages.tessdata / f"{name}.traineddata").is_file():
            return (
                f"The OCR language {name!r} is not in {languages.tessdata}. Run `apt-get install "
                f"tesseract-ocr-{name.replace('_', '-')}` or `brew install tesseract-lang`, or change "
                "ABLAGE_OCR_LANGUAGES."
            )
    return ""

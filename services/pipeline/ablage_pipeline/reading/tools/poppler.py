"""Poppler's programs. They take a password only on the command line, so they are given unlocked copies."""

import subprocess
from pathlib import Path

from ablage_common.limits import MAX_TEXT_BYTES
from ablage_pipeline.reading import TOO_MUCH_TEXT, Unreadable


def page_texts(path: Path) -> list[str]:
    """In reading order, with split words joined. On some damaged files pdftotext exits 0 and gives no page."""
    command = ["pdftotext", "-q", "-enc", "UTF-8", str(path), "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read(MAX_TEXT_BYTES + 1)
        if len(output) > MAX_TEXT_BYTES:
            process.kill()
            raise Unreadable(TOO_MUCH_TEXT)
    return output.decode(errors="replace").split("\f")[:-1]


def page_text(path: Path, number: int) -> str:
    command = ["pdftotext", "-q", "-enc", "UTF-8", "-nopgbrk", "-f", str(number), "-l", str(number), str(path), "-"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout.decode(errors="replace")


def complains(path: Path, number: int) -> bool:
    """Whether drawing the page meets damage. PDFium draws a damaged page as an empty one, without a word."""
    command = ["pdftoppm", "-gray", "-scale-to", "16", "-f", str(number), "-l", str(number), str(path)]
    drawing = subprocess.run(command, capture_output=True, check=False)
    return drawing.returncode != 0 or b"Error" in drawing.stderr or b"Corrupt" in drawing.stderr


def redraw(path: Path, target: Path) -> None:
    """Write what poppler can show of a damaged PDF into a sound one."""
    subprocess.run(["pdftocairo", "-q", "-pdf", str(path), str(target)], check=False)

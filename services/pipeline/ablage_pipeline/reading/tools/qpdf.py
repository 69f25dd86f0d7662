"""qpdf, through pikepdf: rewrites PDFs."""

import contextlib
from pathlib import Path

import pikepdf


def rewrite(path: Path, target: Path, password: str = "") -> None:
    """Without its encryption, and with its table of objects rebuilt. Writes nothing if qpdf cannot read it."""
    with contextlib.suppress(pikepdf.PdfError, pikepdf.PasswordError), pikepdf.open(path, password=password) as pdf:
        pdf.save(target, compress_streams=False, fix_metadata_version=False)


def cut_page(path: Path, number: int, target: Path) -> None:
    with pikepdf.open(path) as pdf, pikepdf.new() as single:
        page = pdf.pages[number - 1]
        # Some programs give every page a list of all the document's pictures.
        page.remove_unreferenced_resources()
        single.pages.append(page)
        single.save(target, compress_streams=False)

"""PDF, with the e-invoice that it may carry."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image
from pypdfium2 import PdfDocument, PdfiumError

from ablage_pipeline.reading import DAMAGED_PAGE, Page, Reading, Unreadable, preview
from ablage_pipeline.reading.formats import Format
from ablage_pipeline.reading.text import tidy
from ablage_pipeline.reading.tools import pdfium, poppler
from ablage_pipeline.reading.tools.installed import Languages
from ablage_pipeline.reading.triage import triage

CORRUPT = "The PDF is corrupt: no page of it can be opened. Get a new copy and add that."
LOCKED = (
    "The PDF is password-protected. Add its password to the file that ABLAGE_PDF_PASSWORDS_FILE names and reprocess "
    "it, or add an unlocked copy."
)
XFA_ONLY = "The PDF is an XFA form, which only Adobe's programs can show. Print it to a PDF there and add that."
SUSPECT = Page(method="pending", reason="It seems to be damaged.")
UNMENDED = "unmended"


class Pdf(Format):
    def prepare(self, path: Path, passwords_file: Path | None) -> int:
        try:
            pdf = pdfium.open_pdf(path)
        except pdfium.Locked:
            pdf = _unlocked(path, passwords_file)
        if pdf is None:
            pdf = _mended(path)
        with pdf:
            return len(pdf)

    def read(self, path: Path) -> Reading:
        texts = poppler.page_texts(path)
        with PdfDocument(path) as pdf:
            if len(texts) != len(pdf):
                # A page is damaged, or a broken font maps a letter to the form feed.
                texts = [poppler.page_text(path, number + 1) for number in range(len(pdf))]
            if pdfium.is_xfa_only(pdf) and len(pdf) == 1 and "Adobe" in texts[0]:
                return Reading([Page(method="unread", reason=XFA_ONLY)], "pdftotext")
            pages = [_page(path, pdf, index, text) for index, text in enumerate(texts)]
            return Reading(pages, "pdftotext", next(filter(None, _invoices(pdf)), {}))

    def recognise(self, path: Path, number: int, languages: Languages) -> Page:
        from ablage_pipeline.reading.tools import ocrmypdf

        page = ocrmypdf.recognise(path, number, languages)
        if not page.text:
            with PdfDocument(path) as pdf:
                if _is_damaged(path, number) or pdfium.has_broken_picture(pdf[number - 1]):
                    raise Unreadable(DAMAGED_PAGE)
        return page

    def first_page(self, path: Path) -> Image.Image:
        with PdfDocument(path) as pdf:
            pdf.init_forms()
            page = pdf[0]
            width, height = page.get_size()
            # PDFium rounds sizes up.
            scale = (preview.WIDTH - 0.01) / width
            return pdfium.render(page, scale, grey=False, crop=(0, max(0, height - 2 * width), 0, 0))


def _page(path: Path, pdf: PdfDocument, index: int, text: str) -> Page:
    try:
        page = pdf[index]
    except PdfiumError:
        return Page(tidy(text)) if text.strip() else SUSPECT
    drawn = pdfium.Drawn(page)
    verdict = triage(text, drawn.contents(), drawn.ink)
    if index == 0 and verdict.method == "text":
        page = pdfium.flattened(pdf, page)
        verdict = replace(verdict, layout=pdfium.layout(page, text))
    page.close()
    return SUSPECT if verdict.method == "blank" and _is_damaged(path, index + 1) else verdict


def _is_damaged(path: Path, number: int) -> bool:
    """Mending leaves a page that is lost empty, so it is the file as it came that is asked."""
    return poppler.complains(unmended if (unmended := path.with_name(UNMENDED)).exists() else path, number)


def _invoices(pdf: PdfDocument) -> Iterator[dict[str, str]]:
    for content in pdfium.attachments(pdf, ".xml"):
        from ablage_pipeline.reading.formats.invoice import read_invoice
        from ablage_pipeline.reading.tools import libxml

        try:
            yield read_invoice(libxml.parse(content)).invoice
        except Unreadable:
            continue


def _unlocked(path: Path, passwords_file: Path | None) -> PdfDocument | None:
    from ablage_pipeline.reading.tools import qpdf

    unlocked = path.with_name("unlocked")
    for password in passwords_file.read_text("utf-8-sig", "replace").splitlines() if passwords_file else []:
        for spelling in {password, password.strip()}:
            qpdf.rewrite(path, unlocked, spelling)
            if unlocked.exists():
                return pdfium.open_pdf(unlocked.replace(path))
    raise Unreadable(LOCKED)


def _mended(path: Path) -> PdfDocument:
    from ablage_pipeline.reading.tools import qpdf

    mended = path.with_name("mended")
    for mend in (qpdf.rewrite, poppler.redraw):
        mend(path, mended)
        if mended.exists() and (pdf := pdfium.open_pdf(mended)) is not None:
            path.replace(path.with_name(UNMENDED))
            mended.replace(path)
            return pdf
    raise Unreadable(CORRUPT)

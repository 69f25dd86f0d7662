"""The file formats. A new one is a subclass of Format and a line in READERS."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from ablage_pipeline.reading import MAX_PAGES, Page, Reading, Unreadable
from ablage_pipeline.reading.text import tidy
from ablage_pipeline.reading.tools.installed import Languages

if TYPE_CHECKING:
    from PIL.Image import Image

READERS = {
    "application/pdf": "pdf:Pdf",
    "image/jpeg": "picture:Picture",
    "image/png": "picture:Picture",
    "image/webp": "picture:Picture",
    "image/tiff": "picture:Tiff",
    "image/heic": "heic:Heic",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "office:Docx",
    "application/vnd.oasis.opendocument.text": "office:Odt",
    "text/plain": "plain:PlainText",
    "message/rfc822": "mail:Mail",
    "application/xml": "invoice:InvoiceXml",
}


class Format:
    """A format that holds only text needs only `read`."""

    def prepare(self, path: Path, passwords_file: Path | None) -> int:
        """Unlock or mend the file in place, and count its pages. Text that flows counts as one."""
        return 1

    def read(self, path: Path) -> Reading:
        """The file's own text. Pages that need OCR are "pending"."""
        raise NotImplementedError

    def recognise(self, path: Path, number: int, languages: Languages) -> Page:
        """One page, counted from 1, by OCR."""
        return self.read(path).pages[number - 1]

    def first_page(self, path: Path) -> "Image":
        from ablage_pipeline.reading.preview import typeset

        return typeset(self.read(path).pages[0].text)


def format_of(mime_type: str) -> Format:
    if mime_type not in READERS:
        raise Unreadable(f"This worker cannot read {mime_type}. Update it, then reprocess the document.")
    reader: Format = pkgutil.resolve_name(f"{__name__}.{READERS[mime_type]}")()
    return reader


def flowing(text: str, engine: str) -> Reading:
    """Text that has no pages but those which its form feeds mark."""
    texts = text.rstrip().split("\f", MAX_PAGES - 1)
    return Reading([Page(tidy(text)) if text.strip() else Page(method="blank") for text in texts], engine)

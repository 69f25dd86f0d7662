"""Where an original lies in an export. Pure.

A name starts with a date and ends with the id and a suffix. So it is never one that Windows reserves, never ends in
a dot or a space, and differs from every other in more than its case.
"""

import re
import unicodedata

from ablage.v1.document_pb2 import Document

# Windows allows 260 characters for a whole path, and encrypted folders on a NAS 143 bytes for a name.
MAX_TITLE_BYTES = 80
# By the content, so that no text file comes out as a program or a web page.
SUFFIXES = {
    "application/pdf": ".pdf",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/xml": ".xml",
    "image/heic": ".heic",
    "image/jpeg": ".jpg",
    "image/png": ".png",
    "image/tiff": ".tif",
    "image/webp": ".webp",
    "message/rfc822": ".eml",
    "text/plain": ".txt",
}


def places(document: Document) -> list[str]:
    """The place, and a second one with the whole id for when another file is in the way."""
    day = document.doc_date or document.created_at.ToJsonString()[:10]
    folder = f"{'trash' if document.status == 'trashed' else 'originals'}/{day[:4]}"
    name = f"{day} {_title(document.title)}".strip()
    suffix = SUFFIXES.get(document.mime_type, ".bin")
    return [f"{folder}/{name} ({mark}){suffix}" for mark in (document.id[:8], document.id)]


def is_place(path: object, document_id: str) -> bool:
    """Nothing outside this form is read, moved or removed, whatever a record says."""
    form = rf"(originals|trash)/\d{{4}}/\d{{4}}-\d\d-\d\d [^/\\\0]*\(({document_id[:8]}|{document_id})\)\.[a-z]+"
    return isinstance(path, str) and bool(re.fullmatch(form, path))


def _title(title: str) -> str:
    composed = unicodedata.normalize("NFC", title)
    kept = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else " " for c in composed)
    return " ".join(kept.split()).encode()[:MAX_TITLE_BYTES].decode(errors="ignore").strip()

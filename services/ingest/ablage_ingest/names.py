"""A file's name as it is shown, and its keys in storage."""

import re
import unicodedata

WHOLE_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MAX_NAME_CHARACTERS = 255
MAX_KEY_NAME_CHARACTERS = 100


def filename(given: str) -> str:
    """Without folders, which some browsers send, and without control characters or marks that turn text around."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = re.sub("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", "", name).strip()
    return _shorten(name, MAX_NAME_CHARACTERS) if name.strip(".") else "document"


def from_subject(subject: str, extension: str) -> str:
    return re.sub(r"[/\\]", "-", subject) + extension


def original_key(document_id: str, name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.replace("ß", "ss")).encode("ascii", "ignore").decode()
    safe = _shorten(re.sub(r"[^\w.-]+", "_", plain), MAX_KEY_NAME_CHARACTERS).strip("._-")
    return f"{original_folder(document_id)}/{safe or 'document'}"


def original_folder(document_id: str) -> str:
    return f"originals/{document_id[:2]}/{document_id}"


def preview_key(document_id: str) -> str:
    return f"{preview_folder(document_id)}/preview.jpg"


def preview_folder(document_id: str) -> str:
    return f"previews/{document_id[:2]}/{document_id}"


def is_key(key: str) -> bool:
    """Whether it has the form of our keys, and so stays inside storage."""
    return bool(re.fullmatch(r"(originals|previews)(/\w[\w.-]{0,254}){3}", key, re.ASCII))


def _shorten(name: str, limit: int) -> str:
    """Cut in the middle, so that the ending stays."""
    return name if len(name) <= limit else name[: limit - 10] + name[-10:]

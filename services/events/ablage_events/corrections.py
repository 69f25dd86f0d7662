"""What a person may set on a document, and its clean form."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date

from ablage.v1.document_pb2 import Details
from ablage.v1.event_pb2 import DocumentCorrected
from ablage_common.errors import Invalid
from ablage_events.fold import DETAIL_FIELDS

MAX_LINE = 500
MAX_PROSE = 100_000
MAX_TAGS = 200
MAX_CUSTOM_VALUES = 200


def correction(fields: Iterable[str], given: Details) -> DocumentCorrected:
    """The event that sets these fields. Raises Invalid for a value that cannot stand."""
    names = sorted(set(fields))
    if not names or not set(names) <= set(DETAIL_FIELDS):
        raise Invalid(f"Name at least one field to change, out of: {', '.join(DETAIL_FIELDS)}.")
    details = Details(**{name: _clean(name, given) for name in names})  # type: ignore[arg-type]
    if "title" in names and not details.title:
        raise Invalid("The title cannot be empty.")
    return DocumentCorrected(fields=names, details=details)


def line(name: str, value: str) -> str:
    return " ".join(_prose(name, value, MAX_LINE).split())


def tags(given: Iterable[str]) -> list[str]:
    """Trimmed, and each once, in the spelling that came first."""
    unique: dict[str, str] = {}
    for tag in filter(None, (line("tag", tag) for tag in given)):
        unique.setdefault(tag.casefold(), tag)
    if len(unique) > MAX_TAGS:
        raise Invalid(f"A document can have at most {MAX_TAGS} tags.")
    return list(unique.values())


def day(name: str, value: str) -> str:
    try:
        if not value or date.fromisoformat(value).isoformat() == value:
            return value
    except ValueError:
        pass
    raise Invalid(f"The {name} '{value[:40]}' is not a date. Write it as YYYY-MM-DD.")


def _clean(name: str, given: Details) -> object:
    match name:
        case "tags":
            return tags(given.tags)
        case "doc_date" | "keep_until":
            return day(name, getattr(given, name).strip())
        case "summary" | "note":
            return _prose(name, getattr(given, name), MAX_PROSE)
        case "language":
            if not re.fullmatch("([a-z]{2})?", language := given.language.strip().lower()):
                raise Invalid("The language must be a two-letter ISO 639-1 code, such as de or en.")
            return language
        case "custom_values":
            return _custom_values(given.custom_values)
    return line(name, getattr(given, name))


def _custom_values(given: Mapping[str, str]) -> dict[str, str]:
    if len(given) > MAX_CUSTOM_VALUES:
        raise Invalid(f"A document can have at most {MAX_CUSTOM_VALUES} custom values.")
    values = {line("name", name): _prose("value", value, MAX_PROSE) for name, value in given.items()}
    if "" in values or len(values) < len(given):
        raise Invalid("Each custom value needs a name of its own.")
    return values


def _prose(name: str, value: str, limit: int) -> str:
    if len(value) > limit:
        raise Invalid(f"The {name} is too long. It can have at most {limit} characters.")
    return unicodedata.normalize("NFC", value.replace("\0", "").replace("\r\n", "\n")).strip()

"""What a person changed in the form of details, and how that fits the document as it is by now. Pure.

The form carries each value twice: as it was shown, and as it was sent. Only what differs becomes a correction.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import QueryParams

from ablage.v1.document_pb2 import Document

LINES = ("title", "correspondent", "doc_date", "document_type", "language", "keep_until")
PROSE = ("summary", "note")

Values = dict[str, Any]


@dataclass(frozen=True)
class Edit:
    # The fields to correct, with their new values.
    changes: Values
    # Those of them that another person has set to something else in the meantime.
    conflicts: list[str]


def of_document(document: Document) -> Values:
    texts = {name: getattr(document, name) for name in (*LINES, *PROSE)}
    return _values(texts, list(document.tags), sorted(document.custom_values.items()))


def of_form(form: QueryParams, prefix: str = "") -> Values:
    texts = {name: form.get(prefix + name, "") for name in (*LINES, *PROSE)}
    tags = [*form.getlist(f"{prefix}tags"), *form.get(f"{prefix}new_tags", "").split(",")]
    custom = zip(form.getlist(f"{prefix}custom_name"), form.getlist(f"{prefix}custom_value"), strict=False)
    return _values(texts, tags, list(custom))


def merge(shown: Values, sent: Values, current: Values, origins: Mapping[str, str]) -> Edit:
    """A value that the pipeline has changed meanwhile is no conflict, since a person's wins over it anyway."""
    wanted = {name: sent[name] for name in (*LINES, *PROSE) if sent[name] != shown[name]}
    conflicts = [name for name in wanted if origins.get(name) == "person" and _clash(name, shown, sent, current)]

    kept = [tag for tag in current["tags"] if tag in sent["tags"] or tag not in shown["tags"]]
    wanted["tags"] = with_tags(kept, [tag for tag in sent["tags"] if tag not in shown["tags"]])

    before, after, now = (values["custom_values"] for values in (shown, sent, current))
    touched = [name for name in before | after if before.get(name) != after.get(name)]
    wanted["custom_values"] = {name: value for name, value in now.items() if name not in touched} | {
        name: after[name] for name in touched if name in after
    }
    if any(_clash(name, before, after, now) for name in touched):
        conflicts.append("custom_values")

    return Edit({name: value for name, value in wanted.items() if value != current[name]}, conflicts)


def with_tags(tags: list[str], more: list[str]) -> list[str]:
    present = {tag.casefold() for tag in tags}
    return [*tags, *(tag for tag in more if tag.casefold() not in present)]


def lines(given: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_line, given))))


def _clash(name: str, shown: Values, sent: Values, current: Values) -> bool:
    return current.get(name) not in (shown.get(name), sent.get(name))


def _values(texts: dict[str, str], tags: list[str], custom: list[tuple[str, str]]) -> Values:
    """In a form that a browser sends back unchanged: its fields drop or rewrite line breaks."""
    values: Values = {name: (_prose if name in PROSE else _line)(text) for name, text in texts.items()}
    named: dict[str, str] = {}
    for name, value in ((_line(name), _prose(value)) for name, value in custom):
        if name or value:
            named[name] = f"{named[name]}\n{value}".strip() if name in named else value
    return values | {"tags": lines(tags), "custom_values": named}


def _line(text: str) -> str:
    return " ".join(_prose(text).split())


def _prose(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n")).strip()

"""Turns what paperless-ngx knew about a document into a person's own values here."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, tzinfo

from ablage_cli.client import Json
from ablage_cli.paperless.catalogue import CORRESPONDENT, CUSTOM_FIELD, CUSTOM_VALUE, NOTE, TAG, TYPE, USER, Catalogue
from ablage_events.corrections import MAX_CUSTOM_VALUES, MAX_LINE, MAX_PROSE, MAX_TAGS

SERIAL_NUMBER = "Archive serial number"
LINES = ("title", "doc_date", "correspondent", "document_type")


def of_document(document: Json, catalogue: Catalogue, zone: tzinfo | None) -> Json:
    """Empty values are left out, so that they stay open to the rules and the LLM."""
    custom = {}
    for value in catalogue.belonging(CUSTOM_VALUE, document):
        field = catalogue.tables[CUSTOM_FIELD].get(value["field"], {"name": f"Field {value['field']}"})
        custom[_line(field["name"])] = _prose(_custom_value(value, field, catalogue))
    if document.get("archive_serial_number") is not None:
        name = f"{SERIAL_NUMBER} (paperless-ngx)" if SERIAL_NUMBER in custom else SERIAL_NUMBER
        custom[name] = str(document["archive_serial_number"])
    values = {
        "title": _line(document.get("title") or ""),
        "doc_date": day(document.get("created"), zone),
        "correspondent": _line(catalogue.name(CORRESPONDENT, document.get("correspondent"))),
        "document_type": _line(catalogue.name(TYPE, document.get("document_type"))),
        "tags": _unique(_line(catalogue.name(TAG, tag)) for tag in document.get("tags", [])),
        "note": "\n\n".join(_note(note, catalogue, zone) for note in catalogue.belonging(NOTE, document)),
        "custom_values": {name: value for name, value in custom.items() if value},
    }
    return {name: value for name, value in values.items() if value}


def day(moment: str | None, zone: tzinfo | None) -> str:
    """Before version 2.16 a document's date was a time in UTC, usually local midnight and so often the day before."""
    if not moment:
        return ""
    return (
        datetime.fromisoformat(moment).astimezone(zone).date() if "T" in moment else date.fromisoformat(moment)
    ).isoformat()


def seem_from_further_east(moments: Iterable[str]) -> bool:
    """Whether most times look like another zone's midnight, which this machine's zone would put a day early."""
    times = [datetime.fromisoformat(moment).astimezone() for moment in moments if "T" in moment]
    round_ones = [time for time in times if not (time.minute % 30 or time.second or time.microsecond)]
    return 2 * sum(time.hour >= 15 for time in round_ones) > len(round_ones) and 4 * len(round_ones) >= len(times)


def merged(first: Json, second: Json) -> tuple[Json, list[str]]:
    """Both sets of values for one file, and those of the second that the first leaves no room for."""
    values = second | first
    lost = [
        f"{name.replace('_', ' ')} '{second[name]}'"
        for name in LINES
        if second.get(name, values.get(name)) != values.get(name)
    ]
    if "tags" in values:
        values["tags"] = _unique([*first.get("tags", []), *second.get("tags", [])])
    if second.get("note", "") not in values.get("note", ""):
        values["note"] += "\n\n" + second["note"]
    if others := second.get("custom_values"):
        values["custom_values"] = others | first.get("custom_values", {})
        lost += [f"{name} '{value}'" for name, value in others.items() if values["custom_values"][name] != value]
    return values, lost


def within_limits(values: Json) -> tuple[Json, list[str]]:
    """The values as far as the archive takes them, and what had to be cut."""
    cut = []

    def limited(name: str, value: str, limit: int) -> str:
        if len(value) > limit:
            cut.append(f"{name} after {limit:,} characters")
        return value[:limit].rstrip()

    fitting = dict(values)
    for name in values.keys() & {*LINES, "note"}:
        fitting[name] = limited(
            f"the {name.replace('_', ' ')}", values[name], MAX_PROSE if name == "note" else MAX_LINE
        )
    if tags := values.get("tags"):
        fitting["tags"] = [limited("a tag", tag, MAX_LINE) for tag in tags[:MAX_TAGS]]
        cut += [f"the tag '{tag}'" for tag in tags[MAX_TAGS:]]
    if custom := list(values.get("custom_values", {}).items()):
        fitting["custom_values"] = {
            limited("a field's name", name, MAX_LINE): limited(f"the value of '{name}'", value, MAX_PROSE)
            for name, value in custom[:MAX_CUSTOM_VALUES]
        }
        cut += [f"the value of '{name}'" for name, _ in custom[MAX_CUSTOM_VALUES:]]
    return fitting, cut


def _custom_value(row: Json, field: Json, catalogue: Catalogue) -> str:
    # The amount is a copy that the database derives from the monetary value.
    columns = (name for name in row if name.startswith("value_") and name != "value_monetary_amount")
    column = next(columns, None)
    match column, row.get(column or ""):
        case None, _:
            return ""
        case "value_bool", value:
            return "yes" if value else "no"
        case "value_monetary", value:
            return re.sub(r"^([A-Z]{3})(.+)", r"\2 \1", str(value))
        case "value_select", value:
            # Before version 2.14 the options were plain labels, and the value was a position among them.
            options = enumerate(field.get("extra_data", {}).get("select_options") or [])
            labels = dict((o["id"], o["label"]) if isinstance(o, dict) else (str(n), o) for n, o in options)
            return str(labels.get(str(value), value))
        case "value_document_ids", list(keys):
            titles = ((key, catalogue.documents.get(key, {}).get("title", "")) for key in keys)
            return "\n".join(f"{title} (paperless-ngx document {key})".strip() for key, title in titles)
    return str(row[column or ""])


def _note(note: Json, catalogue: Catalogue, zone: tzinfo | None) -> str:
    signature = ", ".join(filter(None, (catalogue.name(USER, note.get("user")), day(note.get("created"), zone))))
    return _prose(f"{note.get('note', '')} ({signature})" if signature else note.get("note", ""))


def _unique(tags: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for tag in filter(None, tags):
        spellings.setdefault(tag.casefold(), tag)
    return list(spellings.values())


def _line(text: str) -> str:
    return " ".join(_prose(text).split())


def _prose(text: str) -> str:
    """As the archive will store it, so that a second run finds the same values there."""
    return unicodedata.normalize("NFC", text.replace("\0", "").replace("\r\n", "\n")).strip()

"""Decides which documents an export becomes. Here one file is one document, with no versions."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import tzinfo

from ablage_cli.client import Json
from ablage_cli.paperless import values
from ablage_cli.paperless.catalogue import Catalogue

VERSION = "Version in paperless-ngx"


@dataclass
class Entry:
    # The fields of the paperless-ngx document whose file and text are used.
    document: Json
    values: Json
    trashed: bool
    # The documents that have the same file, and so become this one.
    twins: list[int] = field(default_factory=list)
    # What the user should know about it.
    remarks: list[str] = field(default_factory=list)


def plan(catalogue: Catalogue, zone: tzinfo | None) -> dict[int, Entry]:
    """By the key of each entry's document."""
    by_file: defaultdict[str, list[Entry]] = defaultdict(list)
    for versions in _families(catalogue):
        for entry in _entries(versions, catalogue, zone):
            by_file[entry.document.get("checksum") or f"none for {entry.document['pk']}"].append(entry)
    return {entry.document["pk"]: entry for entry in map(_united, by_file.values())}


def _families(catalogue: Catalogue) -> list[list[Json]]:
    """The versions of each document, oldest first. The first has the values for all of them."""
    families = defaultdict(list)
    for key, document in sorted(catalogue.documents.items()):
        root = document.get("root_document")
        families[root if root in catalogue.documents else key].append(document)
    return [
        sorted(family, key=lambda each: (each["pk"] != root, each.get("version_index") or 0))
        for root, family in families.items()
    ]


def _entries(versions: list[Json], catalogue: Catalogue, zone: tzinfo | None) -> list[Entry]:
    root, entries = versions[0], []
    shared = values.of_document(root, catalogue, zone)
    for number, version in enumerate(versions, 1):
        entry = Entry(version, shared, trashed=bool(root.get("deleted_at") or version.get("deleted_at")))
        if versions[1:]:
            label = f" ({version['version_label']})" if version.get("version_label") else ""
            own = values.of_document(version, catalogue, zone) if version is not root else {}
            entry.values, lost = values.merged(shared, own)
            numbered = {VERSION: f"{number} of {len(versions)}{label}"}
            entry.values["custom_values"] = numbered | entry.values.get("custom_values", {})
            entry.remarks.append(f"It is version {number} of {len(versions)}, and a document of its own here.")
            if lost:
                entry.remarks.append(f"It has the values of version 1, instead of its own {', '.join(lost)}.")
        entries.append(entry)
    return entries


def _united(twins: list[Entry]) -> Entry:
    """The values of a trashed copy were thrown away with it, so they do not come back on one that is in use."""
    first, *others = sorted(twins, key=lambda entry: (entry.trashed, entry.document["pk"]))
    for other in others:
        first.twins.append(key := other.document["pk"])
        if other.trashed and not first.trashed:
            title = other.values.get("title", "")
            first.remarks.append(f"Document {key} ('{title}') in the trash has the same file. Its values are left out.")
        else:
            first.values, lost = values.merged(first.values, other.values)
            first.remarks.append(f"Document {key} has the same file, so the two are one document here.")
            if lost:
                also = f"It was also paperless-ngx document {key}, with {', '.join(lost)}."
                first.values, _ = values.merged(first.values, {"note": also})
    first.values, cut = values.within_limits(first.values)
    if cut:
        first.remarks.append(f"Left out as past the archive's limits: {', '.join(cut)}.")
    return first

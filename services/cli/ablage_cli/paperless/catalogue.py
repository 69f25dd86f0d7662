"""All that the manifests say, except for the documents' text."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ablage_cli.client import Json

DOCUMENT = "documents.document"
NOTE = "documents.note"
CUSTOM_VALUE = "documents.customfieldinstance"
CUSTOM_FIELD = "documents.customfield"
TAG = "documents.tag"
CORRESPONDENT = "documents.correspondent"
TYPE = "documents.documenttype"
USER = "auth.user"

# Django's own tables, which hold nothing that a user has made.
PLUMBING = {"auth.permission", "contenttypes.contenttype"}
# A model that is not listed here is named as the export names it.
NO_PLACE = {
    USER: "users",
    "auth.group": "groups",
    "guardian.userobjectpermission": "permissions",
    "guardian.groupobjectpermission": "permissions",
    "auditlog.logentry": "entries of the audit log",
    "documents.storagepath": "storage paths",
    "documents.savedview": "saved views",
    "documents.savedviewfilterrule": "rules of saved views",
    "documents.sharelink": "share links",
    "documents.uisettings": "settings",
    "paperless.applicationconfiguration": "settings",
    "documents.workflow": "workflows",
    "documents.workflowtrigger": "steps of workflows",
    "documents.workflowaction": "steps of workflows",
    "paperless_mail.mailaccount": "mail accounts",
    "paperless_mail.mailrule": "mail rules",
}


class Catalogue:
    def __init__(self, records: Iterable[Json]) -> None:
        # The fields of each record, by model and key.
        self.tables: defaultdict[str, dict[Any, Json]] = defaultdict(dict)
        self._others: Counter[str] = Counter()
        for record in records:
            self._add(record)
        self._belongings: defaultdict[tuple[str, int], list[Json]] = defaultdict(list)
        for model in (NOTE, CUSTOM_VALUE):
            for _, fields in sorted(self.tables[model].items()):
                self._belongings[model, fields["document"]].append(fields)

    @property
    def documents(self) -> dict[int, Json]:
        return self.tables[DOCUMENT]

    def name(self, model: str, key: int | None) -> str:
        return str(self.tables[model].get(key, {}).get("username" if model == USER else "name", ""))

    def belonging(self, model: str, document: Json) -> list[Json]:
        """Its notes or custom values. Those of a trashed document are marked as deleted along with it."""
        rows = self._belongings.get((model, document["pk"]), [])
        return [row for row in rows if document.get("deleted_at") or not row.get("deleted_at")]

    def without_place(self) -> Counter[str]:
        """What the archive has no place for, and how much of it there is."""
        counts: Counter[str] = Counter()
        for model, count in self._others.items():
            counts[NO_PLACE.get(model, f"records of {model}")] += count
        documents, tags = self.documents.values(), self.tables[TAG]
        labels = [label for model in (TAG, CORRESPONDENT, TYPE) for label in self.tables[model].values()]
        used = {(TAG, tag) for document in documents for tag in document.get("tags", [])}
        used |= {(CORRESPONDENT, document.get("correspondent")) for document in documents}
        used |= {(TYPE, document.get("document_type")) for document in documents}
        used |= {(CUSTOM_FIELD, value["field"]) for value in self.tables[CUSTOM_VALUE].values()}
        defined = {(model, key) for model in (TAG, CORRESPONDENT, TYPE, CUSTOM_FIELD) for key in self.tables[model]}
        kept = sum(len(self.belonging(model, each)) for each in documents for model in (NOTE, CUSTOM_VALUE))
        return counts + Counter(
            {
                "owners of documents": sum(bool(document.get("owner")) for document in documents),
                "times at which documents were added and changed": sum("added" in each for each in documents),
                "colours of tags": sum("color" in tag for tag in tags.values()),
                "parents of nested tags": sum(bool(tag.get("tn_parent")) for tag in tags.values()),
                # 6 is the matching that paperless-ngx learns by itself.
                "matching rules": sum(bool(x.get("match")) or x.get("matching_algorithm") == 6 for x in labels),
                "tags, correspondents, types and fields that no document has": len(defined - used),
                "deleted notes and custom values": len(self.tables[NOTE]) + len(self.tables[CUSTOM_VALUE]) - kept,
            }
        )

    def _add(self, record: Json) -> None:
        model, key, fields = record["model"], record["pk"], record["fields"]
        if model == DOCUMENT:
            fields.pop("content", None)
            fields |= {
                "pk": key,
                "original": record.get("__exported_file_name__"),
                "archived": record.get("__exported_archive_name__"),
            }
            # A split export into a used folder leaves the manifest of a document's earlier name behind.
            if fields.get("modified", "") >= self.documents.get(key, {}).get("modified", ""):
                self.documents[key] = fields
        elif model in (NOTE, CUSTOM_VALUE, CUSTOM_FIELD, TAG, CORRESPONDENT, TYPE):
            # Most columns of a custom value are empty, and there can be many such values.
            self.tables[model][key] = {name: value for name, value in fields.items() if value is not None}
        elif model not in PLUMBING:
            self._others[model] += 1
            if model == USER:
                self.tables[USER][key] = {"username": fields.get("username", "")}

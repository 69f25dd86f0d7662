"""Exports as paperless-ngx writes them, for tests and benchmarks."""

import hashlib
import json
import shutil
import uuid

from tests import paper


class Export:
    def __init__(self, version=3):
        self.version, self.records, self.files = version, [], {}
        self._keys = {}

    def add(self, model, **fields):
        """Gives the new record's key."""
        self._keys[model] = key = self._keys.get(model, 0) + 1
        self.records.append({"model": model if "." in model else f"documents.{model}", "pk": key, "fields": fields})
        return key

    def document(self, original=None, archived=None, name=None, **fields):
        """Its key. Without an original it gets one that no other test has."""
        original = paper.text_pdf(f"Brief {uuid.uuid4()}") if original is None else original
        defaults = {
            "title": "Brief",
            "content": "Sehr geehrte Damen und Herren, anbei die Rechnung für den Strom.",
            "mime_type": "application/pdf",
            "checksum": self._checksum(original),
            "archive_checksum": archived and self._checksum(archived),
            "created": "2024-03-15",
            "modified": "2024-04-01T10:00:00Z",
            "original_filename": "brief.pdf",
            "deleted_at": None,
            "correspondent": None,
            "document_type": None,
            "tags": [],
        }
        key = self.add("document", **defaults | ({"page_count": 1} if self.version == 3 else {}) | fields)
        name = name or f"originals/2024-03-15 Müller {key}.pdf"
        self.records[-1]["__exported_file_name__"], self.files[name] = name, original
        if archived:
            self.records[-1]["__exported_archive_name__"] = f"archive/{key}-archive.pdf"
            self.files[f"archive/{key}-archive.pdf"] = archived
        return key

    def custom(self, document, name, extra_data=None, **value):
        field = self.add("customfield", name=name, extra_data=extra_data)
        self.add("customfieldinstance", document=document, field=field, **{"value_text": None} | value)

    def write(self, folder, split=False, zipped=False):
        manifests = {"manifest.json": []}
        for record in self.records:
            key = record["pk"] if record["model"] == "documents.document" else record["fields"].get("document")
            manifests.setdefault(f"json/{key}-manifest.json" if split and key else "manifest.json", []).append(record)
        written = {name: json.dumps(each, indent=2, ensure_ascii=False).encode() for name, each in manifests.items()}
        for name, content in (self.files | written).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return shutil.make_archive(str(folder), "zip", folder) if zipped else folder

    def _checksum(self, content):
        return hashlib.new("sha256" if self.version == 3 else "md5", content).hexdigest()

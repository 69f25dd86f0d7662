"""`ablage export`."""

import csv
import os
from contextlib import suppress
from datetime import datetime
from importlib import resources

from ablage_cli.client import Client, Json
from ablage_cli.problems import Problem
from ablage_cli.upkeep import marks, verifying
from ablage_cli.upkeep.checkpoint import Tally
from ablage_cli.upkeep.copying import Copied, Copier
from ablage_cli.upkeep.folder import FORMAT, INDEX, MANIFEST, README, ExportFolder, as_bytes
from ablage_cli.upkeep.pairing import in_batches, on_either_side, trails
from ablage_cli.upkeep.report import Report
from ablage_events import proof

COLUMNS = ("id", "doc_date", "title", "correspondent", "tags", "status", "filename", "original", "text")


def export(client: Client, folder: ExportFolder, report: Report) -> None:
    cutoff, total = verifying.start(client)
    folder.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with folder.locked():
        _refuse_foreign(client, folder)
        with folder.writing():
            if not folder.manifest():
                folder.write(MANIFEST, as_bytes({"format": FORMAT}))
            folder.write(README, resources.files(__package__).joinpath("readme.txt").read_bytes())
            copier = Copier(client, folder)
            report.counts.update(written=0, unchanged=0, erased=0, mended=0)
            for batch in in_batches(copier.copy, on_either_side(client, folder)):
                _note(client, batch, report)
                report.progress("Exporting", report.counts.total(), total)
            # A file that was purged and sent again meanwhile would otherwise stand in the export twice.
            for trail in trails(client, purged_after=cutoff.isoformat()):
                report.faults += copier.copy(trail).faults
            folder.remove_empty_years()
            marks.export(client, folder)
            _finish(folder, cutoff, report)


def _refuse_foreign(client: Client, folder: ExportFolder) -> None:
    if not folder.is_export():
        for name in (README, INDEX, marks.NAME):
            if os.path.lexists(folder.root / name):
                raise Problem(f"{folder.root} is no export, and has a {name} of its own. Choose another folder.")
    folder.manifest()
    if any(map(folder.has, folder.ids())) and not any(folder.has(trail.document_id) for trail in trails(client)):
        raise Problem(
            f"The archive has none of the documents in {folder.root}, so that is another archive's export. Nothing was"
            " changed. Choose another folder, or run `ablage restore` to fill the archive from this one."
        )


def _note(client: Client, batch: list[Copied], report: Report) -> None:
    """A file that the archive has lost is worth a report even where the export has it."""
    stored = []
    for copied in batch:
        report.counts[copied.result] += 1
        report.faults += copied.faults
        if not copied.faults:
            document = copied.state.document
            files = {"path": document.path, "has_preview": document.has_preview, "sha256": "", "preview_sha256": ""}
            stored.append({"document_id": document.id, "version": document.version, **files})
    report.faults += verifying.file_faults(client, stored, read=False)


def _finish(folder: ExportFolder, cutoff: datetime, report: Report) -> None:
    """The index and the checkpoint are of what the export holds, which can be more than the archive does."""
    tally, documents, draft = Tally(cutoff), 0, folder.draft()
    # Excel reads UTF-8 only after a byte order mark.
    with draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        index = csv.writer(file)
        index.writerow(COLUMNS)
        for document_id in folder.ids():
            record = folder.record(document_id)
            with suppress(proof.Broken):
                tally.add((each.created_at, each.hash) for each in proof.from_json(record.get("events")))
                documents += 1
                if "original" in record and isinstance(document := record.get("document"), dict):
                    index.writerow(_cell(document | record, name) for name in COLUMNS)
            report.progress("Writing the index", documents, None)
    folder.put_if_changed(draft, INDEX)
    report.checkpoint = str(tally.checkpoint())
    folder.write(MANIFEST, as_bytes({"format": FORMAT, "documents": documents, "checkpoint": report.checkpoint}))


def _cell(fields: Json, name: str) -> str:
    value = fields.get(name, "")
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    # A German Excel splits at semicolons, whatever is quoted, and a spreadsheet runs what starts like a formula.
    return ";".join(f"'{part}" if part.lstrip(' "').startswith((*"=+-@\t\r",)) else part for part in text.split(";"))

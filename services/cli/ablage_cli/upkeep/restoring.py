"""`ablage restore`."""

import base64
import io
import json
from functools import partial
from typing import Any

from ablage.v1.state_pb2 import State
from ablage_cli.client import Client, Json, Refused
from ablage_cli.problems import Problem
from ablage_cli.upkeep import marks, verifying
from ablage_cli.upkeep.checkpoint import Checkpoint, Tally
from ablage_cli.upkeep.copying import faults_of_copy
from ablage_cli.upkeep.folder import MANIFEST, ExportFolder, extends, history, parts, record_path
from ablage_cli.upkeep.pairing import Trail, in_batches, on_either_side, trails
from ablage_cli.upkeep.report import Fault, Report
from ablage_events import proof
from ablage_events.chain import Record


def restore(client: Client, folder: ExportFolder, merge: bool, report: Report) -> None:
    if not folder.is_export():
        raise Problem(f"{folder.root} is no export: it has no {MANIFEST}. Give the folder that `ablage export` wrote.")
    with folder.locked():
        manifest = folder.manifest()
        if not merge and (other := next((t for t in trails(client) if not folder.has(t.document_id)), None)):
            raise Problem(
                f"The archive is not empty: it has the document {other.document_id}, which the export has not. Nothing"
                " was changed. Restore into an empty archive, or add the export's documents to this one with --merge."
            )
        marks.restore(client, folder)
        promised = Checkpoint.find(str(manifest.get("checkpoint")))
        tally = Tally(promised.until) if promised else None
        total = manifest["documents"] if isinstance(manifest.get("documents"), int) else None
        report.counts.update(restored=0, present=0, refused=0)
        exported = (t for t in on_either_side(client, folder) if not t.events or folder.has(t.document_id))
        for batch in in_batches(partial(_restore, client, folder), exported):
            for result, records, faults in batch:
                report.counts[result] += 1
                report.faults += faults
                if tally:
                    tally.add((record.created_at, record.hash) for record in records)
            report.progress("Restoring", report.counts.total(), total)

    if not promised or not tally:
        flaw = "The export was never finished, or this file is damaged. Documents may be missing."
    elif total and report.counts.total() < total:
        flaw = f"The export had {total} documents, and only {report.counts.total()} are left."
    else:
        flaw = promised.flaw(tally.checkpoint())
    if flaw:
        report.faults.append(Fault("export", flaw, path=MANIFEST))
    _read_back(client, report)


def _restore(client: Client, folder: ExportFolder, trail: Trail) -> tuple[str, list[Record], list[Fault]]:
    document_id, record = trail.document_id, folder.record(trail.document_id)
    try:
        records, state = history(document_id, record)
    except proof.Broken as broken:
        return "refused", [], [Fault("export", f"{broken} It was not restored.", document_id, record_path(document_id))]
    if trail.events:
        if extends(proof.from_json(trail.events), records):
            return "present", records, []
        message = "The archive has this document with a shorter or another trail, and keeps it so."
        return "refused", records, [Fault("trail", message, document_id)]

    faults = faults_of_copy(folder, state, record)
    try:
        _send(client, folder, state, record, without={fault.kind for fault in faults})
    except Refused as refusal:
        if refusal.status not in (400, 409, 413):
            raise
        return "refused", records, [Fault("trail", f"{refusal} It was not restored.", document_id)]
    return "restored", records, faults


def _send(client: Client, folder: ExportFolder, state: State, record: Json, without: set[str]) -> None:
    """A document that has lost one of its files is still worth having."""
    found = parts(state, folder.original(state.document.id, record))
    good = {part.kind: folder.root / part.path for part in found if part.kind not in without}
    cover: dict[str, Any] = {"restored": {"events": json.dumps(record["events"], ensure_ascii=False)}}
    if "text" in good:
        cover["restored"]["text"] = base64.b64encode(good["text"].read_bytes()).decode()
    if "preview" in good:
        cover["restored_preview"] = base64.b64encode(good["preview"].read_bytes()).decode()
    with good["original"].open("rb") if "original" in good else io.BytesIO() as original:
        client.upload(original, "original", **cover)


def _read_back(client: Client, report: Report) -> None:
    """It also brings up again what an earlier, interrupted run could not restore."""
    checked = Report(report.progress)
    verifying.verify(client, None, checked)
    named = {(fault.kind, fault.document_id) for fault in report.faults}
    report.faults += [fault for fault in checked.faults if (fault.kind, fault.document_id) not in named]
    report.checkpoint = checked.checkpoint

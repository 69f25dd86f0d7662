"""`ablage verify` and `ablage rebuild`."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ablage_cli.client import Client, Json
from ablage_cli.upkeep.checkpoint import Checkpoint, Tally
from ablage_cli.upkeep.report import Fault, Report


def start(client: Client) -> tuple[datetime, int]:
    """The moment up to which the history is complete, and the number of documents."""
    answer = client.get("/v1/trails/cutoff")
    return datetime.fromisoformat(answer["cutoff"]), answer["total_size"]


def verify(client: Client, earlier: Checkpoint | None, report: Report) -> None:
    cutoff, total = start(client)
    now, then = Tally(cutoff), Tally(earlier.until if earlier else cutoff)
    report.counts.update(documents=0, events=0, files=0)
    for page in client.pages("/v1/trails/check"):
        for trail in page["trails"]:
            links = [(datetime.fromisoformat(x["created_at"]), bytes.fromhex(x["hash"])) for x in trail["links"]]
            now.add(links)
            then.add(links)
            report.counts.update(documents=1, events=len(links))
            report.faults += [Fault(**fault) for fault in trail["faults"]]
        report.faults += file_faults(client, page["trails"], read=True)
        report.progress("Checking documents", report.counts["documents"], total)
    for page in client.pages("/v1/storage/strays"):
        report.counts["files"] += page["files"]
        report.faults += [Fault("stray", "No document owns this file.", path=path) for path in page["paths"]]
        report.progress("Looking for stray files", report.counts["files"], None)

    if earlier and (flaw := earlier.flaw(then.checkpoint())):
        report.faults.append(Fault("checkpoint", flaw))
    # A checkpoint vouches for a history, so a damaged one gets none.
    if not any(fault.kind in ("trail", "checkpoint") for fault in report.faults):
        report.checkpoint = str(now.checkpoint())


def file_faults(client: Client, trails: Sequence[Json], *, read: bool) -> list[Fault]:
    """For CheckedTrails. A purge or a new preview may come in between, so a fault counts once its trail holds still."""
    faults, waiting = [], [trail for trail in trails if trail["path"]]
    while waiting:
        wanted = [{"document_id": t["document_id"], "path": t["path"], "preview": t["has_preview"]} for t in waiting]
        answers = client.json("POST", "/v1/storage/inspect", json={"documents": wanted, "hash": read})["documents"]
        answered, waiting = waiting[: len(answers)], waiting[len(answers) :]
        for trail, found in zip(answered, answers, strict=True):
            if suspected := list(_compare(trail, found)):
                again = client.get("/v1/trails/check", id=trail["document_id"])["trails"]
                if again and again[0]["version"] == trail["version"]:
                    faults += suspected
                else:
                    waiting += [each for each in again if each["path"]]
    return faults


def _compare(trail: Json, found: Json) -> Iterator[Fault]:
    for kind, expected in (("original", trail["sha256"]), ("preview", trail["preview_sha256"])):
        if file := found.get(kind):
            changed = expected and file["sha256"] not in ("", expected)
            if message := file["error"] or (changed and "It was changed: it does not have its hash."):
                yield Fault(kind, message, trail["document_id"], file["path"])


def rebuild(client: Client, trust_events: bool, report: Report) -> None:
    total, token = start(client)[1], ""
    while True:
        page = client.json("POST", "/v1/trails/rebuild", json={"page_token": token, "trust_events": trust_events})
        report.counts["rebuilt"] += page["rebuilt"]
        report.faults += [Fault(**fault) for fault in page["faults"]]
        report.progress("Rebuilding", report.counts["rebuilt"], total)
        if not (token := page["next_page_token"]):
            return

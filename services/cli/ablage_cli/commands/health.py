"""The commands that tell how the archive is doing."""

from typing import Any

import click

from ablage_cli import output
from ablage_cli.commands.parameters import json_option

EXPECTED_CHECKS = ("storage", "ocr")


@click.command()
@json_option
def status(json: bool) -> None:
    """Count documents and waiting work."""
    from ablage_cli import client

    answer = client.connect().get("/v1/status")
    if json:
        return output.as_json(answer)
    counts = ", ".join(f"{answer['counts'][name]} {name}" for name in ("filed", "processing", "failed", "trashed"))
    output.say(f"{counts}; {answer['enrichments_skipped']} without an LLM's description\n")
    queues = ((q["stage"], q["depth"], q["running"], f"{q['oldest_wait_seconds']:.0f} s") for q in answer["queues"])
    output.table(("Stage", "Waiting", "Running", "Oldest wait"), queues)
    output.say("")
    return _show(_completed(answer["checks"]))


@click.command()
@json_option
def doctor(json: bool) -> None:
    """Check tools, languages, storage and the LLM, as the running services see them. Exits with 1 on a fault."""
    from ablage_cli import client

    checks = _completed(client.connect().get("/v1/status")["checks"])
    healthy = all(check["ok"] for check in checks)
    if json:
        output.as_json({"ok": healthy, "checks": checks})
    else:
        _show(checks)
    raise SystemExit(0 if healthy else 1)


def _completed(reports: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With the parts that every archive has, even if they have never reported."""
    missing = {"ok": False, "detail": "No service has reported on this yet. Is it running?", "last_error": ""}
    checks = {name: missing | {"name": name} for name in EXPECTED_CHECKS} | {each["name"]: each for each in reports}
    return [{"name": "database", "ok": True, "detail": "PostgreSQL answers.", "last_error": ""}, *checks.values()]


def _show(checks: list[dict[str, Any]]) -> None:
    rows = []
    for check in checks:
        detail = check["detail"]
        if check["ok"] and check["last_error"]:
            detail += f"\nLast error, {output.moment(check['last_error_at'])}: {check['last_error']}"
        rows.append((check["name"], "ok" if check["ok"] else "FAULT", detail))
    output.table(("Part", "State", "Detail"), rows)

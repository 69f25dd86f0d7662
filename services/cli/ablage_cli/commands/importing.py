"""`ablage import`."""

from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import click

from ablage_cli import output
from ablage_cli.commands.parameters import PATH, json_option
from ablage_cli.problems import INTERRUPTED, Problem


@click.group("import")
def import_from() -> None:
    """Move over from another archive."""


@import_from.command()
@click.argument("path", type=PATH, help="The folder or zip that document_exporter wrote.")
@click.option("--dry-run", is_flag=True, help="Check every file, and send nothing.")
@click.option("--timezone", help="That of paperless-ngx, for exports before 2.16.", show_default="this machine's")
@json_option
def paperless(path: Path, dry_run: bool, timezone: str | None, json: bool) -> None:
    """Import an export of paperless-ngx 2 or 3. Safe to interrupt and to repeat. Exits with 1 if a document failed."""
    from zoneinfo import ZoneInfo

    from ablage_cli import client
    from ablage_cli.paperless import export
    from ablage_cli.paperless.run import Import

    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (LookupError, ValueError, OSError):
        raise Problem(f"There is no time zone '{timezone}'. Give one like Europe/Berlin.") from None
    archive = None if dry_run else client.connect()
    try:
        with (
            closing(archive.http) if archive else nullcontext(),
            export.opened(path) as files,
            output.progress() as progress,
        ):
            task = progress.add_task("Reading the manifest", total=None)
            moving = Import(files, archive, zone)
            progress.update(task, description="Checking" if dry_run else "Importing", total=len(moving.entries))
            with closing(moving.run()) as outcomes:
                for done, _ in enumerate(outcomes, 1):
                    progress.advance(task)
                    if progress.disable and done % 500 == 0:
                        output.say(f"{done} of {len(moving.entries)}", error=True)
    except KeyboardInterrupt:
        raise Problem(
            "Interrupted. Run the same command again to go on; nothing comes in twice.", INTERRUPTED
        ) from None

    summary = moving.summary()
    if json:
        output.as_json(summary)
    else:
        _show(summary)
    raise SystemExit(1 if summary["failed"] else 0)


def _show(summary: dict[str, Any]) -> None:
    documents = summary["documents"]
    rows = [(each["number"], each["title"], remark) for each in documents for remark in each["remarks"]]
    rows += [(each["number"], each["title"], f"FAILED: {each['error']}") for each in documents if each["error"]]
    if rows:
        output.table(("No.", "Title", "Remark"), rows)
        output.say("")
    if summary["no_place"]:
        output.say("These have no place here, and stay in the export:")
        output.table(("", ""), ((f"{count:8}", what) for what, count in summary["no_place"].items()))
        output.say("")
    results = (
        "{ready} can be imported" if summary["dry_run"] else "{new} imported, {present} already here"
    ) + ", {merged} merged with a copy, {failed} failed."
    output.say(("{exported} documents in the export: " + results).format(**summary))
    output.say("{trashed} in the trash; {without_text} without exported text, to be read here.".format(**summary))
    if summary["originals_left"]:
        output.say(f"Keep the export: it alone has the originals of {summary['originals_left']} of them.")
    if summary["dry_run"]:
        output.say("This was a dry run. Nothing was sent.")

"""`ablage add`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from ablage_cli import output
from ablage_cli.commands.parameters import PATH, json_option
from ablage_cli.problems import Problem


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, help="Files, or folders with all below them.")
@click.option("--tag", "tags", multiple=True, help="Give each new document this tag. Can be repeated.")
@click.option("--wait", is_flag=True, help="Wait until each is filed or has failed.")
@json_option
def add(paths: tuple[Path, ...], tags: tuple[str, ...], wait: bool, json: bool) -> None:
    """Upload files. Exits with 1 if any was refused or has failed."""
    from ablage_cli import adding, client

    archive, files = client.connect(), list(adding.files_in(paths))
    if not files:
        raise Problem("There are no files in these folders.")
    with output.progress() as progress:
        added = list(progress.track(adding.upload(archive, files, tags), len(files), description="Uploading"))
        if wait:
            task = progress.add_task("Filing", total=len(added))
            adding.await_filing(archive, added, lambda: progress.advance(task))

    counts = Counter({"new": 0, "duplicate": 0, "refused": 0})
    rows = []
    for each in added:
        document = each.document or {"id": "", "status": "", "error": each.error, "title": ""}
        counts[each.result] += 1
        if document["status"] == "failed":
            counts["failed"] += 1
        about = document["error"] or (document["title"] if wait else "")
        rows.append((each.result, document["id"][: output.SHORT_ID], document["status"], f"{each.path}  {about}"))
    if json:
        output.as_json({"files": [asdict(each) for each in added], **counts})
    else:
        output.table(("Result", "Id", "Status", "File"), rows)
        output.say(", ".join(f"{count} {result}" for result, count in counts.items()))
    raise SystemExit(1 if counts["refused"] or counts["failed"] else 0)

"""`ablage verify`, `rebuild`, `export` and `restore`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ablage_cli import output
from ablage_cli.commands.parameters import PATH, json_option
from ablage_cli.problems import Problem

if TYPE_CHECKING:
    from ablage_cli.upkeep.report import Report


@click.command()
@click.option("--checkpoint", help="One that an earlier run printed, or a file that holds it.")
@json_option
def verify(checkpoint: str | None, json: bool) -> None:
    """Check every original, trail and text, the projection and search. Exits with 1 on any fault."""
    from ablage_cli import client
    from ablage_cli.upkeep import verifying
    from ablage_cli.upkeep.checkpoint import Checkpoint

    with _reporting(json) as report:
        earlier = None
        if checkpoint is not None:
            in_a_file = os.path.isfile(checkpoint)  # noqa: PTH113 (Path.is_file raises on a long name)
            earlier = Checkpoint.find(Path(checkpoint).read_text(errors="replace") if in_a_file else checkpoint)
            if earlier is None:
                raise Problem("That is no checkpoint, or it is mistyped. Give the line that starts with 'ablage1-'.", 2)
        verifying.verify(client.connect(), earlier, report)


@click.command()
@click.option("--trust-events", is_flag=True, help="Accept the loss where the projection remembers more events.")
@json_option
def rebuild(trust_events: bool, json: bool) -> None:
    """Rebuild the projection, search and the queue from the events, while the archive serves."""
    from ablage_cli import client
    from ablage_cli.upkeep import verifying

    with _reporting(json) as report:
        verifying.rebuild(client.connect(), trust_events, report)


@click.command()
@click.argument("directory", type=PATH)
@json_option
def export(directory: Path, json: bool) -> None:
    """Write a copy of the archive into a folder, or bring the one that is there up to date."""
    from ablage_cli import client
    from ablage_cli.upkeep import exporting
    from ablage_cli.upkeep.folder import ExportFolder

    with _reporting(json) as report:
        exporting.export(client.connect(), ExportFolder(directory), report)


@click.command()
@click.argument("directory", type=PATH)
@click.option("--merge", is_flag=True, help="Add to an archive that has other documents.")
@json_option
def restore(directory: Path, merge: bool, json: bool) -> None:
    """Fill an empty archive from an export, then verify it. After an interruption, run it again."""
    from ablage_cli import client
    from ablage_cli.upkeep import restoring
    from ablage_cli.upkeep.folder import ExportFolder

    with _reporting(json) as report:
        restoring.restore(client.connect(), ExportFolder(directory), merge, report)


@contextmanager
def _reporting(json: bool) -> Iterator["Report"]:
    from ablage_cli.upkeep.report import Report

    with output.progress() as progress:
        tasks = {}

        def show(step: str, done: int, total: int | None) -> None:
            if step not in tasks:
                tasks[step] = progress.add_task(step, total=total)
            progress.update(tasks[step], completed=done)

        try:
            yield (report := Report(show))
        except OSError as error:
            where = f" {error.filename}" if error.filename else " the folder"
            raise Problem(f"Cannot use{where}: {error.strerror}. Mend that and run the command again.") from None

    if json:
        faults = [asdict(fault) for fault in report.faults]
        output.as_json({"ok": not faults, **report.counts, "faults": faults, "checkpoint": report.checkpoint})
    else:
        for fault in report.faults:
            output.say(str(fault))
        verdict = {0: "No faults.", 1: "1 fault."}.get(len(report.faults), f"{len(report.faults)} faults.")
        output.say(", ".join(f"{count} {name}" for name, count in report.counts.items()) + f". {verdict}")
        if report.checkpoint:
            output.say(f"Checkpoint: {report.checkpoint}")
    raise SystemExit(1 if report.faults else 0)

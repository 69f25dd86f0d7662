"""The `ablage` command."""

import gc
import sys
from typing import Any

import click

from ablage_cli import output
from ablage_cli.commands import add, demo, documents, health, importing, services, tokens, upkeep
from ablage_cli.problems import INTERRUPTED, Problem

# In the order of --help.
COMMANDS = [
    *(services.up, services.serve, services.work, services.migrate, demo.demo),
    *(add.add, documents.search, documents.show, documents.events, documents.reprocess, health.status, health.doctor),
    *(upkeep.verify, upkeep.rebuild, upkeep.export, upkeep.restore, importing.import_from, tokens.token),
]


class Ablage(click.Group):
    """Click would sort the commands by name, and answer Ctrl-C with the exit code of a failure."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


app = Ablage(
    help="A document archive. Start it with `ablage up`. The client commands find it through ABLAGE_URL and "
    "ABLAGE_TOKEN, which they do not need on the machine where it runs.",
    commands=COMMANDS,
    context_settings={"show_default": True, "max_content_width": 120},
)


def run() -> None:
    # httpx loads its own command line, with Rich and Pygments, unless that import fails. That doubles its cost.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        app(prog_name="ablage")
    except Problem as problem:
        output.say(f"ablage: {problem}", error=True)
        sys.exit(problem.exit_code)
    finally:
        # Python would look for garbage in all that was imported before it ends, for a tenth of a short command's time.
        gc.freeze()

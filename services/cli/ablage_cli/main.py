"""The `ablage` command."""

import sys

import typer

from ablage_cli.commands import add, demo, documents, health, importing, services, tokens, upkeep
from ablage_cli.problems import Problem

app = typer.Typer(
    help="A document archive. Start it with `ablage up`. The client commands find it through ABLAGE_URL and "
    "ABLAGE_TOKEN, which they do not need on the machine where it runs.",
    no_args_is_help=True,
    add_completion=False,
    # Rich would double the time of --help, and its tracebacks show local variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (services, demo, add, documents, health, upkeep, importing, tokens):
    app.add_typer(commands.app)


def run() -> None:
    try:
        app(prog_name="ablage")
    except Problem as problem:
        print(f"ablage: {problem}", file=sys.stderr)
        sys.exit(problem.exit_code)

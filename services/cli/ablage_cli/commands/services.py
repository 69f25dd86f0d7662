"""The commands that run the archive, or one of its services."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ablage_cli.commands.parameters import PATH
from ablage_cli.problems import CANNOT_START, Problem
from ablage_common.stages import STAGES


@click.command()
@click.option("--data-dir", type=PATH, help="Where all is kept.", show_default="~/.local/share/ablage")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network, without TLS.")
def up(data_dir: Path | None, port: int, host: str) -> None:
    """Run the whole archive on this machine."""
    from urllib.parse import quote

    from ablage_cli.local import supervisor
    from ablage_cli.local.folder import DataFolder

    folder = DataFolder(data_dir)

    def announce(url: str, token: str) -> None:
        link = f"{url}/signin?token={quote(token, safe='')}" if token else f"{url}/signin"
        shown = token or f"revoked; use one of your own, or for a new one delete {folder.token} and unset ABLAGE_TOKEN"
        click.echo(
            f"Ablage is running. Ctrl-C stops it.\n\n  Address  {url}\n  Token    {shown}\n"
            f"  Sign in  {link}\n  Data     {folder.path}\n"
        )

    supervisor.run(folder, host, port, announce)


@click.command()
@click.argument("service", type=click.Choice(["events", "ingest", "gateway"]))
def serve(service: str) -> None:
    """Run one service, as Kubernetes does."""
    with _starting():
        importlib.import_module(f"ablage_{service}.main").serve()


@click.command()
@click.option("--stages", default=",".join(STAGES), help="Separated by commas.")
def work(stages: str) -> None:
    """Run a worker for some or all stages."""
    from ablage_pipeline import main

    with _starting():
        main.work([stage.strip() for stage in stages.split(",")])


@click.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from ablage_events import database
    from ablage_events.settings import DatabaseSettings

    with _starting():
        database.migrate(database.connect(DatabaseSettings()))
    click.echo("The schema is up to date.")


@contextmanager
def _starting() -> Iterator[None]:
    from pydantic import ValidationError

    from ablage_common.errors import CannotStart, Unavailable

    try:
        yield
    except ValidationError as error:
        faults = (f"ABLAGE_{'_'.join(map(str, fault['loc'])).upper()}: {fault['msg']}." for fault in error.errors())
        raise Problem(" ".join(faults), CANNOT_START) from None
    except CannotStart as error:
        raise Problem(str(error), CANNOT_START) from None
    except Unavailable as error:
        raise Problem(str(error)) from None

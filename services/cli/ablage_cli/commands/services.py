"""The commands that run the archive, or one of its services."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from ablage_cli.problems import CANNOT_START, Problem
from ablage_common.stages import STAGES

app = typer.Typer()


@app.command()
def up(
    data_dir: Annotated[Path | None, typer.Option(help="Where all is kept. [default: ~/.local/share/ablage]")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to your network, without TLS.")] = "127.0.0.1",
) -> None:
    """Run the whole archive on this machine."""
    from urllib.parse import quote

    from ablage_cli.local import supervisor
    from ablage_cli.local.folder import DataFolder

    folder = DataFolder(data_dir)

    def announce(url: str, token: str) -> None:
        link = f"{url}/signin?token={quote(token, safe='')}" if token else f"{url}/signin"
        shown = token or f"revoked; use one of your own, or for a new one delete {folder.token} and unset ABLAGE_TOKEN"
        typer.echo(
            f"Ablage is running. Ctrl-C stops it.\n\n  Address  {url}\n  Token    {shown}\n"
            f"  Sign in  {link}\n  Data     {folder.path}\n"
        )

    supervisor.run(folder, host, port, announce)


@app.command()
def serve(service: Literal["events", "ingest", "gateway"]) -> None:
    """Run one service, as Kubernetes does."""
    with _starting():
        importlib.import_module(f"ablage_{service}.main").serve()


@app.command()
def work(stages: Annotated[str, typer.Option(help="Separated by commas.")] = ",".join(STAGES)) -> None:
    """Run a worker for some or all stages."""
    from ablage_pipeline import main

    with _starting():
        main.work([stage.strip() for stage in stages.split(",")])


@app.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from ablage_events import database
    from ablage_events.settings import DatabaseSettings

    with _starting():
        database.migrate(database.connect(DatabaseSettings()))
    typer.echo("The schema is up to date.")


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

"""The options and types that several commands share."""

from pathlib import Path

import click

json_option = click.option("--json", is_flag=True, help="Print JSON, for scripts.")
# Click does not check it, so that the command can say what is wrong with it, and go on with other paths.
PATH = click.Path(path_type=Path, readable=False)

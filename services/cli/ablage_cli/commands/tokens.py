"""`ablage token`."""

from typing import Literal
from urllib.parse import quote

import typer

from ablage_cli import output

app = typer.Typer(name="token", help="Create, list and revoke access tokens.", no_args_is_help=True)


@app.command()
def create(name: str, scope: Literal["read", "write", "admin"] = "read", json: output.AsJson = False) -> None:
    """Make a token and print its secret, this once. Its name is the actor of the events that it causes."""
    from ablage_cli import client

    answer = client.connect().json("POST", "/v1/tokens", json={"name": name, "scope": scope})
    return output.as_json(answer) if json else output.say(answer["secret"])


@app.command("list")
def list_tokens(json: output.AsJson = False) -> None:
    """List the tokens that are valid."""
    from ablage_cli import client

    answer = client.connect().get("/v1/tokens")
    rows = ((token["name"], token["scope"], output.moment(token["created_at"])) for token in answer["tokens"])
    return output.as_json(answer) if json else output.table(("Name", "Scope", "Created"), rows)


@app.command()
def revoke(name: str, json: output.AsJson = False) -> None:
    """End a token at once."""
    from ablage_cli import client

    answer = client.connect().json("DELETE", f"/v1/tokens/{quote(name, safe='')}")
    return output.as_json(answer) if json else output.say(f"The token '{name}' is revoked.")

"""`ablage token`."""

import click

from ablage_cli import output
from ablage_cli.commands.parameters import json_option


@click.group()
def token() -> None:
    """Create, list and revoke access tokens."""


@token.command()
@click.argument("name")
@click.option("--scope", type=click.Choice(["read", "write", "admin"]), default="read")
@json_option
def create(name: str, scope: str, json: bool) -> None:
    """Make a token and print its secret, this once. Its name is the actor of the events that it causes."""
    from ablage_cli import client

    answer = client.connect().json("POST", "/v1/tokens", json={"name": name, "scope": scope})
    return output.as_json(answer) if json else output.say(answer["secret"])


@token.command("list")
@json_option
def list_tokens(json: bool) -> None:
    """List the tokens that are valid."""
    from ablage_cli import client

    answer = client.connect().get("/v1/tokens")
    rows = ((each["name"], each["scope"], output.moment(each["created_at"])) for each in answer["tokens"])
    return output.as_json(answer) if json else output.table(("Name", "Scope", "Created"), rows)


@token.command()
@click.argument("name")
@json_option
def revoke(name: str, json: bool) -> None:
    """End a token at once."""
    from ablage_cli import client

    answer = client.connect().json("DELETE", client.route("tokens", name))
    return output.as_json(answer) if json else output.say(f"The token '{name}' is revoked.")

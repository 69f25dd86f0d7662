"""`ablage demo`."""

import tempfile
from pathlib import Path

import click

from ablage_cli import output
from ablage_cli.problems import Problem

QUERY = "Rechnung"


@click.command()
def demo() -> None:
    """File the samples in a throw-away archive, and show a trail and a search."""
    from ablage_cli import adding, client, views
    from ablage_cli.local import background
    from ablage_cli.local.folder import DataFolder
    from ablage_common import samples

    output.say("Starting a throw-away archive ...")
    with tempfile.TemporaryDirectory() as path, background.archive(folder := DataFolder(Path(path)), {}):
        archive = client.Client(folder.url.read_text().strip(), folder.token.read_text().strip())
        added = list(adding.upload(archive, samples.files(), []))
        adding.await_filing(archive, added, lambda: None)
        documents = [each.document for each in added if each.document and each.document["status"] == "filed"]
        if len(documents) < len(added):
            raise Problem("Not every sample was filed. See the lines above.")

        output.say("\n$ ablage search")
        views.hits(archive.get("/v1/documents"))
        output.say(f"\n$ ablage events {documents[0]['id'][: output.SHORT_ID]}")
        views.trail(archive.get(f"/v1/documents/{documents[0]['id']}/events")["events"])
        output.say(f"\n$ ablage search {QUERY}")
        views.hits(archive.get("/v1/documents", q=QUERY))

"""The commands that find, show and reprocess documents."""

import sys

import click

from ablage_cli import output
from ablage_cli.commands.parameters import json_option
from ablage_cli.problems import Problem

MAX_PAGE_SIZE = 200
ID = "A document's id, or its first 6 or more characters."


# A word with a minus before it belongs to the query.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, help='Words, "phrases" and -excluded words.')
@click.option("--tag", multiple=True, help="Can be repeated.")
@click.option("--correspondent")
@click.option("--status", help="processing, filed, failed or trashed.")
@click.option("--date-from", metavar="YYYY-MM-DD")
@click.option("--date-to", metavar="YYYY-MM-DD")
@click.option("--sort", help="relevance, newest, oldest, date, date_asc or title.")
@click.option("--limit", type=click.IntRange(min=1), default=20)
@json_option
def search(words: tuple[str, ...], limit: int, json: bool, **filters: object) -> None:
    """Find documents, or list the newest."""
    from ablage_cli import client

    if options := [word for word in words if word.startswith("--")]:
        raise Problem(f"There is no option {options[0]}. See `ablage search --help`.", 2)
    archive = client.connect()
    query = {"q": " ".join(words), **filters}
    answer = archive.get("/v1/documents", page_size=min(limit, MAX_PAGE_SIZE), **query)
    while (token := answer["next_page_token"]) and (missing := limit - len(answer["documents"])):
        page = archive.get("/v1/documents", page_size=min(missing, MAX_PAGE_SIZE), page_token=token, **query)
        answer |= {"documents": answer["documents"] + page["documents"], "next_page_token": page["next_page_token"]}
    if json:
        return output.as_json(answer)
    from ablage_cli import views

    return views.hits(answer)


@click.command()
@click.argument("id", help=ID)
@click.option("--version", type=int, help="As it was after this event.")
@click.option("--text", is_flag=True, help="Print its text instead.")
@json_option
def show(id: str, version: int | None, text: bool, json: bool) -> None:
    """Show a document."""
    from ablage_cli import client

    if text:
        content = client.connect().request("GET", f"{client.route('documents', id)}/text").text
        if json:
            return output.as_json({"text": content})
        return print(output.plain(content) if sys.stdout.isatty() else content)
    document = client.connect().get(client.route("documents", id), version=version)
    if json:
        return output.as_json(document)
    from ablage_cli import views

    return views.document(document)


@click.command()
@click.argument("id", help=ID)
@json_option
def events(id: str, json: bool) -> None:
    """Show all that happened to a document."""
    from ablage_cli import client

    answer = client.connect().get(f"{client.route('documents', id)}/events")
    if json:
        return output.as_json(answer)
    from ablage_cli import views

    return views.trail(answer["events"])


@click.command()
@click.argument("id", default="", help=ID)
@click.option("--from-stage", default="", help="Without it, the document resumes where it stopped.")
@click.option("--failed", is_flag=True, help="Every failed document.")
@click.option("--skipped", is_flag=True, help="Every skipped enrichment.")
@click.option("--outdated", is_flag=True, help="Every enrichment by another model or prompt.")
@json_option
def reprocess(id: str, from_stage: str, failed: bool, skipped: bool, outdated: bool, json: bool) -> None:
    """Resume one document, or all of a kind."""
    from ablage_cli import client

    if bool(id) == (failed or skipped or outdated) or (from_stage and not id):
        raise Problem("Give either an id, with --from-stage if you like, or --failed, --skipped or --outdated.", 2)
    archive = client.connect()
    if id:
        answer = archive.json("POST", f"{client.route('documents', id)}/reprocess", json={"from_stage": from_stage})
        message = f"Queued for the stage {answer['next_stage']}."
    else:
        kinds: client.Json = {"failed": failed, "skipped": skipped}
        if outdated:
            facts: client.Json = next(
                (check["facts"] for check in archive.get("/v1/status")["checks"] if check["name"] == "llm"), {}
            )
            if not facts.get("prompt_version"):
                raise Problem("No worker has an LLM, so nothing is outdated. Set ABLAGE_LLM_URL and ABLAGE_LLM_MODEL.")
            kinds |= {"unless_model": facts.get("model", ""), "unless_prompt_version": facts["prompt_version"]}
        answer = archive.json("POST", "/v1/reprocess", json=kinds)
        message = f"Documents queued: {answer['queued']}"
    return output.as_json(answer) if json else output.say(message)

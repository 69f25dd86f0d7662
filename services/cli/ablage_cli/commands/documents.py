"""The commands that find, show and reprocess documents."""

import sys
from typing import Annotated
from urllib.parse import quote

import typer

from ablage_cli import output
from ablage_cli.problems import Problem

app = typer.Typer()

MAX_PAGE_SIZE = 200

Id = Annotated[str, typer.Argument(help="A document's id, or its first 6 or more characters.")]


# A word with a minus before it belongs to the query.
@app.command(context_settings={"ignore_unknown_options": True})
def search(
    words: Annotated[list[str] | None, typer.Argument(help='Words, "phrases" and -excluded words.')] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Can be repeated.")] = None,
    correspondent: str = "",
    status: Annotated[str, typer.Option(help="processing, filed, failed or trashed.")] = "",
    date_from: Annotated[str, typer.Option(help="YYYY-MM-DD")] = "",
    date_to: Annotated[str, typer.Option(help="YYYY-MM-DD")] = "",
    sort: Annotated[str, typer.Option(help="relevance, newest, oldest, date, date_asc or title.")] = "",
    limit: Annotated[int, typer.Option(min=1)] = 20,
    json: output.AsJson = False,
) -> None:
    """Find documents, or list the newest."""
    from ablage_cli import client

    if options := [word for word in words or () if word.startswith("--")]:
        raise Problem(f"There is no option {options[0]}. See `ablage search --help`.", 2)
    archive = client.connect()
    query = {"q": " ".join(words or ()), "tag": tag, "correspondent": correspondent, "status": status, "sort": sort}
    query |= {"date_from": date_from, "date_to": date_to}
    answer = archive.get("/v1/documents", page_size=min(limit, MAX_PAGE_SIZE), **query)
    while (token := answer["next_page_token"]) and (missing := limit - len(answer["documents"])):
        page = archive.get("/v1/documents", page_size=min(missing, MAX_PAGE_SIZE), page_token=token, **query)
        answer |= {"documents": answer["documents"] + page["documents"], "next_page_token": page["next_page_token"]}
    if json:
        return output.as_json(answer)
    from ablage_cli import views

    return views.hits(answer)


@app.command()
def show(
    id: Id,
    version: Annotated[int | None, typer.Option(help="As it was after this event.")] = None,
    text: Annotated[bool, typer.Option("--text", help="Print its text instead.")] = False,
    json: output.AsJson = False,
) -> None:
    """Show a document."""
    from ablage_cli import client

    if text:
        content = client.connect().request("GET", f"{_path(id)}/text").text
        if json:
            return output.as_json({"text": content})
        return print(output.plain(content) if sys.stdout.isatty() else content)
    document = client.connect().get(_path(id), version=version)
    if json:
        return output.as_json(document)
    from ablage_cli import views

    return views.document(document)


@app.command()
def events(id: Id, json: output.AsJson = False) -> None:
    """Show all that happened to a document."""
    from ablage_cli import client

    answer = client.connect().get(f"{_path(id)}/events")
    if json:
        return output.as_json(answer)
    from ablage_cli import views

    return views.trail(answer["events"])


@app.command()
def reprocess(
    id: Annotated[str, typer.Argument(help="A document's id, or its first 6 or more characters.")] = "",
    from_stage: Annotated[str, typer.Option(help="Without it, the document resumes where it stopped.")] = "",
    failed: Annotated[bool, typer.Option("--failed", help="Every failed document.")] = False,
    skipped: Annotated[bool, typer.Option("--skipped", help="Every skipped enrichment.")] = False,
    outdated: Annotated[bool, typer.Option("--outdated", help="Every enrichment by another model or prompt.")] = False,
    json: output.AsJson = False,
) -> None:
    """Resume one document, or all of a kind."""
    from ablage_cli import client

    if bool(id) == (failed or skipped or outdated) or (from_stage and not id):
        raise Problem("Give either an id, with --from-stage if you like, or --failed, --skipped or --outdated.", 2)
    archive = client.connect()
    if id:
        answer = archive.json("POST", f"{_path(id)}/reprocess", json={"from_stage": from_stage})
        message = f"Queued for the stage {answer['next_stage']}."
    else:
        kinds: client.Json = {"failed": failed, "skipped": skipped}
        if outdated:
            facts: client.Json = next(
                (check["facts"] for check in archive.get("/v1/status")["checks"] if check["name"] == "llm"), {}
            )
            if not facts.get("model"):
                raise Problem("No worker has an LLM, so nothing is outdated. Set ABLAGE_LLM_URL and ABLAGE_LLM_MODEL.")
            kinds |= {"unless_model": facts["model"], "unless_prompt_version": facts["prompt_version"]}
        answer = archive.json("POST", "/v1/reprocess", json=kinds)
        message = f"Documents queued: {answer['queued']}"
    return output.as_json(answer) if json else output.say(message)


def _path(document_id: str) -> str:
    return f"/v1/documents/{quote(document_id, safe='')}"

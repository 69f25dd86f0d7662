"""How documents and trails look in a terminal."""

from rich.text import Text

from ablage_cli import output
from ablage_cli.client import Json

SHOWN_FIELDS = (
    "id title status next_stage failed_stage error doc_date correspondent tags document_type language summary note "
    "custom_values invoice keep_until enrichment_skipped unread_pages filename mime_type size_bytes page_count "
    "sha256 version"
)
# Too long for a line of the trail. --json has them.
OMITTED_FROM_PAYLOADS = ("@type", "pages", "text_sha256", "sha256")


def hits(answer: Json) -> None:
    documents = answer["documents"]
    if not documents:
        return output.say("No document matches.")
    if answer["approximate"]:
        output.say(f"Nothing matches exactly. These match similar words: {', '.join(answer['similar_words'])}")
    rows = ((each["id"][: output.SHORT_ID], each["doc_date"], each["correspondent"], _hit(each)) for each in documents)
    output.table(("Id", "Date", "From", "Title"), rows)
    return output.say(f"{len(documents)} of {answer['total_size']}{'+' if answer['total_is_lower_bound'] else ''}")


def document(fields: Json) -> None:
    rows = []
    for name in SHOWN_FIELDS.split():
        if value := _words(fields.get(name)):
            origin = fields["origins"].get(name)
            rows.append((name, Text.assemble(output.plain(value), (f"  ({origin})" if origin else "", "dim"))))
    output.table(("", ""), [*rows, ("created_at", output.moment(fields["created_at"]))])


def trail(events: list[Json]) -> None:
    rows = []
    for event in events:
        payload = {name: value for name, value in event["payload"].items() if name not in OMITTED_FROM_PAYLOADS}
        about = "(erased)" if event["erased"] else _words(payload)
        rows.append((event["seq"], output.moment(event["created_at"]), event["event_type"], event["actor"], about))
    output.table(("#", "When", "Event", "Actor", "Payload"), rows)


def _hit(fields: Json) -> Text:
    text = Text.assemble((output.plain(fields["title"]), "bold"))
    if fields["status"] != "filed":
        text.append(f" ({fields['status']})", "yellow")
    if (snippet := fields.get("snippet")) and snippet["parts"]:
        text.append(f"\np. {snippet['page']}: " if snippet["page"] else "\n", "dim")
        for part in snippet["parts"]:
            text.append(output.plain(part["text"]), "reverse" if part["match"] else "dim")
    return text


def _words(value: object) -> str:
    """Without the parts that are empty."""
    if isinstance(value, dict):
        parts = {name: _words(item) for name, item in value.items()}
        return ", ".join(
            part if isinstance(value[name], dict) else f"{name}: {part}" for name, part in parts.items() if part
        )
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

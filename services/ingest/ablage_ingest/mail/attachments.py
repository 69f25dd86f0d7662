"""Sorts the parts of a message into its body, its decoration and its attachments."""

import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from typing import IO

from ablage.v1.document_pb2 import Source
from ablage_common.errors import Unsupported
from ablage_ingest import filetypes, names
from ablage_ingest.mail import logos
from ablage_ingest.mail.parsing import Parser, Part, parse_headers, readable

# Signatures, keys, business cards and the resource forks of old Macs.
TRIMMINGS = re.compile(
    r"application/((x-)?pkcs7-signature|pgp-signature|pgp-keys|applefile)|text/(x-)?vcard|text/directory"
)
# Exchange makes these of the text that follows an attachment.
TRIMMING_NAMES = re.compile(r"smime\.p7s|signature\.asc|.*\.vcf|ATT\d{5}\.(txt|html?)", re.IGNORECASE)
# They would pass for plain text, but nobody could read them as that.
MARKUP = re.compile(r"text/(html|calendar)|application/ics|image/svg\+xml")
MARKUP_NAMES = re.compile(r".*\.(html?|ics|svg|asc)", re.IGNORECASE)


@dataclass(frozen=True)
class Attachment:
    filename: str
    # None for one that cannot become a document of its own.
    content: bytes | None
    # The Message-ID, sender and subject of the message that it is attached to.
    source: Source


def unpack(file: IO[bytes]) -> list[Attachment]:
    """Raises TooLarge past the parser's limits."""
    parser = Parser()
    try:
        return list(_of_message(parser.parse(file), Source(), parser))
    except (TypeError, ValueError, LookupError):
        # The standard library stumbles over some malformed parameters. The message itself can still be kept.
        return []


def describe(head: bytes) -> Source:
    """What a message says of itself, from its first bytes."""
    return _source(parse_headers(head), Source())


def _source(message: Message, outer: Source) -> Source:
    return Source(
        reference=readable(message["message-id"]) or outer.reference,
        sender=readable(message["from"]) or outer.sender,
        subject=readable(message["subject"]) or outer.subject,
    )


def _of_message(message: Part, outer: Source, parser: Parser) -> Iterator[Attachment]:
    source, leaves = _source(message, outer), list(_leaves(message))
    html = "".join(part.content().decode("latin-1") for part in leaves if part.get_content_type() == "text/html")
    shown = logos.shown_widths(html)
    for part in leaves:
        kind, name = part.get_content_type(), readable(part.get_filename())
        if part.is_multipart():
            # A forwarded message without attachments is read as a part of the message around it.
            inner = [each for forwarded in part.children() for each in _of_message(forwarded, source, parser)]
            yield from inner or [Attachment(name, None, source)]
            continue
        is_body = kind.startswith("text/") and not name and part.get_content_disposition() != "attachment"
        if is_body or TRIMMINGS.fullmatch(kind) or TRIMMING_NAMES.fullmatch(name):
            if kind == "text/calendar":
                yield Attachment(name, None, source)
            continue
        content = part.content()
        if _is_decoration(part, name, content, shown):
            continue
        # A multipart that has no children here has lost its boundary.
        if kind.startswith("multipart/") or MARKUP.fullmatch(kind) or MARKUP_NAMES.fullmatch(name):
            yield Attachment(name, None, source)
        elif inner := _of_attached_file(content, part.depth, source, parser):
            yield from inner
        else:
            name = name or names.from_subject(source.subject or "attachment", mimetypes.guess_extension(kind) or "")
            # The slash of "Rechnung 12/2024.pdf" does not end a folder's name.
            yield Attachment(re.sub(r"(?<=\d)/(?=\d)", "-", name), content, source)


def _of_attached_file(content: bytes, depth: int, source: Source, parser: Parser) -> list[Attachment]:
    """The attachments of a message that was saved as a file and then attached."""
    with suppress(Unsupported):
        if content and filetypes.tell(io.BytesIO(content)) == filetypes.MAIL:
            return list(_of_message(parser.parse(io.BytesIO(content), depth + 1), source, parser))
    return []


def _leaves(part: Part) -> Iterator[Part]:
    """A forwarded message is one leaf."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.children():
            yield from _leaves(child)
    else:
        yield part


def _is_decoration(part: Part, name: str, content: bytes, shown: dict[str, int | None]) -> bool:
    content_id = part.get("content-id", "").strip().strip("<>")
    embedded = content_id in shown or (bool(content_id) and part.get_content_disposition() != "attachment")
    if part.get_content_type() == "image/svg+xml":
        return embedded
    is_picture = part.get_content_maintype() == "image" or name.lower().endswith((".png", ".jpg", ".jpeg", ".gif"))
    size = logos.size_of(content) if is_picture else None
    return size is not None and logos.is_logo(size, name, embedded=embedded, shown_width=shown.get(content_id))

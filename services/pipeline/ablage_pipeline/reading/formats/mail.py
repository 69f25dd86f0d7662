"""An e-mail: its headers, its body and the names of its attachments."""

import codecs
import email
import email.policy
from collections.abc import Iterator
from email.message import Message
from pathlib import Path

from ablage_pipeline.reading import Reading
from ablage_pipeline.reading.formats import Format, flowing
from ablage_pipeline.reading.formats.plain import decode
from ablage_pipeline.reading.text import words
from ablage_pipeline.reading.tools.libxml import html_text

HEADERS = ("Subject", "From", "To", "Cc", "Date")
# A memo, or a mail that was saved as text, has none of these. All of its headers are meant for people.
PROGRAMS_HEADERS = ("Message-ID", "MIME-Version", "Received", "Content-Type")
# Programs that say this send the Windows code page, which has the euro sign, or UTF-8.
LATIN_1 = ("iso-8859-1", "latin1")


class _Policy(email.policy.Compat32):
    """Headers stay free text, since the modern policy's parsers fail on what some programs send."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return decode(value.encode(errors="surrogateescape"))


class Mail(Format):
    def read(self, path: Path) -> Reading:
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
        message = email.message_from_bytes(content, policy=_Policy())
        return flowing("\n\n".join(_message(message)).replace("\f", "\n"), "email")


def _message(message: Message) -> Iterator[str]:
    by_program = any(name in message for name in PROGRAMS_HEADERS)
    headers = [(name, message.get(name, "")) for name in HEADERS] if by_program else message.items()
    yield "\n".join(f"{name}: {_readable(value)}" for name, value in headers if value)
    yield from _body(message)


def _body(part: Message) -> Iterator[str]:
    kind = part.get_content_type()
    inner = [item for item in part.get_payload() if isinstance(item, Message)] if part.is_multipart() else []
    if kind == "message/rfc822":
        # The parser takes no notice that some programs encode a forwarded message.
        encoded = part.get("Content-Transfer-Encoding", "").strip().lower() == "base64"
        for forwarded in inner:
            yield from _message(_decoded(forwarded) if encoded else forwarded)
    elif kind == "multipart/alternative" and inner:
        # The plain one is often only a line that points to the other.
        yield max(("\n\n".join(_body(version)) for version in inner), key=lambda text: len(set(words(text))))
    elif inner:
        for item in inner:
            yield from _body(item)
    # A multipart that has no children has lost its boundary.
    elif kind.startswith(("text/plain", "text/html", "multipart/")) and part.get_content_disposition() != "attachment":
        charset = part.get_content_charset("utf-8")
        text = decode(_content(part), "utf-8" if charset in LATIN_1 else charset)
        yield html_text(text) if kind == "text/html" else text
    elif name := part.get_filename():
        yield f"Attachment: {_readable(name)}"


def _decoded(forwarded: Message) -> Message:
    """Its base64 was taken for the body of a message without headers."""
    if forwarded.keys():
        return forwarded
    forwarded["Content-Transfer-Encoding"] = "base64"
    return email.message_from_bytes(_content(forwarded), policy=_Policy())


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    return content


def _readable(value: str) -> str:
    return str(email.policy.default.header_fetch_parse("Subject", value))

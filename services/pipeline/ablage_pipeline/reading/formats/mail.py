"""An e-mail: its headers, its body and the names of its attachments."""

import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage
from pathlib import Path

from ablage_pipeline.reading import Reading
from ablage_pipeline.reading.formats import Format, flowing
from ablage_pipeline.reading.formats.plain import decode
from ablage_pipeline.reading.text import words
from ablage_pipeline.reading.tools.libxml import html_text

HEADERS = ("Subject", "From", "To", "Cc", "Date")


class Mail(Format):
    def read(self, path: Path) -> Reading:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
        message = email.message_from_bytes(content, policy=email.policy.default)
        return flowing("\n\n".join(_message(message)).replace("\f", "\n"), "email")


def _message(message: EmailMessage) -> Iterator[str]:
    yield "\n".join(f"{name}: {value}" for name in HEADERS if (value := _header(message, name)))
    yield from _body(message)


def _header(message: EmailMessage, name: str) -> str:
    """Taken as free text, since the parsers of addresses and dates fail on what some programs send."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return str(email.policy.default.header_fetch_parse("Subject", _guessed(raw.encode(errors="surrogateescape"))))


def _body(part: EmailMessage) -> Iterator[str]:
    inner = [item for item in part.get_payload() if isinstance(item, EmailMessage)] if part.is_multipart() else []
    if part.get_content_type() == "message/rfc822":
        for forwarded in inner:
            yield from _message(forwarded)
    elif part.get_content_type() == "multipart/alternative":
        # The plain one is often only a line that points to the other.
        versions = ("\n\n".join(_body(version)) for version in inner)
        yield max(versions, key=lambda text: len(set(words(text))), default="")
    elif inner:
        for item in inner:
            yield from _body(item)
    elif part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment():
        yield html_text(_text(part)) if part.get_content_subtype() == "html" else _text(part)
    elif name := part.get_filename():
        yield f"Attachment: {name}"


def _text(part: EmailMessage) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    charset = part.get_content_charset("utf-8")
    try:
        # Programs that say Latin-1 mean the Windows code page, which has the euro sign.
        return content.decode("cp1252" if charset == "iso-8859-1" else charset)
    except (LookupError, ValueError):
        return _guessed(content)


def _guessed(content: bytes) -> str:
    """One stray byte must not cost the whole mail."""
    return decode(content) or content.decode(errors="replace")

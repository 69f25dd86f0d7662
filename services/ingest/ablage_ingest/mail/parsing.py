"""Parses an e-mail within limits, however it is written."""

import binascii
import codecs
import email.policy
import itertools
import re
from contextlib import suppress
from email.message import Message
from email.parser import BytesFeedParser, BytesHeaderParser
from typing import IO, cast

from ablage_common.errors import TooLarge
from ablage_common.limits import CHUNK_BYTES, MIB

# Providers commonly stop at 25 to 50 MB. The parser holds a message in memory three times over.
MAX_BYTES = 100 * MIB
MAX_PARTS = 1000
# A forwarded message adds two or three levels.
MAX_DEPTH = 40
# The parser keeps some 60 bytes for each line. Base64 fills MAX_BYTES with 1.4 million.
MAX_LINES = 2_000_000
# The parsers of header values take quadratic time.
MAX_HEADER_CHARACTERS = 4000
MAX_LINE_CHARACTERS = 500
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"


class _Policy(email.policy.Compat32):
    """Headers stay plain text, since the modern policy's parsers fail on what some programs send."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        unfolded = re.sub(r"[\r\n]", "", value[:MAX_HEADER_CHARACTERS])
        return unfolded.encode(errors="surrogateescape").decode(errors="replace")


class Part(Message):
    depth = 0

    def attach(self, payload: Message | str) -> None:
        assert isinstance(payload, Part)
        payload.depth = self.depth + 1
        if payload.depth > MAX_DEPTH:
            raise _beyond(_TOO_DEEP)
        super().attach(payload)

    def get_content_type(self) -> str:
        """Some programs encode an attached message, which the parser would then take for its headers."""
        declared = super().get_content_type()
        encoded = self._encoding() in ("base64", "quoted-printable")
        return "application/octet-stream" if encoded and declared.startswith("message/") else declared

    def children(self) -> list["Part"]:
        return [part for part in self.get_payload() if isinstance(part, Part)] if self.is_multipart() else []

    def content(self) -> bytes:
        if self._encoding() == "base64" and isinstance(encoded := self.get_payload(), str):
            # The library's own way forgives more, but makes three further copies.
            with suppress(ValueError):
                return binascii.a2b_base64(encoded)
        content = self.get_payload(decode=True)
        return content if isinstance(content, bytes) else b""

    def _encoding(self) -> str:
        return self.get("content-transfer-encoding", "").strip().lower()


class Parser:
    """The limits hold for one message together with those that are attached to it."""

    def __init__(self) -> None:
        self._parts = itertools.count()
        self._bytes = self._lines = 0

    def parse(self, file: IO[bytes], depth: int = 0) -> Part:
        if depth > MAX_DEPTH:
            raise _beyond(_TOO_DEEP)
        self._bytes += file.seek(0, 2)
        if self._bytes > MAX_BYTES:
            raise _beyond(f"is larger than {MAX_BYTES // MIB} MiB")

        def new_part(**_: object) -> Part:
            if next(self._parts) > MAX_PARTS:
                raise _beyond(f"has more than {MAX_PARTS} parts")
            part = Part(policy=_Policy())
            part.depth = depth
            return part

        parser = BytesFeedParser(new_part, policy=_Policy())
        file.seek(0)
        chunk = _from_first_header(file.read(CHUNK_BYTES))
        while chunk:
            self._lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
            if self._lines > MAX_LINES:
                raise _beyond(f"has more than {MAX_LINES:,} lines")
            parser.feed(chunk)
            chunk = file.read(CHUNK_BYTES)
        return cast(Part, parser.close())


def parse_headers(head: bytes) -> Message:
    return BytesHeaderParser(policy=_Policy()).parsebytes(_from_first_header(head))


def readable(value: str | None) -> str:
    """A header or a file name as one line of plain text."""
    decoded = str(email.policy.default.header_fetch_parse("Subject", value or ""))
    return " ".join(re.sub("[\x00-\x1f\x7f\ud800-\udfff]", " ", decoded).split())[:MAX_LINE_CHARACTERS]


def _from_first_header(head: bytes) -> bytes:
    """A message that was pasted into an editor can start with an empty line, which would end its headers."""
    return head.removeprefix(codecs.BOM_UTF8).lstrip()


def _beyond(limit: str) -> TooLarge:
    return TooLarge(f"The message {limit}, so it cannot be unpacked. Save its attachments and add those.")

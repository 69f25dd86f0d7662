"""Tells from a file's own structure whether its writer has finished it."""

import enum
import mmap
import re
import struct
import zlib
from collections.abc import Callable
from typing import IO
from xml.parsers import expat

from ablage_ingest.filetypes import DOCX, MAIL, ODT

Bytes = bytes | mmap.mmap

# A file that was given its size first has zeros where nothing is written yet.
GAP = bytes(64 * 1024)
# A page with one strip for each row of pixels has some ten thousand.
MAX_STRIPS = 1_000_000
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_XML_ENDS_EARLY = {
    expat.errors.codes[error]
    for error in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class Wholeness(enum.Enum):
    WHOLE = enum.auto()
    # Nothing is missing that its format could show, but more may follow.
    UNSURE = enum.auto()
    CUT_SHORT = enum.auto()


WHOLE, UNSURE, CUT_SHORT = Wholeness


def of_file(file: IO[bytes], mime_type: str) -> Wholeness:
    """The file must be a private copy: one that shrinks while it is mapped kills the process."""
    file.flush()
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return judge(data, mime_type)


def judge(data: Bytes, mime_type: str) -> Wholeness:
    try:
        found = _CHECKS.get(mime_type, _text)(data)
    except (struct.error, OverflowError):
        return CUT_SHORT
    return UNSURE if found is WHOLE and data.find(GAP, 0) >= 0 else found


def _pdf(data: Bytes) -> Wholeness:
    """Linearised and updated files, and those that hold another PDF, have %%EOF more than once."""
    start, end = data.find(b"%PDF-", 0), data.rfind(b"%%EOF", 0)
    linearised = re.search(rb"/Linearized\b[^>]*?/L\s+(\d{1,12})", data[start : start + 1024])
    if end < 0 or (linearised and len(data) < int(linearised[1])):
        return CUT_SHORT
    tail = data[end + 5 : end + 5 + len(GAP)]
    if re.search(rb"\d\s+obj\b|xref|endstream|endobj", tail) or len(tail) == len(GAP):
        return CUT_SHORT
    pointer = re.search(rb"startxref\s+(\d{1,12})\s*$", data[max(end - 64, 0) : end])
    if pointer and linearised and int(pointer[1]) == 0:
        return CUT_SHORT
    # Readers forgive a wrong pointer and a tail, so finished files have them too.
    places = (int(pointer[1]), start + int(pointer[1])) if pointer else ()
    points_right = any(re.match(rb"\s*(xref|\d+\s+\d+\s+obj)", data[place : place + 64]) for place in places)
    # Some scanners finish the file after each page and then extend it. Their pages are always pictures.
    scanned = re.search(rb"/Subtype\s*/Image", data)
    return WHOLE if points_right and not tail.strip() and not scanned else UNSURE


def _jpeg(data: Bytes) -> Wholeness:
    """Segments are skipped by their length, and with them a thumbnail's end marker."""
    position, pictures, promised = 0, 0, 1
    while marker := _JPEG_MARKER.search(data, position):
        position = marker.end()
        if marker[0] == b"\xff\xd9":
            pictures += 1
            if data[position : position + 3] != b"\xff\xd8\xff":
                return WHOLE if position == len(data) and pictures >= promised else UNSURE
        elif marker[0] != b"\xff\xd8":
            # Phones append a depth or gain map as a further picture.
            promised = 2 if data[position + 2 : position + 6] == b"MPF\0" else promised
            position += struct.unpack_from(">H", data, position)[0]
    return CUT_SHORT


def _png(data: Bytes) -> Wholeness:
    position, intact = 8, True
    while True:
        length, kind = struct.unpack_from(">I4s", data, position)
        if not kind.isalpha():
            return CUT_SHORT
        (checksum,) = struct.unpack_from(">I", data, position + 8 + length)
        intact &= checksum == zlib.crc32(data[position + 4 : position + 8 + length])
        position += 12 + length
        if kind == b"IEND":
            return WHOLE if intact and position == len(data) else UNSURE


def _tiff(data: Bytes) -> Wholeness:
    """Never surely whole: scanners finish the file after each page, and then add the next."""
    order = "<" if data[:2] == b"II" else ">"
    big = b"+" in data[2:4]
    offset, counter = struct.Struct(order + ("Q" if big else "I")), struct.Struct(order + ("Q" if big else "H"))
    entry = struct.Struct(order + ("HHQQ" if big else "HHII"))
    (position,), seen = offset.unpack_from(data, offset.size), set()
    # A sound file has room for all of its tables. In any other, they could overlap and take endless work.
    room = len(data)
    while position and position not in seen and room > 0:
        seen.add(position)
        first = position + counter.size
        end = first + counter.unpack_from(data, position)[0] * entry.size
        numbers, room = {}, room - (end - first)
        for place in range(first, end, entry.size):
            tag, kind, count, pointer = entry.unpack_from(data, place)
            # The offsets and lengths of strips and of tiles.
            if tag in (273, 279, 324, 325) and (code := {3: "H", 4: "I", 16: "Q"}.get(kind)):
                layout = struct.Struct(f"{order}{count}{code}")
                inline = layout.size <= offset.size
                if not inline and (count > MAX_STRIPS or (room := room - layout.size) < 0):
                    return UNSURE
                numbers[tag] = layout.unpack_from(data, place + entry.size - offset.size if inline else pointer)
            elif count * {2: 1, 3: 2, 4: 4, 5: 8, 7: 1}.get(kind, 0) > max(offset.size, len(data) - pointer):
                return CUT_SHORT
        starts, lengths = numbers.get(273) or numbers.get(324, ()), numbers.get(279) or numbers.get(325, ())
        if end == first or any(not start or start + n > len(data) for start, n in zip(starts, lengths, strict=False)):
            return CUT_SHORT
        (position,) = offset.unpack_from(data, end)
    return UNSURE if seen else CUT_SHORT


def _webp(data: Bytes) -> Wholeness:
    return _sized(data, 8 + struct.unpack_from("<I", data, 4)[0])


def _heic(data: Bytes) -> Wholeness:
    position, boxes = 0, set[bytes]()
    while not {b"meta", b"mdat"} <= boxes or data[position + 4 : position + 8].isalpha():
        length, kind = struct.unpack_from(">I4s", data, position)
        if length == 1:
            (length,) = struct.unpack_from(">Q", data, position + 8)
        if length < 8:
            # A length of 0 means: up to the end of the file, wherever that is.
            return UNSURE if kind == b"mdat" else CUT_SHORT
        position += length
        boxes.add(kind)
    return _sized(data, position)


def _sized(data: Bytes, size: int) -> Wholeness:
    """For compressed formats that state their size and have no end mark."""
    # A page's white foot can give some hundred zeros.
    if len(data) < size or not any(data[-8192:]):
        return CUT_SHORT
    return WHOLE if len(data) == size and any(data[-16:]) else UNSURE


def _zip(data: Bytes) -> Wholeness:
    """Its type could be told only from its directory, which comes last."""
    return WHOLE


def _xml(data: Bytes) -> Wholeness:
    try:
        expat.ParserCreate().Parse(data, True)
    except expat.ExpatError as error:
        return CUT_SHORT if error.code in _XML_ENDS_EARLY or _ends_in_zeros(data) else UNSURE
    except (ValueError, LookupError):
        # An encoding that expat does not know.
        return UNSURE
    return WHOLE


def _mail(data: Bytes) -> Wholeness:
    """Only a message of several parts has an end mark."""
    headers = re.split(rb"\n\r?\n", data[: len(GAP)], maxsplit=1)[0]
    kind = re.search(rb"^content-type:\s*multipart/(.*(?:\n[ \t].*)*)", headers, re.IGNORECASE | re.MULTILINE)
    boundary = kind and re.search(rb'boundary\s*=\s*(?:"([^"]+)"|([^;\s]+))', kind[1], re.IGNORECASE)
    if not boundary:
        return _text(data)
    mark = b"\n--" + (boundary[1] or boundary[2]) + b"--"
    if (end := data.rfind(mark, 0)) < 0:
        return CUT_SHORT
    return WHOLE if len(data) - end < len(mark) + 16 and not data[end + len(mark) :].strip() else UNSURE


def _text(data: Bytes) -> Wholeness:
    if data[:16].removeprefix(b"\xef\xbb\xbf").startswith(b"<?xml"):
        return _xml(data)
    return CUT_SHORT if _ends_in_zeros(data) else UNSURE


def _ends_in_zeros(data: Bytes) -> bool:
    return not any(data[-4:])


_CHECKS: dict[str, Callable[[Bytes], Wholeness]] = {
    "application/pdf": _pdf,
    "image/jpeg": _jpeg,
    "image/png": _png,
    "image/tiff": _tiff,
    "image/webp": _webp,
    "image/heic": _heic,
    DOCX: _zip,
    ODT: _zip,
    "application/xml": _xml,
    MAIL: _mail,
}

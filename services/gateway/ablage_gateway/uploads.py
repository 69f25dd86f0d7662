"""Passes a multipart upload on to ingest as it arrives, in constant memory."""

import asyncio
from collections.abc import AsyncIterator

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from ablage.v1.ingest_service_pb2 import Cover, UploadRequest, UploadResponse
from ablage_common.errors import Invalid, TooLarge
from ablage_common.limits import MAX_TEXT_BYTES, MIB
from ablage_gateway.backend import Backend
from ablage_gateway.transcoding import from_json, json_object

# The cover of an imported document holds its text, and that of a restored one holds it in base64.
MAX_COVER_BYTES = MAX_TEXT_BYTES * 3 // 2
# A sender that stalls would otherwise hold one of ingest's threads for good.
STALL_SECONDS = 120
HOW = "Send multipart/form-data with one file in the field 'file'."


async def upload(request: Request, backend: Backend) -> UploadResponse:
    """Through gRPC's threaded client: the asyncio one loses the status of a refusal that crosses one of its writes."""
    loop, messages, answered = asyncio.get_running_loop(), _messages(request), asyncio.Event()
    faults: list[Exception] = []

    async def next_message() -> UploadRequest | None:
        try:
            return await anext(messages, None)
        except Exception as fault:
            # The stream then ends without its cover, and ingest stores nothing.
            faults.append(fault)
            return None

    def on_answer(_: object) -> None:
        loop.call_soon_threadsafe(answered.set)

    pulled = iter(lambda: asyncio.run_coroutine_threadsafe(next_message(), loop).result(), None)
    call = backend.uploads.Upload.future(pulled)
    call.add_done_callback(on_answer)
    await answered.wait()
    if faults:
        raise faults[0]
    return call.result()


async def _messages(request: Request) -> AsyncIterator[UploadRequest]:
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise Invalid(HOW)
    length = int(request.headers.get("content-length", 0))
    if length > MAX_COVER_BYTES + MIB:
        yield UploadRequest(at_least_bytes=length - MAX_COVER_BYTES - MIB)
    try:
        form, body = _Form(options[b"boundary"]), request.stream()
        while received := await asyncio.wait_for(anext(body), STALL_SECONDS):
            if chunk := form.feed(received):
                yield UploadRequest(chunk=chunk)
    except FormParserError as error:
        raise Invalid(f"The multipart body is malformed ({error}). {HOW}") from None
    except TimeoutError:
        raise Invalid(f"Nothing arrived for {STALL_SECONDS} seconds. Send the file again.") from None
    yield UploadRequest(cover=form.cover())


class _Form:
    """The fields `file` and, optionally, `cover`, which is a Cover as JSON. Any others are passed over."""

    def __init__(self, boundary: bytes) -> None:
        self._header, self._value, self._disposition = b"", b"", b""
        self._field = b""
        self._filename: str | None = None
        self._chunks: list[bytes] = []
        self._cover = bytearray()
        self._other_bytes = 0
        self._ended = False
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_headers_end,
                "on_part_data": self._on_data,
                "on_end": self._on_end,
            },
        )

    def feed(self, received: bytes) -> bytes:
        """The bytes of the file among these."""
        self._parser.write(received)
        chunk, self._chunks = b"".join(self._chunks), []
        self._other_bytes += len(received) - len(chunk)
        if self._other_bytes > MAX_COVER_BYTES:
            raise TooLarge(f"The fields beside the file are larger than {MAX_COVER_BYTES // MIB} MiB.")
        return chunk

    def cover(self) -> Cover:
        if not self._ended:
            raise Invalid("The multipart body ends too early, so the file may be incomplete. Send it again.")
        if self._filename is None:
            raise Invalid(HOW)
        cover = Cover(filename=self._filename)
        from_json(json_object(bytes(self._cover)), cover)
        return cover

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def _on_headers_end(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._field, self._disposition = options.get(b"name", b""), b""
        if self._field == b"file":
            if self._filename is not None:
                raise Invalid(HOW)
            # Browsers and HTTP libraries write a quote in a name as %22.
            self._filename = options.get(b"filename", b"").decode(errors="replace").replace("%22", '"')

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._field == b"file":
            self._chunks.append(data[start:end])
        elif self._field == b"cover":
            self._cover += data[start:end]

    def _on_end(self) -> None:
        self._ended = True

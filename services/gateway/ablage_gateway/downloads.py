"""Passes a stored file on from ingest as it arrives, in constant memory."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from starlette.responses import StreamingResponse

from ablage.v1.ingest_service_pb2 import DownloadRequest
from ablage_gateway.backend import Backend

# Should a browser show an uploaded file after all, it runs nothing and has no origin.
INERT = "sandbox; default-src 'none'"


async def download(backend: Backend, wanted: DownloadRequest) -> StreamingResponse:
    parts = aiter(backend.files.Download(wanted, metadata=backend.credentials()))
    header = (await anext(parts)).header

    async def chunks() -> AsyncIterator[bytes]:
        async for part in parts:
            yield part.chunk

    headers = {
        "Content-Type": header.mime_type,
        "Content-Length": str(header.size_bytes),
        "Content-Disposition": _disposition("inline" if wanted.preview else "attachment", header.filename),
        "Content-Security-Policy": INERT,
    }
    return StreamingResponse(chunks(), headers=headers)


def _disposition(kind: str, filename: str) -> str:
    """The plain name is for `curl -OJ`, which does not read the encoded one."""
    plain = "".join(c if c.isascii() and (c.isalnum() or c in " ._-()") else "_" for c in filename)
    return f"{kind}; filename=\"{plain}\"; filename*=UTF-8''{quote(filename, safe='')}"

"""The styles and scripts, under an address that changes with them so that browsers can keep them for good."""

import hashlib
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, bytes]:
    folder = Path(__file__).with_name("static")
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.suffix in TYPES}


@cache
def version() -> str:
    return hashlib.sha256(b"".join(_files().values())).hexdigest()[:12]


async def serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _files():
        raise HTTPException(404)
    # During a rolling update, a replica is also asked for the files of another version.
    lasting = request.path_params["version"] == version()
    headers = {"Cache-Control": "public, max-age=31536000, immutable"} if lasting else {}
    return Response(_files()[name], headers=headers, media_type=TYPES[Path(name).suffix])

"""The REST client behind the client commands."""

import itertools
import json
import os
import time
from pathlib import Path
from typing import IO, Any

import httpx

from ablage_cli.local.folder import DataFolder
from ablage_cli.problems import Problem

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8080"
# How often a request is sent again while the archive says that it is busy or restarting.
RETRIES = 30


class Refused(Problem):
    """The archive answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str, token: str) -> None:
        if not token.isascii():
            raise Problem("The token has characters that no token has. Check ABLAGE_TOKEN.")
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            raise Problem(f"'{url}' is not an address. Set ABLAGE_URL to one like {DEFAULT_URL}.") from None
        secure = address.scheme == "https"
        self.http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token}"},
            # Some calls work through the whole archive before they answer.
            timeout=httpx.Timeout(None, connect=10),
            # Plain HTTP needs no certificates, which are slow to load, and must not carry the token to a proxy.
            verify=secure,
            trust_env=secure,
        )

    def get(self, path: str, **query: Any) -> Json:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self.json("GET", path, params=given)

    def json(self, method: str, path: str, **options: Any) -> Json:
        answer: Json = self.request(method, path, **options).json()
        return answer

    def upload(self, file: IO[bytes], filename: str, **cover: Any) -> tuple[Json, bool]:
        """The document, and whether it is new."""
        # A name from another system may not be UTF-8.
        name = os.fsencode(filename).decode(errors="replace")
        response = self.request(
            "POST", "/v1/documents", files={"file": (name, file)}, data={"cover": json.dumps(cover)}
        )
        return response.json(), response.status_code == 201

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        for attempt in itertools.count():
            try:
                response = self.http.request(method, path, **options)
            except httpx.TransportError as error:
                where = f"Cannot reach the archive at {self.http.base_url} ({error})."
                raise Problem(f"{where} Start it with `ablage up`, or set ABLAGE_URL.") from None
            if response.status_code not in (429, 503) or attempt == RETRIES:
                break
            time.sleep(1)
        if response.is_success:
            return response
        try:
            message = response.json()["error"]["message"]
        except (ValueError, KeyError, TypeError):
            message = f"{self.http.base_url} answered {response.status_code}. Is ABLAGE_URL the archive's address?"
        raise Refused(message, response.status_code)


def connect() -> Client:
    """The token in the data folder goes only to the archive that runs from that folder."""
    folder = DataFolder()
    local_url = _read(folder.url)
    url = os.environ.get("ABLAGE_URL", "").rstrip("/") or local_url or DEFAULT_URL
    token = os.environ.get("ABLAGE_TOKEN", "").strip() or (_read(folder.token) if url == local_url else "")
    if not token:
        raise Problem("Found no running archive. Start one with `ablage up`, or set ABLAGE_URL and ABLAGE_TOKEN.")
    return Client(url, token)


def _read(path: Path) -> str:
    return path.read_text().strip() if os.access(path, os.R_OK) else ""

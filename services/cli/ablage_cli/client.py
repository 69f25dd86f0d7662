"""The REST client behind the client commands."""

import itertools
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx

from ablage_cli.local.folder import DataFolder
from ablage_cli.problems import Problem

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8080"
# How often a request is sent again while the archive says that it is busy or restarting.
RETRIES = 30
# For the commands that send or fetch many files.
PARALLEL_REQUESTS = 4


class Refused(Problem):
    """The archive answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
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
        return _json_of(self.request(method, path, **options))

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        page = {"next_page_token": ""}
        while True:
            yield (page := self.get(path, page_token=page["next_page_token"], **query))
            if not page["next_page_token"]:
                return

    def upload(self, file: IO[bytes], filename: str, **cover: Any) -> tuple[Json, bool]:
        """The document, and whether it is new."""
        # A name from another system may not be UTF-8.
        name = os.fsencode(filename).decode(errors="replace")
        response = self.request(
            "POST", "/v1/documents", files={"file": (name, file)}, data={"cover": json.dumps(cover)}
        )
        return _json_of(response), response.status_code == 201

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        for attempt in itertools.count():
            try:
                response = self.http.request(method, path, **options)
            except httpx.TransportError as error:
                where = f"Cannot reach the archive at {self.http.base_url} ({error})."
                raise Problem(f"{where} Start it with `ablage up`, or set ABLAGE_URL.") from None
            except UnicodeEncodeError:
                raise Problem("An argument is not UTF-8. Set the terminal's encoding to UTF-8.", 2) from None
            if response.status_code not in (429, 503) or attempt == RETRIES:
                break
            time.sleep(1)
        if response.is_success:
            return response
        try:
            message = response.json()["error"]["message"]
        except (ValueError, KeyError, TypeError):
            message = _stranger(response)
        raise Refused(message, response.status_code)


def route(collection: str, name: str) -> str:
    """The path of one document or token. An empty name, or one of dots, would lead to another route."""
    if not name:
        raise Problem("The id or name is empty.", 2)
    return f"/v1/{collection}/{quote(name, safe='', errors='replace').replace('.', '%2E')}"


def connect() -> Client:
    """The token in the data folder goes only to the archive that runs from that folder."""
    folder = DataFolder()
    local_url = _read(folder.url)
    url = os.environ.get("ABLAGE_URL", "").rstrip("/") or local_url or DEFAULT_URL
    token = os.environ.get("ABLAGE_TOKEN", "").strip() or (_read(folder.token) if url == local_url else "")
    if not token and (local_url or os.environ.get("ABLAGE_URL")):
        raise Problem(f"There is no token for the archive at {url}. Set ABLAGE_TOKEN.")
    if not token:
        raise Problem("Found no running archive. Start one with `ablage up`, or set ABLAGE_URL and ABLAGE_TOKEN.")
    return Client(url, token)


def _json_of(response: httpx.Response) -> Json:
    try:
        answer: Json = response.json()
    except ValueError:
        raise Problem(_stranger(response)) from None
    return answer


def _stranger(response: httpx.Response) -> str:
    """Another server's answer, such as the sign-in page of a proxy."""
    where = response.url.copy_with(userinfo=b"", query=None)
    return f"{where} answered {response.status_code}, and not as Ablage does. Is ABLAGE_URL the archive's address?"


def _read(path: Path) -> str:
    return path.read_text().strip() if os.access(path, os.R_OK) else ""

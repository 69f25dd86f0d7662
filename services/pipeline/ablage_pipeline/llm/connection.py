"""HTTP to the LLM server, bounded in time and size."""

import asyncio
import contextlib
import email.utils
import json
import re
import ssl
import threading
import time
from dataclasses import dataclass
from typing import Any

import httpx

from ablage_common.errors import CannotStart
from ablage_common.limits import MIB
from ablage_pipeline.work import TryAgain, Withdrawn

# An answer takes a few kB, and the list of a hosted service's models up to one MiB.
MAX_REPLY_BYTES = 4 * MIB
CONNECT_SECONDS = 10
MAX_RETRY_AFTER_SECONDS = 3600
WATCH_SECONDS = 0.05


@dataclass(frozen=True)
class Reply:
    status: int
    # The decoded JSON, or else the text.
    body: Any
    retry_after_seconds: float


class Connection:
    def __init__(self, url: str, key: str) -> None:
        try:
            self._url = httpx.URL(url.strip())
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise CannotStart("ABLAGE_LLM_URL must be an address such as http://localhost:11434/v1.")
        if not re.fullmatch(r"[ -~]*", key):
            raise CannotStart("ABLAGE_LLM_API_KEY holds a character that no key has. Copy it again.")
        # Without the parts of the URL that could hold a secret.
        self.address = self._url.netloc.decode()
        self.ends_in_v1 = self._url.path.rstrip("/").endswith("/v1")
        self._headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._tls = httpx.create_ssl_context()
        # What is meant for this machine must not leave it through HTTP_PROXY.
        self._may_use_proxy = not re.fullmatch(r"localhost|127\.[\d.]+|::1", self._url.host)

    def exchange(self, path: str, body: object, seconds: float, withdrawn: threading.Event) -> Reply:
        """POST the body, or GET if it is None. Raises TryAgain when no whole reply arrives in time."""
        # httpx's own timeouts are for each read, and only an asynchronous request can be broken off.
        # asyncio.run would wait for a name lookup that hangs.
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            try:
                return loop.run_until_complete(self._watch(path, body, seconds, withdrawn))
            except (httpx.HTTPError, ssl.SSLError) as error:
                raise TryAgain(self._explain(error)) from None
            finally:
                loop.run_until_complete(loop.shutdown_asyncgens())

    async def _watch(self, path: str, body: object, seconds: float, withdrawn: threading.Event) -> Reply:
        deadline = time.monotonic() + seconds
        request = asyncio.create_task(self._send(path, body))
        while not withdrawn.is_set() and time.monotonic() < deadline:
            if (await asyncio.wait([request], timeout=WATCH_SECONDS))[0]:
                return request.result()
        # A cancellation that meets the end of connecting can get lost.
        while request.cancel():
            await asyncio.wait([request], timeout=WATCH_SECONDS)
        await asyncio.gather(request, return_exceptions=True)
        if withdrawn.is_set():
            raise Withdrawn
        raise TryAgain(
            f"The LLM server at {self.address} timed out: no answer within {seconds:g} seconds. "
            "If it is only slow, raise ABLAGE_LLM_TIMEOUT_SECONDS."
        )

    async def _send(self, path: str, body: object) -> Reply:
        url = self._url.copy_with(path=self._url.path.rstrip("/") + path)
        content = bytearray()
        async with (
            self._client() as client,
            client.stream("GET" if body is None else "POST", url, json=body, headers=self._headers) as response,
        ):
            async for chunk in response.aiter_raw():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise TryAgain(f"The LLM server at {self.address} sent more than {MAX_REPLY_BYTES // MIB} MiB.")
        try:
            decoded = json.loads(content)
        except (ValueError, RecursionError):
            decoded = content.decode(errors="replace")
        return Reply(response.status_code, decoded, _retry_after(response.headers.get("Retry-After", "")))

    def _client(self) -> httpx.AsyncClient:
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        try:
            return httpx.AsyncClient(verify=self._tls, trust_env=self._may_use_proxy, timeout=timeout)
        except (ImportError, ValueError, httpx.InvalidURL):
            raise TryAgain(
                "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a proxy that is not an HTTP one. Unset it for Ablage."
            ) from None

    def _explain(self, error: Exception) -> str:
        # An error's own message can quote what the server sent.
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return f"The certificate of the LLM server at {self.address} is not trusted. See SSL_CERT_FILE."
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return f"The LLM server at {self.address} cannot be reached. Start it, or check ABLAGE_LLM_URL."
        return f"The connection to the LLM server at {self.address} broke ({type(error).__name__}). See its log."


def _retry_after(header: str) -> float:
    """It is a number of seconds or a date."""
    seconds = 0.0
    if re.fullmatch(r"\d+(\.\d+)?", header):
        seconds = float(header)
    elif date := email.utils.parsedate_tz(header):
        with contextlib.suppress(ValueError, OverflowError):
            seconds = email.utils.mktime_tz(date) - time.time()
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)

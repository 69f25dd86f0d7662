"""An OpenAI-compatible server on loopback that replies as a test tells it to."""

import contextlib
import json
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted"
LETTER = """\
Stadtwerke Lindau GmbH
Auenstraße 12
88131 Lindau

Frau Erika Möller, geb. 04.07.1958
Datum: 12.03.2024

Jahresabrechnung Strom

Sehr geehrte Frau Möller,

wir buchen die Nachzahlung von 84,20 EUR am 02.04.2024 von Ihrem Konto ab.
"""
ANSWER = {
    "title": "Stromabrechnung mit Nachzahlung",
    "summary": "Die Stadtwerke buchen 84,20 EUR ab.",
    "tags": ["Strom", "Rechnung"],
    "doc_date": "2024-03-12",
    "language": "de",
    "correspondent": "Stadtwerke Lindau GmbH",
}


@dataclass(frozen=True)
class Reply:
    status: int = 200
    # A dict is sent as JSON. Anything else gives the body's chunks.
    body: dict | Iterable[bytes] = ()
    headers: dict = field(default_factory=dict)


def says(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Reply(body={"model": "served", "choices": [choice]})


def answers(**changes):
    return says(json.dumps(ANSWER | changes))


def fails(status, message="It went wrong.", headers=None, **error):
    return Reply(status, {"error": {"message": message, **error}}, headers or {})


@dataclass(frozen=True)
class Request:
    body: dict
    headers: dict
    at: float


class LlmServer:
    """Each chat request takes the next of its replies, and the last one stays.

    A reply may be a function of the request's body. None closes the connection without a word.
    """

    def __init__(self):
        self.requests = []
        self.models = Reply(body={"data": [{"id": MODEL}]})
        self.port = 0
        self._replies = [answers()]
        self._lock = threading.Lock()
        self._server = None
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def script(self, *replies):
        with self._lock:
            self._replies, self.requests = list(replies), []

    def start(self):
        """After a stop, it comes back at the same address."""
        if not self._server:
            self.stopped = threading.Event()
            self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
            self._server.llm, self.port = self, self._server.server_port
            threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if self._server:
            self.stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def hangs(self, _body):
        """A reply that does not come."""
        self.stopped.wait()

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        return reply(request.body) if callable(reply) else reply


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(self.server.llm.models if self.path == "/v1/models" else Reply(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            self.send(Reply(404, [b"404 page not found"]))
        elif reply := self.server.llm.reply_to(Request(body, dict(self.headers), time.monotonic())):
            self.send(reply)

    def send(self, reply):
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [json.dumps(reply.body).encode()] if isinstance(reply.body, dict) else reply.body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass

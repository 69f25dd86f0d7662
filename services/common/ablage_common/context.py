"""Whom the running code works for. Logs show it, events record it, and outgoing calls pass it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Context:
    actor: str = "system:client"
    # None unless the work is done for a user. An empty one is a user's wrong token, not the archive itself.
    user_token: str | None = field(default=None, repr=False)
    scope: str = ""
    request_id: str = ""
    document_id: str = ""


_current: ContextVar[Context] = ContextVar("context", default=Context())  # noqa: B039 (it is frozen)


def current() -> Context:
    return _current.get()


@contextmanager
def within(context: Context) -> Iterator[None]:
    previous = current()
    _current.set(context)
    try:
        yield
    finally:
        # Not `reset`: an abandoned stream is closed from whichever thread collects it.
        _current.set(previous)

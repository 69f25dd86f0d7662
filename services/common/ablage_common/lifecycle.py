"""How every service starts, repeats its chores and stops."""

import logging
import signal
import threading
from collections.abc import Callable

from ablage_common import context, logs
from ablage_common.settings import ServiceSettings

log = logging.getLogger(__name__)


def start(service: str, settings: ServiceSettings) -> threading.Event:
    """Set the process up. The event that is returned is set by SIGTERM or SIGINT."""
    logs.configure(service, settings)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def repeat(name: str, chore: Callable[[], object], seconds: float, stopping: threading.Event) -> threading.Thread:
    """Run a chore now and after every pause, as the actor `system:NAME`. A failure waits for the next turn."""

    def run() -> None:
        with context.within(context.Context(actor=f"system:{name}")):
            while not stopping.is_set():
                try:
                    chore()
                except Exception as error:
                    log.warning("%s failed and will run again: %s", name, error)
                stopping.wait(seconds)

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread

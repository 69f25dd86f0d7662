"""How every service starts, repeats its chores and stops."""

import logging
import signal
import threading
import time
from collections.abc import Callable

from ablage_common import context, logs, metrics
from ablage_common.errors import explain
from ablage_common.settings import ServiceSettings

log = logging.getLogger(__name__)

QUIET_FAILURES = 6
SIGNAL_SECONDS = 0.1


def start(service: str, settings: ServiceSettings) -> threading.Event:
    """Set the process up. The event that is returned is set by SIGTERM or SIGINT."""
    logs.configure(service, settings)
    if settings.metrics_listen:
        metrics.serve(settings.metrics_listen)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def await_stop(stopping: threading.Event) -> None:
    """Any thread may get the signal, but its handler runs only once the main thread wakes."""
    # Not `stopping.wait`, which takes the lock that the handler needs.
    while not stopping.is_set():
        time.sleep(SIGNAL_SECONDS)


def repeat(name: str, chore: Callable[[], object], seconds: float, stopping: threading.Event) -> threading.Thread:
    """Run a chore now and after every pause, as the actor `system:NAME`. One that fails is tried again sooner."""

    def run() -> None:
        failures = 0
        with context.within(context.Context(actor=f"system:{name}")):
            while not stopping.is_set():
                try:
                    chore()
                    failures = 0
                except Exception as error:
                    failures += 1
                    # The first few are usually a service that is still starting.
                    if failures % 60 == QUIET_FAILURES:
                        log.warning("The %s chore keeps failing: %s", name, explain(error))
                stopping.wait(min(seconds, 0.1 * 2 ** min(failures, 10)) if failures else seconds)

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread

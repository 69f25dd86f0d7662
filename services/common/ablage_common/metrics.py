"""Prometheus metrics. A module declares those that it feeds. They do nothing, and prometheus_client stays unloaded,
unless ABLAGE_METRICS_LISTEN is set."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

from ablage_common.errors import CannotStart, explain

log = logging.getLogger(__name__)

CALL_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_declared: list["_Metric"] = []
_readers: list[Callable[[], object]] = []


class _Metric:
    """A label's values must come from the code, never from a request: each makes a series that stays for good.

    Series start at zero where all their labels' values are listed. Prometheus sees no increase in a series that
    appears with its first count, so an alert would miss the first failure.
    """

    def __init__(self, name: str, meaning: str, **labels: Sequence[str]) -> None:
        self._name, self._meaning, self._labels = name, meaning, labels
        self._live: Any = None
        _declared.append(self)

    def _switch_on(self, **options: object) -> None:
        import prometheus_client

        kind = getattr(prometheus_client, type(self).__name__)
        self._live = kind(self._name, self._meaning, list(self._labels), namespace="ablage", **options)
        for values in itertools.product(*self._labels.values()):
            self._live.labels(*values)


class Counter(_Metric):
    def add(self, *labels: str) -> None:
        if self._live:
            self._live.labels(*labels).inc()


class Gauge(_Metric):
    """Set by a reader, at each scrape."""

    def set(self, value: float, *labels: str) -> None:
        self._live.labels(*labels).set(value)


class Histogram(_Metric):
    def __init__(self, name: str, meaning: str, buckets: Sequence[float], **labels: Sequence[str]) -> None:
        super().__init__(name, meaning, **labels)
        self._buckets = buckets

    def observe(self, value: float, *labels: str) -> None:
        if self._live:
            self._live.labels(*labels).observe(value)

    @contextmanager
    def timing(self, *labels: str) -> Iterator[None]:
        """Counts only what ends without an exception."""
        started = monotonic()
        yield
        self.observe(monotonic() - started, *labels)

    def _switch_on(self, **options: object) -> None:
        super()._switch_on(buckets=self._buckets)


def before_each_scrape(reader: Callable[[], object]) -> None:
    _readers.append(reader)


def serve(listen: str) -> None:
    """Switch on all that has been declared, and answer scrapes on a port of their own."""
    import prometheus_client

    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    for metric in _declared:
        metric._switch_on()
    host, _, port = listen.rpartition(":")
    try:
        prometheus_client.start_http_server(int(port), host.strip("[]"), _Scrapes(prometheus_client.REGISTRY))
    except (OSError, OverflowError, ValueError) as error:
        raise CannotStart(f"ABLAGE_METRICS_LISTEN must be a free HOST:PORT, not {listen}: {error}") from None


class _Scrapes:
    def __init__(self, registry: Any) -> None:
        self._registry = registry
        self._one_at_a_time = threading.Lock()

    def collect(self) -> Iterable[Any]:
        with self._one_at_a_time:
            # A gauge that cannot be read is left out, since its last value would pass for the present one.
            for metric in _declared:
                if isinstance(metric, Gauge):
                    metric._live.clear()
            for reader in _readers:
                try:
                    reader()
                except Exception as error:
                    log.warning("Some metrics cannot be read: %s", explain(error))
            return list(self._registry.collect())

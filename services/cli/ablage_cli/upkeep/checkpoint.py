"""One line that pins the whole history up to a moment. docs/operations.md defines it. Pure."""

import hashlib
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

DIGITS = 40
_MOMENT = "%Y%m%dt%H%M%S.%fz"
_FORM = re.compile(r"(ablage1-(\d{8}t\d{6}\.\d{6})z-(\d{1,12})-([0-9a-f]{40}))-([0-9a-f]{4})")


@dataclass(frozen=True)
class Checkpoint:
    until: datetime
    events: int
    digest: str

    def __str__(self) -> str:
        body = f"ablage1-{self.until.strftime(_MOMENT)}-{self.events}-{self.digest}"
        return f"{body}-{_check_digits(body)}"

    @staticmethod
    def find(text: str) -> "Checkpoint | None":
        """The last one in this text. Its check digits keep a typing error from passing for a changed history."""
        found = _FORM.findall("".join(text.lower().split()))
        if not found or _check_digits(found[-1][0]) != found[-1][4]:
            return None
        _, moment, events, digest, _ = found[-1]
        return Checkpoint(datetime.strptime(f"{moment}Z", "%Y%m%dt%H%M%S.%f%z"), int(events), digest)

    def flaw(self, found: "Checkpoint") -> str:
        """How the history up to the same moment differs, or ""."""
        until = f"up to {self.until:%Y-%m-%d %H:%M:%S} UTC"
        if found.events < self.events:
            return f"The history was shortened: of {self.events} events {until}, {found.events} are left."
        if found.events > self.events:
            return f"The history was added to: there were {self.events} events {until}, and now are {found.events}."
        return "" if found == self else f"The history was rewritten: the events {until} are not the same ones."


class Tally:
    """Sums up the events up to a moment. Documents must come in the order of their ids."""

    def __init__(self, cutoff: datetime) -> None:
        self._cutoff = cutoff
        self._newest = datetime.fromtimestamp(0, UTC)
        self._events = 0
        self._digest = hashlib.sha256()

    def add(self, links: Iterable[tuple[datetime, bytes]]) -> None:
        for created_at, event_hash in links:
            if created_at <= self._cutoff:
                self._newest = max(self._newest, created_at)
                self._events += 1
                self._digest.update(event_hash)

    def checkpoint(self) -> Checkpoint:
        """It names the newest event's time, not the cutoff, so that the same history gives the same line."""
        return Checkpoint(self._newest.astimezone(UTC), self._events, self._digest.hexdigest()[:DIGITS])


def _check_digits(body: str) -> str:
    return f"{zlib.crc32(body.encode()) & 0xFFFF:04x}"

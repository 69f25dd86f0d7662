"""One import from start to end, and its summary."""

import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from datetime import tzinfo

from ablage_cli.client import PARALLEL_REQUESTS, Client, Json
from ablage_cli.paperless import values
from ablage_cli.paperless.catalogue import DOCUMENT, Catalogue
from ablage_cli.paperless.export import HOW, Export
from ablage_cli.paperless.plan import plan
from ablage_cli.paperless.sending import Outcome, send
from ablage_cli.problems import Problem

REPORT_SECONDS = 5
# Each holds a document's text.
MAX_IN_FLIGHT = 4 * PARALLEL_REQUESTS


class Import:
    def __init__(self, export: Export, client: Client | None, zone: tzinfo | None) -> None:
        """Without a client it is a dry run. Without a zone, this machine's is used."""
        self._export, self._client = export, client
        self.outcomes: list[Outcome] = []
        self._error = ""
        try:
            self._catalogue = Catalogue(export.records())
            dates = [document.get("created") or "" for document in self._catalogue.documents.values()]
            if zone is None and values.seem_from_further_east(dates):
                raise Problem(
                    "This export holds dates as times, and in this machine's time zone they would fall a day early. "
                    "Give the PAPERLESS_TIME_ZONE that it was made with, such as --timezone Europe/Berlin."
                )
            self.entries = plan(self._catalogue, zone)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise Problem(f"The manifest is not as paperless-ngx 2 or 3 writes it ({error!r}). {HOW}") from None
        if not self.entries:
            raise Problem(f"The export holds no documents. {HOW}")

    def run(self) -> Generator[Outcome, None, None]:
        self._report("Importing from paperless-ngx", finished=False)
        reported, ending = time.monotonic(), "The import from paperless-ngx was stopped and can be run again"
        try:
            for outcome in self._sent():
                self.outcomes.append(outcome)
                if outcome.error:
                    self._error = f"Document {outcome.number}: {outcome.error}"
                if time.monotonic() - reported > REPORT_SECONDS:
                    self._report("Importing from paperless-ngx", finished=False)
                    reported = time.monotonic()
                yield outcome
            ending = "The import from paperless-ngx has finished"
        except Problem as problem:
            self._error = str(problem)
            raise
        finally:
            with suppress(Problem):
                self._report(ending, finished=True)

    def summary(self) -> Json:
        outcomes = sorted(self.outcomes, key=lambda outcome: outcome.number)
        arrived = [outcome for outcome in outcomes if outcome.result != "failed"]
        results = Counter(outcome.result for outcome in outcomes)
        without_place = self._catalogue.without_place()
        archived = (self.entries[outcome.number].document["archived"] for outcome in arrived if outcome.original_kept)
        without_place += Counter({"PDF/A copies beside their originals": sum(map(bool, archived))})
        return {
            "dry_run": self._client is None,
            "exported": len(self._catalogue.documents),
            **{result: results[result] for result in ("ready", "new", "present", "failed")},
            "merged": sum(len(entry.twins) for entry in self.entries.values()),
            "trashed": sum(outcome.trashed for outcome in arrived),
            "without_text": sum(not outcome.has_text for outcome in arrived),
            "originals_left": sum(not outcome.original_kept for outcome in outcomes),
            "no_place": dict(sorted(without_place.items())),
            "documents": [asdict(outcome) for outcome in outcomes],
        }

    def _sent(self) -> Iterator[Outcome]:
        """The manifests are read a second time, for the texts."""
        waiting = dict(self.entries)
        flying: deque[Future[Outcome]] = deque()
        pool = ThreadPoolExecutor(PARALLEL_REQUESTS)
        try:
            for record in self._export.records():
                entry = waiting.get(record["pk"]) if record["model"] == DOCUMENT else None
                if entry and record["fields"].get("modified") == entry.document.get("modified"):
                    del waiting[record["pk"]]
                    text = str(record["fields"].get("content") or "")
                    flying.append(pool.submit(send, entry, text, self._export, self._client))
                while flying and (flying[0].done() or len(flying) >= MAX_IN_FLIGHT):
                    yield flying.popleft().result()
            yield from (future.result() for future in flying)
        finally:
            pool.shutdown(cancel_futures=True)
        if waiting:
            raise Problem("The export changed while it was read. Run the import again once the exporter has finished.")

    def _report(self, state: str, *, finished: bool) -> None:
        if self._client:
            failed = sum(outcome.result == "failed" for outcome in self.outcomes)
            detail = f"{state}: {len(self.outcomes) - failed} of {len(self.entries)} documents are in, {failed} failed."
            report = {"detail": detail, "error": self._error, "finished": finished}
            self._client.json("POST", "/v1/status/import", json=report)
            self._error = ""

"""Keeps uploading to an `ablage up` while its processes are killed and frozen."""

import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests import paper

LEASE_SECONDS = 3
SETTINGS = {"lease_seconds": LEASE_SECONDS, "backoff_seconds": 0.05}
TARGETS = ("work", "ingest", "events", "gateway", "postgres")
FAULTS = [(kind, [target]) for kind in ("kill", "freeze") for target in TARGETS] + [
    ("kill", TARGETS),
    ("freeze", TARGETS),
]
UPLOADERS = 3


class Storm:
    def __init__(self, api, seed, faults, documents):
        self.api, self.random = api, random.Random(seed)
        self.faults, self.documents = faults, documents
        self.struck = Counter()
        self.acknowledged = {}
        self.sent_again = 0

    def run(self):
        files = [self._file(number) for number in range(self.documents)]
        rounds = (self.random.sample(FAULTS, len(FAULTS)) for _ in itertools.count())
        plan = list(itertools.islice(itertools.chain.from_iterable(rounds), self.faults))
        with ThreadPoolExecutor(UPLOADERS) as pool:
            for number, (kind, targets) in enumerate(plan):
                # Each fault strikes while its own share of the files is on the way.
                share = [pool.submit(self._upload, *file) for file in files[number :: self.faults]]
                share[0].result()
                time.sleep(self.random.uniform(0, 0.15))
                self._strike(kind, targets)
                for upload in share:
                    upload.result()

    def _file(self, number):
        text = f"Rechnung Nummer {number} vom Sturm {self.random.randrange(10**9)}"
        if number % 20 == 0:
            return number, paper.scan_pdf(text)
        return number, paper.text_pdf(text) if number % 2 else f"{text}\n".encode() * self.random.randrange(1, 3000)

    def _upload(self, number, content):
        """As a careful client does: again until it is acknowledged."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = self.api.send_file(content)
                if answer.is_success:
                    self.acknowledged[answer.json()["id"]] = (number, content)
                    return
                assert answer.status_code in (429, 503), answer.text
            self.sent_again += 1
            time.sleep(0.1)
        raise AssertionError("the archive did not come back")

    def _strike(self, kind, targets):
        victims = [process for target in targets for process in self._processes(target)]
        _signal(victims, signal.SIGKILL if kind == "kill" else signal.SIGSTOP)
        if kind == "freeze":
            # About every third freeze outlasts a lease.
            time.sleep(self.random.choice([0.2, 0.5, 1.2 * LEASE_SECONDS]))
            _signal(victims, signal.SIGCONT)
        self.struck[kind, "all" if len(targets) > 1 else targets[0]] += 1

    def _processes(self, target):
        """The service with its own children, once the supervisor has started it."""
        while True:
            for child in psutil.Process(self.api.process.pid).children():
                with suppress(psutil.Error):
                    if child.cmdline() and target in (child.name(), child.cmdline()[-1]):
                        return [child, *child.children(recursive=True)]
            time.sleep(0.05)


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)

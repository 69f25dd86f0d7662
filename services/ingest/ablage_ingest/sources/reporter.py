"""Tells `ablage status` how a source is doing. It has a thread of its own, since a source can hang."""

import logging
import threading
import time

import grpc

from ablage.v1.status_service_pb2 import Check, ReportCheckRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub

log = logging.getLogger(__name__)

SEND_SECONDS = 0.5
REPEAT_SECONDS = 30
HUNG_SECONDS = 900
HUNG = "It has not answered for a quarter of an hour. Check the connection to it."


class Reporter:
    def __init__(self, name: str, events: grpc.Channel, poll_seconds: float) -> None:
        self._name = name
        self._status = StatusServiceStub(events)
        self._patience = HUNG_SECONDS + poll_seconds
        self._lock = threading.Lock()
        self._state = self._sent = (True, "It is being read for the first time.")
        self._error = ""
        self.delivered = threading.Event()
        self._heard_at, self._repeat_at = time.monotonic(), 0.0

    def well(self, detail: str) -> None:
        self._state = (True, detail)
        self.alive()

    def fault(self, detail: str) -> None:
        """Something keeps documents from coming in."""
        if self._state != (False, detail):
            self._state = (False, detail)
            self.mishap(detail)
        self.alive()

    def mishap(self, error: str) -> None:
        """One file or message went wrong, and the source goes on."""
        log.warning("The %s: %s", self._name, error)
        with self._lock:
            self._error = error

    def alive(self) -> None:
        self._heard_at = time.monotonic()

    def send(self) -> None:
        now, error = time.monotonic(), self._error
        ok, detail = state = (False, HUNG) if now - self._heard_at > self._patience else self._state
        if error or state != self._sent or now >= self._repeat_at:
            check = Check(name=self._name, ok=ok, detail=detail, last_error=error)
            self._status.ReportCheck(ReportCheckRequest(check=check), wait_for_ready=True)
            self.delivered.set()
            self._sent, self._repeat_at = state, now + REPEAT_SECONDS
            with self._lock:
                self._error = "" if self._error is error else self._error

    def switch_off(self) -> None:
        """What it reported while it was set would otherwise stand as a part that has fallen silent."""
        self._status.ReportCheck(
            ReportCheckRequest(check=Check(name=self._name), switched_off=True), wait_for_ready=True
        )

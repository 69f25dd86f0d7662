"""One document's exchange with the LLM server, and what is learnt from it for the next."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from ablage.v1.queue_service_pb2 import Job
from ablage.v1.status_service_pb2 import Check
from ablage_pipeline.llm import prompt
from ablage_pipeline.llm.breaker import Breaker
from ablage_pipeline.llm.connection import Connection
from ablage_pipeline.llm.dialect import Dialect
from ablage_pipeline.llm.replies import TOO_LONG, Completion, complaint_in, completion_in, fault_in, lists, no_model
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.work import GiveUp, StageFailed, TryAgain, Withdrawn

CHECK_SECONDS = 5
# For this long, the fate of a real request says more about the server than its list of models does.
FRESH_SECONDS = 60
LEAST_CONTEXT_TOKENS = 1500
# Shorter keys are stand-ins such as "ollama", and ordinary words.
LEAST_KEY_CHARACTERS = 8

# Makes the user's message for a budget of tokens.
Request = Callable[[int], str]


class Refused(GiveUp):
    """The server works, but not for this document."""


class Client:
    def __init__(self, url: str, settings: PipelineSettings) -> None:
        self._settings = settings
        self._key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        self._connection = Connection(url, self._key)
        self._breaker = Breaker()
        self._dialect = Dialect()
        # Whether the server has ever answered a request in this dialect.
        self._proven = False
        # How often it has answered a plainer request after a bare HTTP 500, and whether that was its last reply.
        self._hints = 0
        self._crashed = False
        # What the last real request met, whether that can pass by itself, and when.
        self.fault = ""
        self._passing = True
        self._heard_at = -float("inf")
        # Whether the model was missing from the server's last list.
        self._unlisted = False

    def admit(self, job: Job, withdrawn: threading.Event) -> None:
        """Wait out a short rest. Raise the server's last failure if it is to be left alone for longer."""
        reprocessing = job.attempt == 1 and job.document.status == "filed"
        while seconds := self._breaker.admit(job.document.id, reprocessing=reprocessing):
            if withdrawn.wait(seconds):
                raise Withdrawn

    def ask(self, job: Job, request: Request, withdrawn: threading.Event) -> Completion:
        started = time.monotonic()
        try:
            completion = self._negotiate(request, job.attempt, withdrawn)
        except StageFailed as failure:
            if not isinstance(failure, Refused) or not self._proven:
                self._breaker.fail(job.document.id, failure, time.monotonic() - started)
                self.fault, self._passing, self._heard_at = str(failure), failure.retryable, time.monotonic()
            raise
        self._breaker.close()
        self.fault, self._heard_at = "", time.monotonic()
        if completion.cut_off:
            self._dialect = replace(self._dialect, reasons=self._dialect.reasons or completion.reasoned)
            raise TryAgain(
                "The LLM's answer was cut off at its length limit. If that keeps happening, use a model that "
                "reasons less, or raise the server's context and ABLAGE_LLM_CONTEXT_TOKENS."
            )
        return replace(
            completion, content=self._without_key(completion.content), model=self._without_key(completion.model)
        )

    def check(self) -> Check:
        """Costs no tokens and sends no document."""
        fault = self.fault if time.monotonic() - self._heard_at < FRESH_SECONDS else self._probe()
        model = self._settings.llm_model
        return Check(
            name="llm",
            ok=not fault,
            detail=fault or f"{model or 'The model'} at {self._connection.address}",
            facts={"model": model, "prompt_version": prompt.VERSION},
        )

    def _negotiate(self, request: Request, attempt: int, withdrawn: threading.Event) -> Completion:
        """Ask again at once, with less, for as long as the server refuses an option or the length."""
        settings, address = self._settings, self._connection.address
        deadline = time.monotonic() + settings.llm_timeout_seconds
        context = settings.llm_context_tokens
        # Some servers meet a schema with a bare HTTP 500, which only a plainer retry tells from a real fault.
        guessing = self._crashed and not self._proven and attempt > 1
        dialect = (self._dialect.plainer(attempt - 1) if guessing else None) or self._dialect
        while True:
            body = dialect.body(settings.llm_model, request(context - dialect.answer_tokens(context)), context, attempt)
            seconds = max(round(deadline - time.monotonic(), 1), min(settings.llm_timeout_seconds, 0.1))
            reply = self._connection.exchange("/chat/completions", body, seconds, withdrawn)
            if completion := completion_in(reply):
                self._hints += guessing
                # Once could be chance.
                if not guessing or self._hints > 1:
                    self._dialect, self._proven = dialect, True
                return completion
            complaint, fault = complaint_in(reply), fault_in(reply, address, settings.llm_model)
            if fault and reply.status not in (500, 501):
                raise fault
            if TOO_LONG.search(complaint) or reply.status == 413:
                if context <= LEAST_CONTEXT_TOKENS:
                    raise Refused(f"The context of the LLM server at {address} is too small. Give it 4,096 tokens.")
                context = max(context // 2, LEAST_CONTEXT_TOKENS)
            elif plainer := dialect.without(complaint) or (None if fault or self._proven else dialect.plainer()):
                dialect = plainer
            else:
                self._crashed = bool(fault)
                raise fault or Refused(
                    f"The LLM server at {address} refused the request (HTTP {reply.status}). See its log."
                )

    def _probe(self) -> str:
        address, model = self._connection.address, self._settings.llm_model
        try:
            reply = self._connection.exchange("/models", None, CHECK_SECONDS, threading.Event())
        except TryAgain as failure:
            return str(failure)
        listed = lists(reply, model)
        # A key may be allowed to chat but not to list, and a model may answer under a name that is not listed.
        works = self._proven and not self.fault
        if listed is not None:
            # A model that has been installed since explains the last fault away.
            self._passing |= listed and self._unlisted
            self._unlisted = not listed
        if listed is False and not works:
            return no_model(address, model, "by its list")
        if reply.status in (429, 502, 503, 504) or (reply.status in (401, 403) and not works):
            return str(fault_in(reply, address, model))
        if listed is None and not works and not self._connection.ends_in_v1:
            return f"The LLM server at {address} lists no models. Check ABLAGE_LLM_URL, which should end in /v1."
        return "" if listed and self._passing else self.fault

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= LEAST_KEY_CHARACTERS else text

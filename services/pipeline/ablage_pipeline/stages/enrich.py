"""The enrich stage: have an LLM describe the document, if one is set."""

import contextlib
from functools import partial
from typing import TYPE_CHECKING

import grpc

from ablage.v1.event_pb2 import DocumentEnriched, EnrichmentSkipped
from ablage.v1.status_service_pb2 import Check
from ablage_pipeline.llm import answer, prompt
from ablage_pipeline.rules.language import language_of
from ablage_pipeline.rules.words import shorten, visible
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import Outcome, Work

if TYPE_CHECKING:
    from ablage_pipeline.llm.client import Client

NO_LLM = "No LLM is set. Set ABLAGE_LLM_URL and ABLAGE_LLM_MODEL to use one."
NO_TEXT = "The document has no text for an LLM to describe."


class Enrich(Stage):
    def __init__(self, settings: PipelineSettings) -> None:
        super().__init__(settings)
        self._client: Client | None = None
        self._reported_fault = ""
        if settings.llm_url:
            # httpx and asyncio cost memory that an archive without an LLM is spared.
            from ablage_pipeline.llm import client

            self._client = client.Client(settings.llm_url, settings)

    def __call__(self, work: Work) -> Outcome:
        if not self._client:
            return Outcome(EnrichmentSkipped(reason=NO_LLM))
        try:
            return Outcome(self._describe(work, self._client))
        finally:
            self._report_change(work, self._client)

    def check(self) -> Check:
        if self._client:
            return self._client.check()
        return Check(name="llm", ok=True, detail="None is set, so no document leaves this machine.")

    def _describe(self, work: Work, client: "Client") -> DocumentEnriched | EnrichmentSkipped:
        # Before anything is fetched, so that a backlog costs next to nothing during an outage.
        client.admit(work.job, work.withdrawn)
        text = work.archive.text(work.job.document.id)
        if not text or text.isspace():
            return EnrichmentSkipped(reason=NO_TEXT)
        language, tags = language_of(text), work.archive.tags()
        completion = client.ask(work.job, partial(prompt.request_for, text, tags, language), work.withdrawn)
        enriched = answer.checked(
            answer.parse(completion.content),
            prompt.excerpt(text, self.settings.llm_context_tokens),
            language=language,
            received=work.job.document.created_at.ToDatetime().date(),
            tags=tags,
            correspondents=work.archive.correspondents(),
        )
        enriched.model = self.settings.llm_model or shorten(visible(completion.model[:200]), 100)
        enriched.prompt_version = prompt.VERSION
        return enriched

    def _report_change(self, work: Work, client: "Client") -> None:
        """So that `ablage doctor` need not wait for the next check."""
        if client.fault != self._reported_fault:
            self._reported_fault = client.fault
            with contextlib.suppress(grpc.RpcError):
                work.archive.report(client.check())

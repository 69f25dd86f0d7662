"""The enrich stage by itself, with an archive of one text around it."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from ablage.v1.document_pb2 import Document
from ablage.v1.queue_service_pb2 import Job
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages.enrich import Enrich
from ablage_pipeline.work import Work
from tests.llm_server import LETTER, MODEL


@dataclass
class OneText:
    content: str = LETTER
    reports: list = field(default_factory=list)

    def text(self, _id):
        return self.content

    def tags(self):
        return ["Rechnungen", "Wohnung"]

    def correspondents(self):
        return []

    def report(self, check):
        self.reports.append(check)


def stage_for(url, **settings):
    return Enrich(PipelineSettings(**{"service_token": "x" * 16, "llm_url": url, "llm_model": MODEL} | settings))


def run(stage, archive=None, *, id="a", attempt=1, status="processing", withdrawn=None):
    job = Job(stage="enrich", attempt=attempt, document=Document(id=id, status=status))
    job.document.created_at.FromJsonString("2026-06-01T12:00:00Z")
    return stage(Work(job, archive or OneText(), Path(), withdrawn or threading.Event())).payload

"""Runs the stages that read files, with their real children and tools, on bytes and without the other services."""

import tempfile
import threading
from pathlib import Path

from ablage.v1.document_pb2 import Document
from ablage.v1.queue_service_pb2 import Job
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages.extract import Extract
from ablage_pipeline.stages.index import Index
from ablage_pipeline.stages.ocr import Ocr
from ablage_pipeline.work import Work

PDF = "application/pdf"


class Desk:
    """One document. It stands in for the archive, and holds what the stages have made of the document so far."""

    def __init__(self, content, mime_type=PDF, **settings):
        self.content = content
        self.settings = PipelineSettings(**{"cores": 2, "service_token": "a secret of the worker"} | settings)
        self.document = Document(id="1", filename="file", mime_type=mime_type)
        self.document.created_at.GetCurrentTime()
        self.withdrawn = threading.Event()
        self.extracted = self.recognised = self.preview = None
        self.words = ""

    def read(self):
        self.extract()
        if self.extracted.needs_ocr:
            self.ocr([page.page for page in self.extracted.pages if page.method == "pending"])
        return self

    def extract(self):
        self.extracted = self._keep(self.run(Extract))
        return self

    def ocr(self, pages=(), attempt=1):
        self.recognised = self._keep(self.run(Ocr, ocr_pages=pages, attempt=attempt))
        return self

    def index(self):
        return self.run(Index).payload

    @property
    def pages(self):
        return self.words.split("\f")

    @property
    def methods(self):
        readings = [*self.extracted.pages, *(self.recognised.pages if self.recognised else [])]
        return list({reading.page: reading.method for reading in readings}.values())

    def run(self, stage, **job):
        with tempfile.TemporaryDirectory() as folder:
            self.folder = Path(folder)
            return stage(self.settings)(Work(Job(document=self.document, **job), self, self.folder, self.withdrawn))

    def _keep(self, outcome):
        self.words = outcome.text
        self.document.page_count = outcome.payload.page_count
        return outcome.payload

    def download(self, path, target):
        target.write_bytes(self.content)

    def text(self, document_id):
        return self.words

    def correspondents(self):
        return []

    def put_preview(self, document_id, image):
        self.preview = image

"""The index stage: make the preview. The store completes the search entry when it records the outcome."""

import hashlib
import logging

from ablage.v1.event_pb2 import DocumentIndexed
from ablage_pipeline.children import quick_pool
from ablage_pipeline.reader import Reader
from ablage_pipeline.reading import Crashed, Unreadable
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import Outcome, Work

log = logging.getLogger(__name__)


class Index(Stage):
    def __init__(self, settings: PipelineSettings) -> None:
        super().__init__(settings)
        self.pool = quick_pool(settings.cores)

    def __call__(self, work: Work) -> Outcome:
        document = work.job.document
        try:
            reader = Reader(work, self.pool, self.settings)
            preview = reader.preview()
        except (Unreadable, Crashed) as error:
            log.warning("No preview could be made: %s", error)
            return Outcome(DocumentIndexed(has_preview=document.has_preview))
        work.archive.put_preview(document.id, preview)
        indexed = DocumentIndexed(has_preview=True, preview_sha256=hashlib.sha256(preview).hexdigest())
        if not document.page_count:
            indexed.page_count = reader.page_count
        return Outcome(indexed)

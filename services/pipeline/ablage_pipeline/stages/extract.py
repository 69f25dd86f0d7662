"""The extract stage: take out the file's own text, and choose the pages that need OCR."""

from ablage.v1.document_pb2 import Invoice
from ablage.v1.event_pb2 import TextExtracted
from ablage_pipeline.children import quick_pool
from ablage_pipeline.reader import Reader, as_stage_failures, details, page_readings, require_tools, whole_text
from ablage_pipeline.reading import Unreadable
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import Outcome, Work


class Extract(Stage):
    def __init__(self, settings: PipelineSettings) -> None:
        super().__init__(settings)
        require_tools(settings)
        self.pool = quick_pool(settings.cores)

    @as_stage_failures()
    def __call__(self, work: Work) -> Outcome:
        try:
            reader = Reader(work, self.pool, self.settings)
        except Unreadable:
            if work.job.document.mime_type != "application/pdf":
                raise
            # OCR has its try, and says what is wrong with the file.
            return Outcome(TextExtracted(needs_ocr=True, details=details(work, "")))
        reading = reader.extract()
        text = whole_text([page.text for page in reading.pages])
        extracted = TextExtracted(
            needs_ocr=any(page.method == "pending" for page in reading.pages),
            page_count=len(reading.pages),
            pages=page_readings(dict(enumerate(reading.pages, 1))),
            details=details(work, text, *reading.pages[:1]),
            invoice=Invoice(**reading.invoice) if reading.invoice else None,
            engine=reading.engine,
        )
        return Outcome(extracted, text)

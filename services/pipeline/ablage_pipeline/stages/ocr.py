"""The ocr stage: read the pages that have too little text of their own, on every core."""

from concurrent.futures import ThreadPoolExecutor

from ablage.v1.document_pb2 import Invoice
from ablage.v1.event_pb2 import OCRCompleted
from ablage.v1.status_service_pb2 import Check
from ablage_pipeline.children import ocr_pool
from ablage_pipeline.reader import Reader, as_stage_failures, details, page_readings, require_tools, whole_text
from ablage_pipeline.reading import Crashed, Page, Unreadable
from ablage_pipeline.reading.ocr import ILLEGIBLE
from ablage_pipeline.reading.text import merge
from ablage_pipeline.reading.tools.installed import find_languages, missing_language
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.stages import Stage
from ablage_pipeline.work import GiveUp, Outcome, Work

# More pages than this do not break off by their own fault.
MAX_CRASHES = 5


class Ocr(Stage):
    def __init__(self, settings: PipelineSettings) -> None:
        super().__init__(settings)
        require_tools(settings)
        self.languages = find_languages(settings.ocr_languages)
        self.pool = ocr_pool(settings.cores)

    def check(self) -> Check:
        fault = missing_language(self.languages)
        facts = {"languages": self.languages.names, "tessdata": str(self.languages.tessdata)}
        detail = fault or f"Reads {self.languages.names}, {self.pool.size} pages at a time."
        return Check(name="ocr", ok=not fault, detail=detail, facts=facts)

    @as_stage_failures()
    def __call__(self, work: Work) -> Outcome:
        document = work.job.document
        reader = Reader(work, self.pool, self.settings)
        pages: dict[int, Page] = {}
        invoice: dict[str, str] = {}
        if document.page_count:
            texts = work.archive.text(document.id).split("\f")
            if len(texts) < reader.page_count:
                # An imported text has no page breaks, so none of it can stand in for a page.
                texts = [page.text for page in reader.extract().pages]
            numbers = list(work.job.ocr_pages or range(1, reader.page_count + 1))
        else:
            # Extract could not open it. With a password that is known by now, it may well have text of its own.
            reading = reader.extract()
            pages, invoice = dict(enumerate(reading.pages, 1)), reading.invoice
            texts = [page.text for page in pages.values()]
            numbers = [number for number, page in pages.items() if page.method == "pending"]
        forced = document.page_count and not work.job.ocr_pages

        for number, page in self._recognise(reader, numbers, work.job.attempt).items():
            pages[number] = page
            if page.text:
                texts[number - 1] = page.text if forced else merge(texts[number - 1], page.text)
        # What a person could read and OCR cannot is filed all the same.
        if not any(texts) and all(page.method == "unread" and page.reason != ILLEGIBLE for page in pages.values()):
            raise GiveUp(pages[min(pages)].reason)

        text = whole_text(texts)
        # The rows of a first page that needed no OCR are not stored.
        first = pages.get(1) or reader.extract().pages[0]
        completed = OCRCompleted(
            engine="ocrmypdf" if document.mime_type == "application/pdf" else "tesseract",
            page_count=len(texts),
            pages=page_readings(pages),
            details=details(work, text, first),
            invoice=Invoice(**invoice) if invoice else None,
        )
        return Outcome(completed, text)

    def _recognise(self, reader: Reader, numbers: list[int], attempt: int) -> dict[int, Page]:
        """A job asks for no more pages at once than there are cores, so other jobs get their turns in between."""

        def recognise(number: int) -> Page:
            try:
                return reader.recognise(number, self.languages)
            except Unreadable as error:
                return Page(method="unread", reason=str(error))
            except Crashed as error:
                crashes.append(error)
                # On a later attempt, one bad page must not cost the document all its others.
                if attempt == 1 or len(crashes) > len(numbers) // 2 or len(crashes) > MAX_CRASHES:
                    raise
                return Page(method="unread", reason=f"Reading the page broke off: {error}.")

        crashes: list[Crashed] = []
        with ThreadPoolExecutor(self.pool.size) as threads:
            return dict(zip(numbers, threads.map(recognise, numbers), strict=True))

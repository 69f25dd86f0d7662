"""What the stages extract, ocr and index share: one job's file, read in a pool of children."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ablage.v1.document_pb2 import Details
from ablage.v1.event_pb2 import PageReading
from ablage_common.errors import CannotStart
from ablage_common.limits import MAX_TEXT_BYTES
from ablage_pipeline.children import Pool
from ablage_pipeline.reading import TOO_MUCH_TEXT, Crashed, Page, Reading, Source, Unreadable, tasks
from ablage_pipeline.reading.text import SOFT_HYPHEN
from ablage_pipeline.reading.tools.installed import Languages, require_poppler
from ablage_pipeline.rules import describe
from ablage_pipeline.settings import PipelineSettings
from ablage_pipeline.work import GiveUp, TryAgain, Work


class Reader:
    """Its calls raise Unreadable, Crashed or Withdrawn."""

    def __init__(self, work: Work, pool: Pool, settings: PipelineSettings) -> None:
        self._work = work
        self._pool = pool
        self._settings = settings
        self._source = Source(work.fetch_original(), work.job.document.mime_type)
        self.page_count = pool.call(work, self._seconds(0), tasks.prepare, self._source, settings.pdf_passwords_file)

    def extract(self) -> Reading:
        return self._pool.call(self._work, self._seconds(self.page_count), tasks.extract, self._source)

    def recognise(self, number: int, languages: Languages) -> Page:
        return self._pool.call(self._work, self._seconds(1), tasks.recognise, self._source, number, languages)

    def preview(self) -> bytes:
        return self._pool.call(self._work, self._seconds(1), tasks.preview, self._source)

    def _seconds(self, pages: int) -> float:
        return self._settings.stage_seconds + pages * self._settings.page_seconds


def require_tools(settings: PipelineSettings) -> None:
    require_poppler()
    if settings.pdf_passwords_file:
        try:
            settings.pdf_passwords_file.open("rb").close()
        except OSError as error:
            raise CannotStart(f"ABLAGE_PDF_PASSWORDS_FILE cannot be read: {error}") from None


@contextmanager
def as_stage_failures() -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise GiveUp(str(error)) from None
    except Crashed as error:
        raise TryAgain(f"Reading the file broke off: {error}.") from None


def whole_text(texts: Sequence[str]) -> str:
    text = "\f".join(texts)
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise GiveUp(TOO_MUCH_TEXT)
    return text


def page_readings(pages: Mapping[int, Page]) -> list[PageReading]:
    return [
        PageReading(page=number, method=page.method, confidence=page.confidence, reason=page.reason)
        for number, page in sorted(pages.items())
    ]


def details(work: Work, text: str, first: Page | None = None) -> Details:
    document = work.job.document
    received = document.created_at.ToDatetime(datetime.UTC).date()
    layout = first.layout if first else ""
    return describe(text.replace(SOFT_HYPHEN, ""), document.filename, work.archive.correspondents(), received, layout)

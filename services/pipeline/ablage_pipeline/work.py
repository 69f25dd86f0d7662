"""What a stage is given, and what it gives back."""

import threading
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import Message

from ablage.v1.queue_service_pb2 import Job
from ablage_pipeline.archive import Archive


class StageFailed(Exception):
    """The message is shown to users: it names the cause and what to do, and holds none of the document's text."""

    retryable: bool

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class TryAgain(StageFailed):
    """The cause can pass by itself."""

    retryable = True


class GiveUp(StageFailed):
    """Another attempt would end the same way."""

    retryable = False


class Withdrawn(Exception):
    """The stage saw `Work.withdrawn` and stopped."""


@dataclass(frozen=True)
class Work:
    job: Job
    archive: Archive
    # The job's own temporary folder. The worker removes it.
    folder: Path
    # Set when the lease is lost or the worker stops. Nobody wants the outcome then.
    withdrawn: threading.Event

    def fetch_original(self) -> Path:
        path = self.folder / "original"
        self.archive.download(self.job.document.path, path)
        return path


@dataclass(frozen=True)
class Outcome:
    payload: Message
    # For extract and ocr: the whole text, with pages separated by form feeds.
    text: str = ""

"""The one way into the archive, for uploads and every other source."""

import hashlib
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import IO

import grpc

from ablage.v1.custody_service_pb2 import (
    ForgetOrphanRequest,
    ListOrphansRequest,
    ReceiveRequest,
    ReserveRequest,
    ReserveResponse,
)
from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage.v1.document_pb2 import Document, Source
from ablage.v1.event_pb2 import DocumentReceived
from ablage.v1.ingest_service_pb2 import Cover, UploadResponse
from ablage_common.errors import Invalid, NotFound, TooLarge, Unavailable
from ablage_common.limits import MIB
from ablage_ingest import filetypes, names
from ablage_ingest.storage import Storage, explained

# Unpacking takes memory, so larger messages take turns.
LARGE_MAIL_BYTES = 4 * MIB
# More attachments than this queue behind single uploads.
BULK_ATTACHMENTS = 10


@dataclass(frozen=True)
class Spooled:
    file: IO[bytes]
    sha256: str
    size_bytes: int

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file


class Intake:
    def __init__(self, storage: Storage, custody: CustodyServiceStub, max_bytes: int) -> None:
        self.storage = storage
        self._custody = custody
        self._max_bytes = max_bytes
        self._unpacking = threading.Lock()

    def check_size(self, size_bytes: int) -> None:
        if size_bytes > self._max_bytes:
            limit = f"{self._max_bytes / MIB:g} MiB"
            raise TooLarge(f"The file is larger than {limit}. Split it, or raise ABLAGE_MAX_UPLOAD_BYTES.")

    @contextmanager
    def spool(self, chunks: Iterable[bytes]) -> Iterator[Spooled]:
        """Gather a file on disk. It has no name there, so a crash leaves nothing behind."""
        digest, size_bytes = hashlib.sha256(), 0
        with explained(), tempfile.TemporaryFile() as file:
            for chunk in chunks:
                size_bytes += len(chunk)
                self.check_size(size_bytes)
                digest.update(chunk)
                file.write(chunk)
            yield Spooled(file, digest.hexdigest(), size_bytes)

    def take(self, spooled: Spooled, cover: Cover) -> UploadResponse:
        """Bytes and event are durable when this returns, and so are the attachments of a message."""
        mime_type = _type_of(spooled)
        # Another archive has made its own documents of the attachments.
        if mime_type != filetypes.MAIL or cover.HasField("imported"):
            return self._keep(spooled, cover, mime_type)
        # The message comes last, so that it never stands in the archive without them.
        self.take_attachments(spooled, cover)
        return self.take_message(spooled, cover)

    def take_attachments(self, message: Spooled, cover: Cover) -> bool:
        """Whether there are some, and each has become a document. Raises TooLarge before any has."""
        from ablage_ingest.mail.attachments import unpack

        with self._unpacking if message.size_bytes > LARGE_MAIL_BYTES else nullcontext():
            attachments, taken = unpack(message.file), 0
            for attachment in attachments:
                its_cover = _with_mail(cover, attachment.source)
                its_cover.filename = attachment.filename
                its_cover.bulk |= len(attachments) > BULK_ATTACHMENTS
                # One that is refused stays inside the message.
                with suppress(Invalid), self.spool([attachment.content or b""]) as spooled:
                    self._keep(spooled, its_cover, _type_of(spooled))
                    taken += 1
        return 0 < taken == len(attachments)

    def take_message(self, message: Spooled, cover: Cover) -> UploadResponse:
        """The message itself, without unpacking it."""
        from ablage_ingest.mail.attachments import describe

        cover = _with_mail(cover, describe(message.rewound().read(filetypes.HEAD_BYTES)))
        cover.filename = cover.filename or names.from_subject(cover.source.subject or "message", ".eml")
        return self._keep(message, cover, filetypes.MAIL)

    def remove_files(self, document_id: str) -> None:
        """Only for an orphan."""
        self.storage.remove_folder(names.original_folder(document_id))
        self.storage.remove_folder(names.preview_folder(document_id))

    def sweep(self) -> None:
        """Finish the purges, and undo the uploads, that a crash has cut short."""
        for document_id in self._custody.ListOrphans(ListOrphansRequest()).ids:
            self.remove_files(document_id)
            self._custody.ForgetOrphan(ForgetOrphanRequest(id=document_id))

    def _keep(self, spooled: Spooled, cover: Cover, mime_type: str) -> UploadResponse:
        """Make one document of these bytes, unless there is one."""
        reservation = self._reserve(spooled)
        if reservation.HasField("existing"):
            return UploadResponse(document=reservation.existing, created=False)

        filename = names.filename(cover.filename)
        received = DocumentReceived(
            filename=filename,
            mime_type=mime_type,
            sha256=spooled.sha256,
            size_bytes=spooled.size_bytes,
            path=names.original_key(reservation.reserved_id, filename),
            source=cover.source,
            tags=cover.tags,
            bulk=cover.bulk,
        )
        received.source.kind = cover.source.kind or "upload"
        imported = cover.imported if cover.HasField("imported") else None
        request = ReceiveRequest(reserved_id=reservation.reserved_id, received=received, imported=imported)
        try:
            self.storage.put(received.path, spooled.rewound())
            answer = self._custody.Receive(request)
        except (Unavailable, grpc.RpcError) as error:
            # After any other error the event may have been recorded, and only the sweep can tell.
            if isinstance(error, Unavailable) or error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                self.remove_files(request.reserved_id)
            raise
        if not answer.created:
            self.remove_files(request.reserved_id)
        return UploadResponse(document=answer.document, created=answer.created)

    def _reserve(self, spooled: Spooled) -> ReserveResponse:
        """An id for these bytes, or the document that has them."""
        request = ReserveRequest(sha256=spooled.sha256)
        reservation = self._custody.Reserve(request)
        if reservation.HasField("existing") and self._mend(mended := reservation.existing, spooled):
            # The original may have been missing because a purge came in between.
            reservation = self._custody.Reserve(request)
            if reservation.existing.id != mended.id:
                self.remove_files(mended.id)
        return reservation

    def _mend(self, document: Document, spooled: Spooled) -> bool:
        """The sender may delete its copy on our answer, so ours must be whole. True if it was not."""
        with suppress(NotFound, Unavailable):
            if self.storage.sha256(document.path) == document.sha256:
                return False
        self.storage.put(document.path, spooled.rewound())
        return True


def _type_of(spooled: Spooled) -> str:
    if not spooled.size_bytes:
        raise Invalid("The file is empty. Check that it was saved, and send it again.")
    return filetypes.tell(spooled.file)


def _with_mail(cover: Cover, mail: Source) -> Cover:
    """What the sender of the file has said wins over what the message says."""
    merged = Cover(source=mail)
    merged.MergeFrom(cover)
    return merged

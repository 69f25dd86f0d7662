"""The calls that say what is in storage. storage_service.proto describes them."""

import os
import re
import time
from itertools import islice
from urllib.parse import quote, unquote

import grpc

from ablage.v1 import storage_service_pb2 as pb
from ablage.v1.trail_service_pb2 import FindOwnersRequest, FindOwnersResponse
from ablage.v1.trail_service_pb2_grpc import TrailServiceStub
from ablage_common.errors import Invalid, NotFound, Unavailable
from ablage_ingest import names
from ablage_ingest.storage import Storage

PAGE_FILES = 1000
PAGE_SECONDS = 3

_IN_A_FOLDER = re.compile(f"(?:originals|previews)/([0-9a-f]{{2}})/(?=\\1)({names.WHOLE_ID})/")
# The file by which ingest sees that it can write, and the one that Finder leaves wherever it has looked.
_HARMLESS = re.compile(r"check|(.*/)?\.DS_Store")


class StorageService:
    def __init__(self, storage: Storage, events: grpc.Channel) -> None:
        self._storage = storage
        self._trails = TrailServiceStub(events)

    def InspectFiles(self, request: pb.InspectFilesRequest, call: grpc.ServicerContext) -> pb.InspectFilesResponse:
        answer, deadline = pb.InspectFilesResponse(), time.monotonic() + PAGE_SECONDS
        for wanted in request.documents:
            if not re.fullmatch(names.WHOLE_ID, wanted.document_id):
                raise Invalid("Give each document's whole id.")
            found = answer.documents.add(original=self._inspect(wanted.path, request.hash))
            if wanted.preview:
                found.preview.CopyFrom(self._inspect(names.preview_key(wanted.document_id), request.hash))
            if time.monotonic() > deadline:
                break
        return answer

    def ListStrays(self, request: pb.ListStraysRequest, call: grpc.ServicerContext) -> pb.ListStraysResponse:
        # An id is reserved before its first file is written, so the owners must be asked after the listing.
        keys = list(islice(self._storage.keys_after(unquote(request.page_token, errors="surrogateescape")), PAGE_FILES))
        owners = self._trails.FindOwners(FindOwnersRequest(ids={*map(_document_id, keys)} - {""}))
        # The sweep may have removed a file, and forgotten its id, since the listing.
        strays = [key for key in keys if not _owned(key, owners) and self._storage.has(key)]
        return pb.ListStraysResponse(
            paths=[os.fsencode(key).decode(errors="backslashreplace") for key in strays],
            files=len(keys),
            next_page_token=quote(keys[-1], errors="surrogateescape") if len(keys) == PAGE_FILES else "",
        )

    def _inspect(self, key: str, read: bool) -> pb.StoredFile:
        if not names.is_key(key):
            return pb.StoredFile(path=key, error="That is not a key in storage.")
        try:
            if read:
                return pb.StoredFile(path=key, sha256=self._storage.sha256(key))
            if self._storage.has(key):
                return pb.StoredFile(path=key)
        except NotFound:
            pass
        except Unavailable as error:
            return pb.StoredFile(path=key, error=str(error))
        return pb.StoredFile(path=key, error="It is missing from storage.")


def _document_id(key: str) -> str:
    match = _IN_A_FOLDER.match(key)
    return match[2] if match else ""


def _owned(key: str, owners: FindOwnersResponse) -> bool:
    # obstore writes a file under its key with "#" and a number, and then renames it.
    key, document_id = re.sub(r"#\d+$", "", key), _document_id(key)
    if _HARMLESS.fullmatch(key) or document_id in owners.in_transit:
        return True
    return document_id in owners.paths and (
        owners.paths[document_id] in (key, "") or key == names.preview_key(document_id)
    )

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from grpc import ServicerContext
from sqlalchemy import ColumnElement, func, select

from ablage.v1 import label_service_pb2 as pb
from ablage.v1.document_pb2 import Details, Document
from ablage.v1.search_service_pb2 import Count
from ablage_common.errors import Invalid, NotFound
from ablage_events import corrections
from ablage_events.schema import documents
from ablage_events.search.schema import entries
from ablage_events.store import Store


class LabelService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def ListTags(self, request: pb.ListTagsRequest, call: ServicerContext) -> pb.ListTagsResponse:
        return pb.ListTagsResponse(tags=self._count(func.unnest(entries.c.tags), ~entries.c.trashed))

    def ListCorrespondents(
        self, request: pb.ListCorrespondentsRequest, call: ServicerContext
    ) -> pb.ListCorrespondentsResponse:
        if request.confirmed:
            confirmed = documents.c.correspondent_confirmed & (documents.c.status != "trashed")
            return pb.ListCorrespondentsResponse(correspondents=self._count(documents.c.correspondent, confirmed))
        return pb.ListCorrespondentsResponse(correspondents=self._count(entries.c.correspondent, ~entries.c.trashed))

    def RenameTag(self, request: pb.RenameTagRequest, call: ServicerContext) -> pb.RenameTagResponse:
        old, new = _names(request, self.ListTags(pb.ListTagsRequest(), call).tags)

        def renamed(document: Document) -> Details | None:
            return Details(tags=[new if tag == old else tag for tag in document.tags]) if old in document.tags else None

        return pb.RenameTagResponse(changed=self._rename("tags", old, new, documents.c.tags.contains([old]), renamed))

    def RenameCorrespondent(
        self, request: pb.RenameCorrespondentRequest, call: ServicerContext
    ) -> pb.RenameCorrespondentResponse:
        old, new = _names(request, self.ListCorrespondents(pb.ListCorrespondentsRequest(), call).correspondents)

        def renamed(document: Document) -> Details | None:
            return Details(correspondent=new) if document.correspondent == old else None

        changed = self._rename("correspondent", old, new, documents.c.correspondent == old, renamed)
        return pb.RenameCorrespondentResponse(changed=changed)

    def _count(self, value: ColumnElement[Any], condition: ColumnElement[bool]) -> list[Count]:
        query = select(value.label("name"), func.count()).where(condition).group_by("name")
        with self._store.direct.connect() as connection:
            counts = [Count(name=name, count=count) for name, count in connection.execute(query) if name]
        return sorted(counts, key=lambda count: (-count.count, count.name.casefold()))

    def _rename(
        self, field: str, old: str, new: str, has_it: ColumnElement[bool], renamed: Callable[[Document], Details | None]
    ) -> int:
        """One transaction for each document. After an interruption, the same call does the rest."""
        with self._store.direct.connect() as connection:
            document_ids = connection.scalars(select(documents.c.id).where(has_it)).all()
        if not document_ids:
            raise NotFound(f"No document has '{old[:100]}' in its {field}.")
        if new == old:
            return 0
        changed = 0
        for document_id in document_ids:
            with self._store.edit(document_id) as trail:
                if (details := renamed(trail.state.document)) is not None:
                    trail.append(corrections.correction([field], details))
                    changed += 1
        return changed


def _names(request: pb.RenameTagRequest | pb.RenameCorrespondentRequest, existing: Sequence[Count]) -> tuple[str, str]:
    """A new name that differs only in case from other existing ones becomes the most used of them."""
    old = unicodedata.normalize("NFC", request.name.replace("\0", ""))
    new = corrections.line("new_name", request.new_name)
    if not old or not new:
        raise Invalid("Give both name and new_name.")
    alike = [each.name for each in existing if each.name != old and each.name.casefold() == new.casefold()]
    return old, alike[0] if alike and new not in (old, *alike) else new

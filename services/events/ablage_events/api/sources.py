from grpc import ServicerContext
from sqlalchemy import any_, bindparam, select
from sqlalchemy.dialects.postgresql import insert

from ablage.v1 import source_service_pb2 as pb
from ablage_events.schema import source_marks
from ablage_events.store import Store

_RECALL = select(source_marks.c.mark).where(source_marks.c.mark == any_(bindparam("marks")))
_REMEMBER = insert(source_marks).on_conflict_do_nothing()


class SourceService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def Recall(self, request: pb.RecallRequest, call: ServicerContext) -> pb.RecallResponse:
        with self._store.direct.connect() as connection:
            return pb.RecallResponse(marks=connection.scalars(_RECALL, {"marks": list(request.marks)}))

    def Remember(self, request: pb.RememberRequest, call: ServicerContext) -> pb.RememberResponse:
        if request.marks:
            with self._store.direct.connect() as connection:
                connection.execute(_REMEMBER, [{"mark": mark} for mark in request.marks])
        return pb.RememberResponse()

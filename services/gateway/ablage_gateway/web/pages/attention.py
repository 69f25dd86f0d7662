"""What needs a person's attention: failures, skipped enrichments, the queues and the state of each part."""

from starlette.responses import Response

from ablage.v1.document_service_pb2 import ReprocessDocumentsRequest
from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage.v1.status_service_pb2 import GetStatusRequest
from ablage_gateway.web.visit import Visit

SHOWN_FAILURES = 20
SHOWN_SKIPS = 5


async def show(visit: Visit) -> Response:
    backend = visit.backend
    status = await backend.call(backend.status.GetStatus, GetStatusRequest())
    failed, skipped = [
        (await backend.call(backend.search.ListDocuments, wanted)).documents
        for wanted in (
            ListDocumentsRequest(status="failed", page_size=SHOWN_FAILURES),
            ListDocumentsRequest(status="filed", enrichment_skipped=True, page_size=SHOWN_SKIPS),
        )
    ]
    has_llm = any(check.name == "llm" and "model" in check.facts for check in status.checks)
    return visit.render(
        "attention",
        status=status,
        failures=status.counts["failed"],
        failed=failed,
        skipped=skipped,
        has_llm=has_llm,
    )


async def reprocess(visit: Visit) -> Response:
    wanted = ReprocessDocumentsRequest(failed="failed" in visit.form, skipped="skipped" in visit.form)
    answer = await visit.backend.call(visit.backend.documents.ReprocessDocuments, wanted)
    return visit.done("reprocess", answer.queued)

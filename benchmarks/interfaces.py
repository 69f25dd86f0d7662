"""Each everyday feature through REST, gRPC, the command line and the web app, at a usual size and at ten times that.

The usual size is a document of 3 pages in an archive of 1,000. Each time is the median of a few calls.
"""

import itertools
import re
import statistics
import tempfile
import time
from pathlib import Path

from ablage.v1 import document_service_pb2 as d
from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.ingest_service_pb2 import DownloadRequest, UploadRequest
from ablage.v1.ingest_service_pb2_grpc import IngestServiceStub
from ablage.v1.label_service_pb2 import ListTagsRequest
from ablage.v1.label_service_pb2_grpc import LabelServiceStub
from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage.v1.search_service_pb2_grpc import SearchServiceStub
from ablage.v1.status_service_pb2 import GetStatusRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from benchmarks import stock
from benchmarks.table import Row
from tests import harness, paper

WORD = "Vertrag"


def features(api, web, fresh):
    """For each feature, what a user of each interface does for it. `fresh` gives the path of a new file."""
    events, files = api.channel(), IngestServiceStub(api.channel("ingest"))
    documents, search = DocumentServiceStub(events), SearchServiceStub(events)
    id = api.file(fresh().read_bytes())["id"]
    rest, page = f"/v1/documents/{id}", f"/documents/{id}"
    csrf = re.search(r'name="csrf" value="([^"]+)"', web.get(page).text)[1]

    uploaded = []

    def get(client, path):
        return lambda: client.get(path).raise_for_status()

    def cli(*arguments):
        return lambda: api.cli(*arguments).check_returncode()

    def upload_by_grpc():
        files.Upload(iter([UploadRequest(chunk=fresh().read_bytes()), UploadRequest(cover={"filename": "a.pdf"})]))

    def upload_by_web():
        web.post("/upload", files={"file": fresh().read_bytes()}, headers={"X-CSRF-Token": csrf}).raise_for_status()

    correction = d.UpdateDocumentRequest(id=id, title="Neu", update_mask={"paths": ["title"]})
    return {
        "Search": {
            "REST": get(api, f"/v1/documents?q={WORD}"),
            "gRPC": lambda: search.ListDocuments(ListDocumentsRequest(q=WORD)),
            "CLI": cli("search", WORD),
            "web": get(web, f"/?q={WORD}"),
        },
        "List": {
            "REST": get(api, "/v1/documents"),
            "gRPC": lambda: search.ListDocuments(ListDocumentsRequest()),
            "CLI": cli("search"),
            "web": get(web, "/"),
        },
        "Show": {
            "REST": get(api, rest),
            "gRPC": lambda: documents.GetDocument(d.GetDocumentRequest(id=id)),
            "CLI": cli("show", id),
            "web": get(web, page),
        },
        "Text": {
            "REST": get(api, f"{rest}/text"),
            "gRPC": lambda: documents.GetText(d.GetTextRequest(id=id)),
            "CLI": cli("show", id, "--text"),
        },
        "Trail": {
            "REST": get(api, f"{rest}/events"),
            "gRPC": lambda: documents.ListEvents(d.ListEventsRequest(id=id)),
            "CLI": cli("events", id),
        },
        "Download": {
            "REST": get(api, f"{rest}/original"),
            "gRPC": lambda: list(files.Download(DownloadRequest(id=id))),
            "web": get(web, f"{page}/original"),
        },
        "Correct": {
            "REST": lambda: api.patch(rest, json={"title": "Alt"}).raise_for_status(),
            "gRPC": lambda: documents.UpdateDocument(correction),
        },
        "Preview": {
            "REST": get(api, f"{rest}/preview"),
            "gRPC": lambda: list(files.Download(DownloadRequest(id=id, preview=True))),
            "web": get(web, f"{page}/preview"),
        },
        "Reprocess": {
            "REST": lambda: api.post(f"{rest}/reprocess").raise_for_status(),
            "gRPC": lambda: documents.ReprocessDocument(d.ReprocessDocumentRequest(id=id)),
            "CLI": cli("reprocess", id),
        },
        "Trash and take back": {
            "REST": lambda: (api.delete(rest).raise_for_status(), api.post(f"{rest}/restore").raise_for_status()),
            "gRPC": lambda: (
                documents.TrashDocument(d.TrashDocumentRequest(id=id)),
                documents.RestoreDocument(d.RestoreDocumentRequest(id=id)),
            ),
        },
        "Tags": {
            "REST": get(api, "/v1/tags"),
            "gRPC": lambda: LabelServiceStub(events).ListTags(ListTagsRequest()),
            "web": get(web, "/labels/tags"),
        },
        "Status": {
            "REST": get(api, "/v1/status"),
            "gRPC": lambda: StatusServiceStub(events).GetStatus(GetStatusRequest()),
            "CLI": cli("status"),
            "web": get(web, "/attention"),
        },
        "Upload": {
            "REST": lambda: uploaded.append(api.upload(fresh().read_bytes())),
            "gRPC": upload_by_grpc,
            "CLI": lambda: cli("add", fresh())(),
            "web": upload_by_web,
        },
        "Purge": {"REST": lambda: api.post(f"/v1/documents/{uploaded.pop()}/purge").raise_for_status()},
    }


def milliseconds(api, action, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
        # A filed document that is reprocessed stays filed, so only the queues show its work.
        harness.eventually(lambda: not any(q["depth"] + q["running"] for q in api.get("/v1/status").json()["queues"]))
    return 1000 * statistics.median(times)


def run(seed, quick):
    repeats, usual = (3, 100) if quick else (7, 1000)
    numbers, measured = itertools.count(10**6), []
    with tempfile.TemporaryDirectory() as folder, harness.up(Path(folder, "data")) as api, harness.Api(api.url) as web:
        del web.headers["Authorization"]
        web.get("/signin", params={"token": api.token}, follow_redirects=True).raise_for_status()
        for stored, pages in ((range(usual), 3), (range(usual, 10 * usual), 30)):
            stock.fill(api.database_url, stored, seed)
            paths = [Path(folder, f"{pages}-{number}.pdf") for number in range(4 * repeats + 1)]
            for path in paths:
                path.write_bytes(paper.text_pdf(*(stock.letter(seed, next(numbers))[1] for _ in range(pages))))
            ways = features(api, web, paths.pop)
            measured.append(
                {(name, way): milliseconds(api, ways[name][way], repeats) for name in ways for way in ways[name]}
            )
    small, large = measured
    for name in ways:
        figures = (f"{way} {small[name, way]:.1f} and {large[name, way]:.1f}" for way in ways[name])
        yield Row(f"{name}, usual and ten times that (ms)", "; ".join(figures))

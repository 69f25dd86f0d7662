"""Each everyday feature through REST, gRPC, the command line and the web app, at a usual size and at ten times that.

The usual size is an archive of 1,000 documents and 5 tokens, a document of 3 pages, and a label or a catch-up that
reaches 5 documents. Each time is the median of five calls. A command's time includes its start, and a form's the page
that follows it. `upkeep` and `paperless` time the commands that go through the whole archive.
"""

import itertools
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ablage.v1 import document_service_pb2 as d
from ablage.v1 import label_service_pb2 as labels_pb
from ablage.v1 import token_service_pb2 as tokens_pb
from ablage.v1.document_service_pb2_grpc import DocumentServiceStub
from ablage.v1.ingest_service_pb2 import DownloadRequest, PurgeDocumentRequest, UploadRequest
from ablage.v1.ingest_service_pb2_grpc import IngestServiceStub
from ablage.v1.label_service_pb2_grpc import LabelServiceStub
from ablage.v1.search_service_pb2 import ListDocumentsRequest
from ablage.v1.search_service_pb2_grpc import SearchServiceStub
from ablage.v1.status_service_pb2 import GetStatusRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage.v1.token_service_pb2_grpc import TokenServiceStub
from benchmarks import stock
from benchmarks.table import Row
from tests import harness, paper

WORD = "Vertrag"
STORED, TOKENS, PAGES, LABELLED = 1000, 5, 3, 5


@dataclass
class Feature:
    """What a user of each interface does for it. `before` sets the scene for each call, and is not timed."""

    name: str
    rest: Callable
    grpc: Callable
    cli: Callable | None = None
    web: Callable | None = None
    before: Callable = lambda: None

    @property
    def ways(self):
        ways = {"REST": self.rest, "gRPC": self.grpc, "CLI": self.cli, "web": self.web}
        return {name: call for name, call in ways.items() if call}


class Scene:
    """An archive at some times the usual size. Its methods give calls that raise unless they succeed."""

    def __init__(self, api, browser, seed, times):
        self.api, self.browser, self.seed, self.times = api, browser, seed, times
        self.events, self.files = api.channel(), IngestServiceStub(api.channel("ingest"))
        self.numbers = itertools.count(10**6)
        del browser.headers["Authorization"]
        home = browser.get("/signin", params={"token": api.token}, follow_redirects=True)
        browser.headers["X-CSRF-Token"] = re.search(r'data-csrf="([^"]+)"', home.text)[1]
        self.id = api.file(self.new_pdf())["id"]
        self.labelled = [api.upload(self.new_text().encode(), "brief.txt") for _ in range(times * LABELLED - 1)]
        self.labelled.append(self.id)
        for number in range(times * TOKENS - 1):
            self.rest("POST", "/v1/tokens", name=f"person-{number}", scope="read")()

    def new_text(self):
        return stock.letter(self.seed, next(self.numbers))[1]

    def new_pdf(self):
        return paper.text_pdf(*(self.new_text() for _ in range(self.times * PAGES)))

    def rest(self, method, path, /, **body):
        return lambda: self.api.request(method, path, json=body or None).raise_for_status()

    def cli(self, *arguments):
        return lambda: self.api.cli(*arguments).check_returncode()

    def page(self, path):
        return lambda: self.browser.get(path).raise_for_status()

    def form(self, path, done, /, **fields):
        def send():
            answer = self.browser.post(path, data=fields, follow_redirects=True).raise_for_status()
            assert answer.url.params.get("done") == done, f"{path} led to {answer.url}"

        return send

    def open_jobs(self):
        """A filed document that is reprocessed stays filed, so only the queues show its work."""
        return sum(queue["depth"] + queue["running"] for queue in self.api.get("/v1/status").json()["queues"])


def reading(scene):
    documents, search, id = DocumentServiceStub(scene.events), SearchServiceStub(scene.events), scene.id
    route, page = f"/v1/documents/{id}", f"/documents/{id}"
    yield Feature(
        "Search",
        scene.rest("GET", f"/v1/documents?q={WORD}"),
        lambda: search.ListDocuments(ListDocumentsRequest(q=WORD)),
        scene.cli("search", WORD),
        scene.page(f"/?q={WORD}"),
    )
    yield Feature(
        "List",
        scene.rest("GET", "/v1/documents"),
        lambda: search.ListDocuments(ListDocumentsRequest()),
        scene.cli("search"),
        scene.page("/"),
    )
    yield Feature(
        "Show",
        scene.rest("GET", route),
        lambda: documents.GetDocument(d.GetDocumentRequest(id=id)),
        scene.cli("show", id),
        scene.page(page),
    )
    yield Feature(
        "Show a past state",
        scene.rest("GET", f"{route}?version=2"),
        lambda: documents.GetDocument(d.GetDocumentRequest(id=id, version=2)),
        scene.cli("show", id, "--version", 2),
        scene.page(f"{page}?version=2"),
    )
    # The web app has these two on the page of "Show".
    yield Feature(
        "Text",
        scene.rest("GET", f"{route}/text"),
        lambda: documents.GetText(d.GetTextRequest(id=id)),
        scene.cli("show", id, "--text"),
    )
    yield Feature(
        "Trail",
        scene.rest("GET", f"{route}/events"),
        lambda: documents.ListEvents(d.ListEventsRequest(id=id)),
        scene.cli("events", id),
    )
    for file in ("original", "preview"):
        yield Feature(
            f"Download the {file}",
            scene.rest("GET", f"{route}/{file}"),
            lambda file=file: list(scene.files.Download(DownloadRequest(id=id, preview=file == "preview"))),
            web=scene.page(f"{page}/{file}"),
        )
    yield Feature(
        "Status",
        scene.rest("GET", "/v1/status"),
        lambda: StatusServiceStub(scene.events).GetStatus(GetStatusRequest()),
        scene.cli("status"),
        scene.page("/attention"),
    )


def changing(scene):
    documents, id = DocumentServiceStub(scene.events), scene.id
    route, page = f"/v1/documents/{id}", f"/documents/{id}"
    trash, take_back = scene.rest("DELETE", route), scene.rest("POST", f"{route}/restore")
    yield Feature(
        "Correct",
        scene.rest("PATCH", route, title="Neu"),
        lambda: documents.UpdateDocument(d.UpdateDocumentRequest(id=id, title="Neu", update_mask={"paths": ["title"]})),
        web=scene.form(page, "saved", back=page, title="Neu", **{"was.title": "Alt"}),
        before=scene.rest("PATCH", route, title="Alt"),
    )
    yield Feature(
        "Trash",
        trash,
        lambda: documents.TrashDocument(d.TrashDocumentRequest(id=id)),
        web=scene.form("/actions/trash", "trash", back=page, id=id),
        before=take_back,
    )
    yield Feature(
        "Take back",
        take_back,
        lambda: documents.RestoreDocument(d.RestoreDocumentRequest(id=id)),
        web=scene.form("/actions/restore", "restore", back=page, id=id),
        before=trash,
    )
    yield Feature(
        "Reprocess",
        scene.rest("POST", f"{route}/reprocess"),
        lambda: documents.ReprocessDocument(d.ReprocessDocumentRequest(id=id)),
        scene.cli("reprocess", id),
        scene.form("/actions/reprocess", "reprocess", back=page, id=id),
    )
    # With no LLM, each enrichment is skipped again.
    yield Feature(
        "Catch up all",
        scene.rest("POST", "/v1/reprocess", skipped=True),
        lambda: documents.ReprocessDocuments(d.ReprocessDocumentsRequest(skipped=True)),
        scene.cli("reprocess", "--skipped"),
        scene.form("/attention", "reprocess", back="/attention", skipped="yes"),
    )


def labelling(scene):
    labels = LabelServiceStub(scene.events)

    def renaming(name, kind, call, request, new_name, **details):
        names, page = {"name": "Alt", "new_name": new_name}, f"/labels/{kind}"
        return Feature(
            name,
            scene.rest("POST", f"/v1/{kind}/rename", **names),
            lambda: call(request(**names)),
            web=scene.form(page, "renamed", back=page, confirmed="yes", **names),
            before=lambda: [scene.rest("PATCH", f"/v1/documents/{id}", **details)() for id in scene.labelled],
        )

    for kind, call in (
        ("tags", lambda: labels.ListTags(labels_pb.ListTagsRequest())),
        ("correspondents", lambda: labels.ListCorrespondents(labels_pb.ListCorrespondentsRequest())),
    ):
        yield Feature(f"List {kind}", scene.rest("GET", f"/v1/{kind}"), call, web=scene.page(f"/labels/{kind}"))
    of_tags = ("tags", labels.RenameTag, labels_pb.RenameTagRequest)
    of_senders = ("correspondents", labels.RenameCorrespondent, labels_pb.RenameCorrespondentRequest)
    tags, correspondents = stock.labels(scene.seed)
    yield renaming("Rename a tag", *of_tags, "Neu", tags=["Alt"])
    yield renaming("Merge two tags", *of_tags, tags[0], tags=["Alt", tags[0]])
    yield renaming("Rename a correspondent", *of_senders, "Neu", correspondent="Alt")
    yield renaming("Merge two correspondents", *of_senders, correspondents[0], correspondent="Alt")


def admitting(scene):
    tokens, guest = TokenServiceStub(scene.events), {"name": "guest", "scope": "read"}
    yield Feature(
        "Check a token, or sign in",
        scene.rest("GET", "/v1/caller"),
        lambda: tokens.GetCaller(tokens_pb.GetCallerRequest(), metadata=[("user-token", scene.api.token)]),
        web=lambda: scene.browser.get(f"/signin?token={scene.api.token}", follow_redirects=True).raise_for_status(),
    )
    yield Feature(
        "List tokens",
        scene.rest("GET", "/v1/tokens"),
        lambda: tokens.ListTokens(tokens_pb.ListTokensRequest()),
        scene.cli("token", "list"),
    )
    yield Feature(
        "Create a token",
        scene.rest("POST", "/v1/tokens", **guest),
        lambda: tokens.CreateToken(tokens_pb.CreateTokenRequest(**guest)),
        scene.cli("token", "create", "guest"),
        before=lambda: scene.api.delete("/v1/tokens/guest"),
    )
    yield Feature(
        "Revoke a token",
        scene.rest("DELETE", "/v1/tokens/guest"),
        lambda: tokens.RevokeToken(tokens_pb.RevokeTokenRequest(name="guest")),
        scene.cli("token", "revoke", "guest"),
        before=lambda: scene.api.post("/v1/tokens", json=guest),
    )


def adding(scene):
    path, doomed = scene.api.folder.path.with_name("new.pdf"), []
    cover = UploadRequest(cover={"filename": path.name})
    yield Feature(
        "Upload",
        lambda: scene.api.upload(path.read_bytes()),
        lambda: scene.files.Upload(iter([UploadRequest(chunk=path.read_bytes()), cover])),
        scene.cli("add", path),
        lambda: scene.browser.post("/upload", files={"file": path.read_bytes()}).raise_for_status(),
        before=lambda: path.write_bytes(scene.new_pdf()),
    )
    yield Feature(
        "Purge",
        lambda: scene.rest("POST", f"/v1/documents/{doomed.pop()}/purge")(),
        lambda: scene.files.PurgeDocument(PurgeDocumentRequest(id=doomed.pop())),
        web=lambda: scene.form("/actions/purge", "purge", back="/?status=trashed", id=doomed.pop(), confirmed="yes")(),
        before=lambda: doomed.append(scene.api.upload(scene.new_pdf())),
    )


def milliseconds(scene, feature, call):
    feature.before()
    harness.eventually(lambda: not scene.open_jobs())
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)


def measure(seed, times, quick):
    """By feature, then by interface."""
    stored, repeats = (STORED // 10, 1) if quick else (STORED, 5)
    with tempfile.TemporaryDirectory() as folder, harness.up(Path(folder, "data")) as api, harness.Api(api.url) as web:
        stock.fill(api.database_url, range(times * stored), seed)
        scene = Scene(api, web, seed, times)
        return {
            feature.name: {
                way: statistics.median(milliseconds(scene, feature, call) for _ in range(repeats))
                for way, call in feature.ways.items()
            }
            for group in (reading, changing, labelling, admitting, adding)
            for feature in group(scene)
        }


def run(seed, quick):
    usual, tenfold = measure(seed, 1, quick), measure(seed, 10, quick)
    for name, ways in usual.items():
        figures = (f"{way} {ways[way]:.1f} and {tenfold[name][way]:.1f}" for way in ways)
        yield Row(f"{name}, usual and ten times that (ms)", "; ".join(figures))

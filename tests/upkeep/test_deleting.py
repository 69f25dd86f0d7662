import io
import uuid
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from ablage.v1 import event_pb2 as e
from ablage.v1.custody_service_pb2 import EraseRequest
from ablage.v1.custody_service_pb2_grpc import CustodyServiceStub
from ablage.v1.ingest_service_pb2 import Cover, PutPreviewRequest
from ablage_common.errors import Conflict
from ablage_events.decisions import RetryPolicy
from ablage_events.queue import Queue
from ablage_ingest.intake import Intake
from ablage_ingest.service import IngestService
from ablage_ingest.storage import open_storage
from tests import harness
from tests.stack import dump


class Died(BaseException):
    pass


class Ingest:
    """A second ingest in the test's process, whose storage can let something happen just before a write."""

    def __init__(self, stack, channel):
        self.storage, self.custody = open_storage(str(stack.files)), CustodyServiceStub(channel)
        self.intake = Intake(self.storage, self.custody, 1000)
        self.service = IngestService(self.intake, self.storage, channel)

    def around_next_put(self, before, after=lambda: None):
        def put(key, content):
            del self.storage.put
            before(), self.storage.put(key, content), after()

        self.storage.put = put


@pytest.fixture
def ingest(stack):
    with stack.services.channel() as channel:
        yield Ingest(stack, channel)


def files_of(stack, id):
    return list(stack.files.glob(f"*/*/{id}/*"))


def day(offset):
    return (datetime.now(UTC) + timedelta(days=offset)).date().isoformat()


def test_trash_hides_a_document_and_restore_brings_it_back_as_it_was(stack):
    id, api = stack.add("Mietvertrag", tags=["Wohnung"]), stack.api
    before = api.document(id)
    for _ in range(2):
        assert api.delete(f"/v1/documents/{id}").json()["status"] == "trashed"
    assert api.search() == api.search("Mietvertrag") == api.search("vertrag") == api.search(tag="Wohnung") == []
    assert api.get("/v1/tags").json()["tags"] == []
    assert api.search(status="trashed") == [id]
    after = api.post(f"/v1/documents/{id}/restore").json()
    assert after | {"version": 5, "updated_at": before["updated_at"]} == before
    assert (api.search("vertrag"), api.event_types(id)[5:]) == ([id], ["DocumentTrashed", "DocumentRestored"])


def test_work_rests_in_the_trash_and_goes_on_after_it(stack):
    id, queue = stack.add(filed=False), Queue(stack.store, 60, RetryPolicy(1, 0))
    stack.api.delete(f"/v1/documents/{id}")
    assert queue.claim(["extract"]) is None
    stack.api.post(f"/v1/documents/{id}/restore")
    assert queue.claim(["extract"]).document.id == id


def test_every_past_state_can_be_seen(stack):
    id, api = stack.add(filed=False), stack.api
    states = [api.document(id)]
    for event in (e.TextExtracted(page_count=2), e.DocumentEnriched(title="Miete"), e.DocumentTrashed()):
        stack.append(id, event)
        states.append(api.document(id))
    states.append(stack.correct(id, title="Neu"))
    assert [api.get(f"/v1/documents/{id}?version={version}").json() for version in range(1, 6)] == states
    assert [api.get(f"/v1/documents/{id}?version={wrong}").status_code for wrong in (0, 6, "x")] == [404, 404, 400]


def test_a_purge_leaves_no_word_in_the_database_the_files_or_the_api(stack):
    api, other = stack.api, stack.add("Gemeinsam")
    words = [
        f"xq{part}qx" for part in ("name", "text", "old", "title", "tag", "note", "sender", "value", "error", "llm")
    ]
    id = api.upload(b"xqtextqx Gemeinsam", "xqnameqx.txt")
    stack.append(id, e.ProcessingFailed(stage="extract", error="xqerrorqx"), e.TextExtracted(), text="xqoldqx")
    stack.append(id, e.RetryRequested(from_stage="extract", stages=["extract", "enrich", "index", "file"]))
    stack.append(id, e.TextExtracted(), e.DocumentEnriched(summary="xqllmqx"), text="xqtextqx Gemeinsam")
    stack.plant(stack.preview(id), b"xqtextqx")
    stack.correct(id, title="xqtitleqx", tags=["xqtagqx"], correspondent="xqsenderqx", note="xqnoteqx")
    words.append(stack.correct(id, custom_values={"a": "xqvalueqx"}, note="")["sha256"])
    stack.sql("ANALYZE")

    def traces():
        places = [
            dump(stack.services.database_url),
            str(stack.sql("SELECT * FROM pg_stats WHERE schemaname = 'public'")),
        ]
        places += [f"{path} {path.read_text() if path.is_file() else ''}" for path in stack.files.glob("*/**/*")]
        places += [api.get(f"/v1/documents/{id}?version={version}").text for version in range(1, 10)]
        places += [str(stack.contents("")), api.get("/v1/tags").text, api.get("/v1/correspondents").text]
        return [word for word in words if any(word in place or word.encode().hex() in place for place in places)]

    assert traces() == words
    stack.purge(id)
    assert traces() == []
    assert (api.search("Gemeinsam"), api.search("Gemeinsan"), api.search("xqtextqx")) == ([other], [other], [])


def test_the_words_go_even_where_the_search_entry_was_lost(stack):
    id = stack.add("Geheim")
    stack.sql("DELETE FROM search_entries")
    stack.purge(id)
    assert stack.sql("SELECT word FROM search_words") == []


def test_a_purged_trail_verifies_and_shows_who_and_when(stack):
    id, api = stack.add(), stack.api
    before, started = api.events(id), stack.sql("SELECT now()")[0][0]
    with harness.Api(api.url, api.post("/v1/tokens", json={"name": "anna", "scope": "admin"}).json()["secret"]) as anna:
        assert [anna.post(f"/v1/documents/{id}/purge").json()["status"] for _ in range(2)] == ["purged"] * 2
    *earlier, purge = api.events(id)
    assert earlier == [event | {"payload": {}, "erased": True} for event in before]
    assert (purge["event_type"], purge["actor"]) == ("DocumentPurged", "anna")
    assert datetime.fromisoformat(purge["created_at"]) > started
    assert stack.verify().faults == []


def test_a_purged_document_takes_no_change_and_its_file_can_come_in_anew(stack):
    id, api = stack.add(), stack.api
    content, url = stack.original(id).read_bytes(), f"/v1/documents/{id}"
    stack.purge(id)
    answers = [api.get(f"{url}/{part}") for part in ("text", "original", "preview")]
    answers += [api.post(f"{url}/restore"), api.post(f"{url}/reprocess"), api.delete(url)]
    assert {answer.status_code for answer in [*answers, api.patch(url, json={"title": "a"})]} == {404}
    assert api.upload(content) != id


def test_a_worker_cannot_write_a_text_after_the_purge(stack):
    id, queue = stack.add(filed=False), Queue(stack.store, 60, RetryPolicy(1, 0))
    job = queue.claim(["extract"])
    stack.purge(id)
    with pytest.raises(Conflict):
        queue.complete(job.lease, e.TextExtracted(), "geheim")
    assert stack.sql("SELECT FROM texts") == []


def test_a_purge_that_crashes_before_its_files_is_finished_by_the_sweep(stack, ingest):
    id, other = stack.add(), stack.add()
    stack.plant(f"{stack.original(id)}#1")
    ingest.custody.Erase(EraseRequest(id=id))
    assert stack.verify().faults == []
    harness.eventually(lambda: not files_of(stack, id))
    assert len(files_of(stack, other)) == 2


def test_a_purge_that_fails_in_the_database_erases_nothing(stack):
    id = stack.add()
    before = stack.contents("Brief")
    stack.sql("CREATE TRIGGER crash BEFORE DELETE ON search_entries EXECUTE FUNCTION refuse_change()")
    try:
        assert stack.api.post(f"/v1/documents/{id}/purge").is_server_error
    finally:
        stack.sql("DROP TRIGGER crash ON search_entries")
    assert stack.contents("Brief") == before


@pytest.mark.parametrize("length", [36, 8])
def test_a_preview_that_lands_after_the_purge_is_removed(stack, ingest, length):
    id = stack.add()
    ingest.around_next_put(lambda: stack.purge(id))
    ingest.service.PutPreview(PutPreviewRequest(id=id[:length], image=b"late"), None)
    assert not stack.verify().faults
    assert files_of(stack, id) == []


def test_a_preview_of_an_unknown_document_is_not_kept(stack, ingest):
    id = str(uuid.uuid4())
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        ingest.service.PutPreview(PutPreviewRequest(id=id, image=b"stray"), None)
    assert files_of(stack, id) == []


def test_a_late_preview_is_removed_even_if_its_ingest_dies(stack, ingest):
    def die():
        raise Died

    id = stack.add()
    ingest.around_next_put(lambda: (stack.purge(id), ingest.intake.sweep()), die)
    with pytest.raises(Died):
        ingest.service.PutPreview(PutPreviewRequest(id=id, image=b"late"), None)
    stack.sql("UPDATE orphans SET due_at = due_at - interval '1 hour'")
    stack.tamper("UPDATE events SET created_at = created_at - interval '1 hour'")
    ingest.intake.sweep()
    assert files_of(stack, id) == stack.sql("SELECT FROM orphans") == []


def test_an_upload_that_races_the_purge_of_the_same_file_is_a_new_document(stack, ingest):
    id = stack.add()
    content = stack.original(id).read_bytes()
    stack.original(id).unlink()
    ingest.around_next_put(lambda: stack.purge(id))
    with ingest.intake.spool(io.BytesIO(content)) as spooled:
        new = ingest.intake.take(spooled, Cover(filename="a.txt")).document.id
    assert files_of(stack, id) == []
    assert stack.original(new).read_bytes() == content


def test_keep_until_refuses_a_purge_and_cannot_be_shortened(stack):
    id, api = stack.add(), stack.api
    url = f"/v1/documents/{id}"
    stack.correct(id, keep_until=day(2))
    assert [api.patch(url, json={"keep_until": less}).status_code for less in (day(1), "", None)] == [409] * 3
    stack.correct(id, keep_until=day(3)), stack.correct(id, title="Neu"), stack.rebuild()
    assert api.delete(url).json()["status"] == "trashed"
    refusal = api.post(f"{url}/purge")
    assert refusal.status_code == 409 and api.document(id)["keep_until"] in refusal.text
    assert len(files_of(stack, id)) == 2


def test_the_day_itself_is_kept_and_the_next_is_not(stack):
    id = stack.add()
    stack.correct(id, keep_until="2030-12-31")
    with pytest.raises(Conflict), stack.store.edit(id) as trail:
        trail.now = datetime(2030, 12, 31, 23, 59, tzinfo=UTC)
        trail.append(e.DocumentPurged())
    with stack.store.edit(id) as trail:
        trail.now = datetime(2031, 1, 1, tzinfo=UTC)
        trail.append(e.DocumentPurged())
    assert stack.api.document(id)["status"] == "purged"

from concurrent.futures import ThreadPoolExecutor

import pytest

from ablage.v1 import event_pb2 as e
from ablage_events.decisions import RetryPolicy
from ablage_events.queue import Queue
from tests.stack import kinds

QUERIES = ("", "vertrag", "Stromrechnug", "geheim")


@pytest.mark.parametrize(
    "damage",
    [
        "TRUNCATE documents CASCADE; TRUNCATE search_words",
        "UPDATE documents SET state = 'garbage', title = '', status = 'failed'",
        "UPDATE documents SET state = (SELECT state FROM documents LIMIT 1)",
        "DELETE FROM jobs; DELETE FROM search_entries; INSERT INTO search_words VALUES ('x', gen_random_uuid())",
        "UPDATE documents d SET sha256 = NULL; UPDATE documents d SET sha256 = (SELECT payload->>'sha256' FROM payloads"
        " WHERE seq = 1 AND document_id > d.id ORDER BY document_id LIMIT 1) WHERE status <> 'purged'",
    ],
    ids=["emptied", "garbage", "another's state", "search and jobs", "hashes moved"],
)
def test_everything_comes_back_from_the_events(stack, damage):
    stack.correct(stack.add("Mietvertrag"), tags=["Wohnung"])
    stack.add("Stromrechnung"), stack.add(filed=False), stack.purge(stack.add("Geheim"))
    stack.api.delete(f"/v1/documents/{stack.add('Kaufvertrag')}")
    before, checkpoint = stack.contents(*QUERIES), stack.verify().checkpoint
    stack.sql(damage)
    assert stack.verify().faults
    report = stack.rebuild()
    assert (report.faults, report.counts["rebuilt"]) == ([], 5)
    assert stack.contents(*QUERIES) == before
    assert stack.verify().checkpoint == checkpoint
    assert stack.verify().faults == stack.sql("SELECT FROM search_words WHERE word = 'x'") == []


def test_a_worker_keeps_its_lease(stack):
    id = stack.add(filed=False)
    queue = Queue(stack.store, 60, RetryPolicy(1, 0))
    job = queue.claim(["extract"])
    stack.rebuild()
    queue.complete(job.lease, e.TextExtracted(), "Text")
    assert stack.api.event_types(id) == ["DocumentReceived", "TextExtracted"]


def test_no_change_that_comes_in_meanwhile_is_lost(stack):
    id = stack.add()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [stack.correct(id, title=f"Titel {number}") for number in range(25)])
        while not writing.done():
            assert stack.rebuild().faults == []
            assert stack.api.search("Text") == [id]
    assert stack.api.document(id) == writing.result()[-1]
    assert stack.verify().faults == []


@pytest.mark.parametrize(
    "damage",
    [
        """UPDATE payloads SET payload = jsonb_set(payload, '{details,title}', '"Forged"') WHERE seq = 2""",
        "DELETE FROM events WHERE seq = 5",
        "DELETE FROM events",
    ],
)
def test_a_broken_trail_is_not_laundered(stack, damage):
    id = stack.add()
    before = stack.api.document(id)
    stack.tamper(damage)
    assert kinds(stack.rebuild()) == [("trail", id)]
    assert stack.api.document(id) == before
    assert ("trail", id) in kinds(stack.verify())


def test_trusting_the_events_still_refuses_a_changed_one(stack):
    id = stack.add()
    stack.tamper("UPDATE events SET actor = 'eve'")
    assert kinds(stack.rebuild(trust_events=True)) == [("trail", id)]


def test_a_file_that_came_in_again_while_its_row_was_lost_is_reported(stack):
    id = stack.add()
    stack.sql("DELETE FROM documents")
    twin = stack.api.upload(stack.original(id).read_bytes())
    assert kinds(stack.rebuild()) == [("projection", id)]
    stack.purge(twin)
    assert stack.api.cli("rebuild").returncode == 0
    assert stack.verify().faults == []

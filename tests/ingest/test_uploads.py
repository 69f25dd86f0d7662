import hashlib
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import psycopg
import pytest

from ablage.v1.ingest_service_pb2 import UploadRequest
from ablage.v1.ingest_service_pb2_grpc import IngestServiceStub
from tests import harness, paper
from tests.harness import eventually

LIMIT = 3_000_000
FORM = {"Content-Type": "multipart/form-data; boundary=cut"}
OPENING = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'


@pytest.fixture(scope="module")
def running(postgres):
    with harness.services(postgres.new_database(), max_upload_bytes=LIMIT) as services:
        yield services


def originals(running):
    return {path for path in running.folder.glob("files/originals/**/*") if path.is_file()}


def contents(running):
    return originals(running), running.api.get("/v1/status").json()["counts"]


def note():
    return f"Eine Notiz mit der Nummer {uuid.uuid4()}".encode()


def test_the_original_is_stored_read_only_before_the_answer(running):
    content = paper.text_pdf("Ein Brief")
    answer = running.api.send_file(content, "../../Gru\u0308ße 1.jpg")
    document = answer.json()
    assert answer.status_code == 201
    assert (document["filename"], document["mime_type"]) == ("Grüße 1.jpg", "application/pdf")
    assert (document["sha256"], document["size_bytes"]) == (hashlib.sha256(content).hexdigest(), len(content))
    stored = running.folder / "files" / document["path"]
    assert (stored.name, stored.read_bytes(), stored.stat().st_mode & 0o777) == ("Grusse_1.jpg", content, 0o400)


def test_the_same_file_from_twenty_clients_at_once_is_one_document(running):
    before, content = originals(running), note()
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(running.api.send_file, [content] * 20))
    assert sorted(answer.status_code for answer in answers) == [200] * 19 + [201]
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert [path.read_bytes() for path in originals(running) - before] == [content]


@pytest.mark.parametrize("damage", [lambda path: None, lambda path: path.write_bytes(b"rot")])
def test_sending_a_file_again_mends_its_stored_copy(running, damage):
    content = note()
    stored = running.folder / "files" / running.api.send_file(content).json()["path"]
    stored.unlink()
    damage(stored)
    assert running.api.send_file(content).status_code == 200
    assert stored.read_bytes() == content


def test_a_download_that_is_not_there_says_why(running):
    url = f"/v1/documents/{running.api.upload(note())}"
    assert "no preview. Its status is processing" in running.api.get(f"{url}/preview").text
    running.api.post(f"{url}/purge").raise_for_status()
    assert "no original. Its status is purged" in running.api.get(f"{url}/original").text


BAD = {
    "empty": ({"files": {"file": ("a.pdf", b"")}}, 400, "empty"),
    "too large": ({"files": {"file": ("a.txt", b"a" * (LIMIT + 1))}}, 413, "larger than"),
    "far too large": ({"files": {"file": ("a.txt", b"a" * 40_000_000)}}, 413, "larger than"),
    "unsupported": ({"files": {"file": ("a.pdf", b"\x7fELF" + bytes(100))}}, 415, "Send it as PDF"),
    "wrong field": ({"files": {"document": ("a.txt", b"Hallo")}}, 400, "field 'file'"),
    "two files": ({"files": [("file", ("a.txt", b"Eins")), ("file", ("b.txt", b"Zwei"))]}, 400, "one file"),
    "no form": ({"content": b"Hallo"}, 400, "multipart"),
    "broken form": ({"content": b"--cut\r\n\0\0\r\n", "headers": FORM}, 400, "multipart"),
    "cut off": ({"content": OPENING + b"Nur der Anfang", "headers": FORM}, 400, "incomplete"),
    "bad cover": ({"files": {"file": ("a.txt", b"Hallo")}, "data": {"cover": '{"tags": 1}'}}, 400, "tags"),
    "bad tag": (
        {"files": {"file": ("a.txt", b"Hallo")}, "data": {"cover": f'{{"tags": ["{"a" * 600}"]}}'}},
        400,
        "tag",
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_upload_is_refused_with_its_cause_and_nothing_is_stored(running, case):
    request, status, cause = BAD[case]
    before = contents(running)
    answer = running.api.post("/v1/documents", **request)
    assert (answer.status_code, answer.json()["error"]["code"]) == (status, status)
    assert cause in answer.json()["error"]["message"]
    assert contents(running) == before


def test_a_refusal_that_comes_while_the_file_is_still_sent_keeps_its_cause(running):
    with harness.Api(running.api.url, "wrong") as stranger:
        for _ in range(15):
            assert stranger.send_file(b"a" * LIMIT).status_code == 401
            assert running.api.send_file(b"a" * 2 * LIMIT).status_code == 413


def test_a_client_that_drops_in_mid_upload_leaves_nothing(running):
    before = contents(running)
    head = f"POST /v1/documents HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {harness.TOKEN}\r\n"
    head += f"Content-Type: {FORM['Content-Type']}\r\nContent-Length: {LIMIT}\r\n\r\n"
    for _ in range(10):
        with socket.create_connection(running.listener.getsockname()) as client:
            client.sendall(head.encode() + OPENING + note() * 20_000)
    with pytest.raises(grpc.RpcError, match="incomplete"):
        IngestServiceStub(running.channel("ingest")).Upload(iter([UploadRequest(chunk=note())]))
    assert contents(running) == before


def test_an_empty_folder_in_the_place_of_the_storage_is_not_written_to(running, tmp_path):
    running.api.upload(note())
    assert running.serve("ingest", storage_url=tmp_path, listen=f"unix:{running.folder}/other").wait(60) == 78
    assert not list(tmp_path.iterdir())


def test_a_file_that_a_crash_left_without_its_event_is_swept_and_no_other(running):
    orphan, unknown = (running.folder / f"files/originals/aa/aa{str(uuid.uuid4())[2:]}/a.pdf" for _ in range(2))
    for path in (orphan, unknown):
        path.parent.mkdir(parents=True)
        path.write_bytes(b"%PDF-")
    with psycopg.connect(running.database_url) as connection:
        connection.execute("INSERT INTO orphans VALUES (%s, now())", [orphan.parent.name])
    eventually(lambda: not orphan.parent.exists())
    assert unknown.exists()

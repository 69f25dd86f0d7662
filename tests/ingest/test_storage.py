import hashlib
import io
import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ablage_common.errors import CannotStart, Invalid, NotFound, Unavailable
from ablage_common.limits import MIB
from ablage_ingest.storage import check_s3_variables, open_storage
from tests import s3

# Past 5 MiB, a file goes to S3 in parts.
LARGE = random.Random(0).randbytes(11 * MIB)
KEYS = {"AWS_ACCESS_KEY_ID": "the-key", "AWS_SECRET_ACCESS_KEY": "the-secret", "AWS_SESSION_TOKEN": "the-session"}


@pytest.fixture(autouse=True)
def use(monkeypatch):
    """Sets variables. Until then, S3 is a port of this machine on which nothing listens."""

    def use(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    use({"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"})
    use({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3.free_port()}"})
    return use


@pytest.fixture(scope="module", params=["folder", *s3.SERVERS])
def server(request):
    if request.param == "folder":
        yield None
    else:
        with s3.server(request.param) as server:
            yield server


@pytest.fixture
def home(server, tmp_path, use):
    """An empty folder or bucket."""
    if server is None:
        return str(tmp_path)
    use(server.variables)
    return f"s3://{server.new_bucket()}"


@pytest.fixture
def storage(home):
    return open_storage(f"{home}/archive")


def content(storage, key):
    size, chunks = storage.read(key)
    whole = b"".join(chunks)
    assert len(whole) == size
    return whole


@contextmanager
def answering(use, answer):
    """An S3 server that gives `answer(request)`, a status and a body, to every GET."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        use(KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"})
        try:
            yield open_storage("s3://bucket")
        finally:
            server.shutdown()


@pytest.mark.parametrize("size", [0, 1, 5 * MIB, len(LARGE)])
def test_a_file_comes_back_as_it_went_in(storage, size):
    storage.put("originals/a/file.pdf", io.BytesIO(LARGE[:size]))
    assert content(storage, "originals/a/file.pdf") == LARGE[:size]
    assert storage.sha256("originals/a/file.pdf") == hashlib.sha256(LARGE[:size]).hexdigest()


def test_a_file_can_be_replaced(storage):
    storage.put("a/file", b"damaged")
    storage.put("a/file", b"mended")
    assert content(storage, "a/file") == b"mended"


def test_writers_of_one_key_leave_one_whole_file(storage):
    versions = [bytes([number]) * 50_000 for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda version: storage.put("a/file", version), versions))
    assert content(storage, "a/file") in versions


def test_a_missing_file_is_not_found(storage):
    with pytest.raises(NotFound, match="missing from storage"):
        storage.read("a/file")


def test_a_missing_store_is_an_outage_and_not_a_lost_file(server, home, storage):
    if server:
        server.client.delete_bucket(Bucket=home.removeprefix("s3://"))
    else:
        shutil.rmtree(f"{home}/archive")
    with pytest.raises(Unavailable, match=r"NoSuchBucket|No such file"):
        storage.read("a/file")


def test_removing_a_folder_spares_those_whose_names_start_alike(storage):
    for key in ("o/a/one", "o/a/two", "o/ab/three"):
        storage.put(key, b"x")
    storage.remove_folder("o/a")
    storage.remove_folder("o/a")
    assert list(storage.keys("o")) == ["o/ab/three"]


def test_archives_in_one_place_do_not_see_each_other(home, storage):
    storage.put("o/file", b"x")
    assert list(open_storage(f"{home}/archive2").keys("o")) == []
    assert list(open_storage(f"{home}/archive/").keys("o")) == ["o/file"]


def test_a_write_that_breaks_off_leaves_nothing(server, home, storage, tmp_path):
    class Breaking(io.BytesIO):
        def read(self, size=-1):
            if self.tell() > 6 * MIB:
                raise OSError(5, "Input/output error")
            return super().read(size)

    with pytest.raises(Unavailable):
        storage.put("o/file", Breaking(LARGE))
    assert list(storage.keys("o")) == []
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    if server:
        assert "Uploads" not in server.client.list_multipart_uploads(Bucket=home.removeprefix("s3://"))


@pytest.mark.parametrize("key", ["", "/etc/passwd", "../archive2/file", "a/../..", "a//b", "a\0"])
def test_a_key_cannot_lead_out_of_the_store(storage, key):
    for action in (storage.read, storage.remove_folder, lambda key: storage.put(key, b"x")):
        with pytest.raises(Invalid):
            action(key)


@pytest.mark.slow
def test_a_file_of_500_mb_passes_through_in_less_than_50_mb(home, tmp_path):
    program = f"""
import resource, sys
from ablage_ingest.storage import open_storage
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
storage = open_storage({home!r})
storage.put("small", b"x")
before = peak()
with open({str(tmp_path / "source")!r}, "w+b") as file:
    file.truncate(500_000_000)
    storage.put("large", file)
assert sum(map(len, storage.read("large")[1])) == 500_000_000
print(peak() - before)
"""
    # Through a shell, since a process's peak starts at the size of the one that it was forked from.
    growth = int(subprocess.check_output(["sh", "-c", '"$0" -c "$1"; exit', sys.executable, program]))
    print(f"grew by {growth / 1e6:.0f} MB")
    assert 0 < growth < 50_000_000


@pytest.mark.s3
def test_a_wrong_secret_is_named_as_the_cause(use):
    with s3.server("real") as server:
        use(server.variables | {"AWS_SECRET_ACCESS_KEY": "wrong"})
        with pytest.raises(Unavailable, match="403 Forbidden, SignatureDoesNotMatch"):
            open_storage(f"s3://{server.new_bucket()}").put("file", b"x")


def test_an_error_repeats_neither_credentials_nor_the_files_name(use):
    def refuse(request):
        return 403, f"<Error><Code>SignatureDoesNotMatch</Code>{' '.join(request.headers.values())}</Error>"

    with answering(use, refuse) as storage, pytest.raises(Unavailable) as refusal:
        storage.read("o/Diagnose.pdf")
    assert "(S3 answered 403 Forbidden, SignatureDoesNotMatch)" in str(refusal.value)
    assert not any(secret in str(refusal.value) for secret in [*KEYS.values(), "Diagnose"])


def test_a_busy_server_is_asked_again(use):
    answers = iter([(503, "<Error><Code>SlowDown</Code></Error>"), (200, "content")])
    with answering(use, lambda request: next(answers)) as storage:
        assert content(storage, "file") == b"content"


def test_a_server_that_is_down_is_an_outage():
    with pytest.raises(Unavailable, match="Connection refused"):
        open_storage("s3://bucket").put("file", b"x")


def test_an_original_in_a_folder_is_read_only(tmp_path):
    open_storage(str(tmp_path)).put("o/file", b"x")
    assert (tmp_path / "o/file").stat().st_mode & 0o777 == 0o400


@pytest.mark.parametrize("url", ["{}/a b", " {}/a b\n", "file://{}/a%20b", "file:{}/a b", "a b", "~/a b"])
def test_a_folder_can_be_named_in_any_usual_way(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    open_storage(url.format(tmp_path)).put("file", b"x")
    assert (tmp_path / "a b/file").exists()


@pytest.mark.parametrize(
    "url",
    ["s3:/b", "s3:b", "s3//b", "s3;//b", "s4://b", "s3://", "https://s3.example.org/b", "s3://k:hush@b", "file://b/c"],
)
def test_a_mistyped_address_does_not_become_a_folder(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CannotStart, match="must be s3://bucket/prefix") as refusal:
        open_storage(url)
    assert "hush" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_stops_the_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CannotStart, match="Not a directory"):
        open_storage(f"{tmp_path}/file/archive")


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({}, "needs AWS_ACCESS_KEY_ID"),
        (KEYS | {"AWS_ACCESS_KEY_ID": "key\n"}, "AWS_ACCESS_KEY_ID is empty, or holds"),
        (KEYS | {"AWS_ENDPOINT_URL": ""}, "AWS_ENDPOINT_URL is empty"),
        (KEYS | {"AWS_ENDPOINT_URL": "minio:9000"}, "must be an address"),
        (KEYS | {"AWS_ENDPOINT_URL": "https://user:password@minio"}, "no user or password"),
    ],
)
def test_variables_that_cannot_work_are_named(variables, complaint):
    with pytest.raises(CannotStart, match=complaint):
        check_s3_variables(variables)

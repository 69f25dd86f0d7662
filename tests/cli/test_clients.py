import json
import os
import secrets
import signal
import socket
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import psutil
import pytest

from tests import harness, paper


def word():
    return "".join(secrets.choice("bcdfghklmnprstvwz") + secrets.choice("aeiou") for _ in range(7))


def test_add_takes_folders_and_sums_up_what_became_of_the_files(archive, tmp_path):
    (tmp_path / "2024").mkdir()
    content = paper.text_pdf(f"Ein Brief an {word()}")
    files = {"a.pdf": content, "2024/copy.pdf": content, "2024/empty.pdf": b"", ".DS_Store": b"\0", "~$a.docx": b"\0"}
    files[os.fsdecode(b"Gr\xfc\xdfe.txt")] = f"Notiz für {word()}".encode()
    for name, written in files.items():
        (tmp_path / name).write_bytes(written)
    result = archive.cli("add", tmp_path, tmp_path / "missing.pdf", "--wait", "--tag", "Haus", "--json")
    answer = json.loads(result.stdout)
    assert (result.returncode, answer["new"], answer["duplicate"], answer["refused"]) == (1, 2, 1, 2)
    documents = [each["document"] for each in answer["files"] if each["document"]]
    assert [(document["status"], document["tags"]) for document in documents] == [("filed", ["Haus"])] * 3

    again = archive.cli("add", tmp_path / "a.pdf")
    assert (again.returncode, again.stdout.splitlines()[-1]) == (0, "0 new, 1 duplicate, 0 refused")


def test_add_that_waits_fails_when_a_document_does(archive, tmp_path):
    (tmp_path / "locked.pdf").write_bytes(paper.locked_pdf(word(), "secret"))
    result = archive.cli("add", "--wait", tmp_path)
    assert result.returncode == 1
    assert "password" in result.stdout and "1 failed" in result.stdout


def test_a_document_is_found_shown_and_reprocessed_by_its_short_id(archive):
    rare = word()
    document_id = archive.file(f"Die Heizung von {rare} ist defekt".encode(), "note.txt")["id"]
    archive.file(f"Die Heizung von {rare} ist repariert".encode(), "note.txt")
    archive.patch(f"/v1/documents/{document_id}", json={"title": "[bold]Titel[/bold] \x1b[2J"})

    found = archive.cli("search", rare, "-repariert").stdout
    assert document_id[:8] in found and "1 of 1" in found
    for shown in (found, archive.cli("show", document_id[:8]).stdout, archive.cli("events", document_id[:8]).stdout):
        assert "[bold]Titel[/bold]" in shown and "\x1b" not in shown
    assert json.loads(archive.cli("show", document_id[:6], "--json").stdout) == archive.document(document_id)
    assert archive.cli("reprocess", document_id[:8]).stdout == "Queued for the stage enrich.\n"


def test_tokens_are_created_listed_and_revoked(archive):
    name = word()
    with harness.Api(archive.url, archive.cli("token", "create", name, "--scope", "write").stdout.strip()) as user:
        assert user.get("/v1/caller").json() == {"name": name, "scope": "write"}
        assert name in archive.cli("token", "list").stdout
        assert archive.cli("token", "revoke", name).returncode == 0
        refused = user.cli("status")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "unknown or revoked" in refused.stderr


def test_doctor_shows_what_the_services_report(archive):
    result = archive.cli("doctor")
    assert result.returncode == 0
    assert "deu+eng" in result.stdout and "storage" in result.stdout


def test_the_local_token_is_not_sent_to_another_address(archive):
    with socket.create_server(("127.0.0.1", 0)) as other:
        env = harness.environment(data_dir=archive.folder.path, url=f"http://127.0.0.1:{other.getsockname()[1]}")
        archive.folder.token.write_text(archive.token)
        result = subprocess.run([*harness.ABLAGE, "status"], env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "ABLAGE_TOKEN" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", ""], "is empty"),
        (["show", "."], "no document with the id '.'"),
        (["events", os.fsdecode(b"\xfc")], "no document with the id"),
        (["search", os.fsdecode(b"Gr\xfc\xdfe")], "not UTF-8"),
    ],
)
def test_an_odd_argument_gets_one_line_that_names_it(archive, arguments, cause):
    result = archive.cli(*arguments)
    assert result.returncode and cause in result.stderr and result.stderr.count("\n") == 1


def test_an_address_that_serves_a_web_page_gets_a_plain_message(tmp_path):
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1/status").write_text("<h1>Please sign in</h1>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with harness.Api(f"http://127.0.0.1:{server.server_port}") as stranger:
            result = stranger.cli("status")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Is ABLAGE_URL the archive's address?" in result.stderr


@pytest.mark.parametrize(("token", "cause"), [("", "There is no token for"), ("very\nsecret", "Check ABLAGE_TOKEN")])
def test_a_missing_or_broken_token_is_named_and_not_shown(archive, token, cause):
    with harness.Api(archive.url, token) as user:
        result = user.cli("status")
    assert result.returncode == 1 and cause in result.stderr and "secret" not in result.stderr


def test_ctrl_c_ends_a_command_quietly_with_the_shells_code():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = harness.environment(token="any", url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        process = subprocess.Popen([*harness.ABLAGE, "status"], env=env, stderr=subprocess.PIPE)
        with process, silent.accept()[0] as connection:
            connection.recv(1)
            # Python overlooks a signal that comes just as it enters a blocking call.
            harness.eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
            process.send_signal(signal.SIGINT)
            assert (process.stderr.read(), process.wait()) == (b"", 130)


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [(["--help"], set()), (["search", "--json"], {"httpx"}), (["status"], {"httpx", "rich.console"})],
)
def test_a_command_loads_only_the_libraries_that_it_needs(archive, arguments, needed):
    env = harness.environment(url=archive.url, token=archive.token, PYTHONPROFILEIMPORTTIME=1)
    result = subprocess.run([*harness.ABLAGE, *arguments], env=env, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert loaded & {"grpc", "google.protobuf", "httpx", "pydantic", "pygments", "rich.console", "sqlalchemy"} == needed

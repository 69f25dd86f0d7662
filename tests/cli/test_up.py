import os
import signal
import socket
import subprocess
import uuid

import psutil
import pytest

from tests import harness, paper
from tests.harness import ABLAGE, Api, eventually


def letter():
    return paper.text_pdf(f"Dieser Brief hat die Nummer {uuid.uuid4().int}")


def run(*arguments, **settings):
    env = harness.environment(**settings)
    return subprocess.run([*ABLAGE, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=120)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def test_it_prints_its_address_serves_local_clients_and_leaves_nothing_behind(tmp_path):
    # The default data folder, below a home that is closed to other users, and too deep for a socket's path.
    home = {"XDG_DATA_HOME": tmp_path / ("Büro " * 25).strip()}
    home["XDG_DATA_HOME"].mkdir(mode=0o700)
    command = [*ABLAGE, "up", "--port", "0"]
    with subprocess.Popen(command, env=harness.environment(**home), stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline().split() for _ in range(5)]
            (_, url), (_, token) = lines[2:4]
            assert lines[4][-1] == f"{url}/signin?token={token}"
            with Api(url, token) as api:
                assert api.file(paper.scan_pdf("Ein Scan"))["status"] == "filed"
            assert "1 filed" in run("status", **home).stdout
            started, sockets = descendants(process), (home["XDG_DATA_HOME"] / "ablage/sockets").resolve()
            listening = {c.laddr.ip for each in started for c in each.net_connections() if c.status == "LISTEN"}
            assert listening == {"127.0.0.1"}
            assert (home["XDG_DATA_HOME"] / "ablage/token").stat().st_mode & 0o077 == 0
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    eventually(lambda: all_gone(started), 10)
    assert not sockets.exists()


def test_it_starts_again_after_sigkill_with_all_that_it_acknowledged(tmp_path):
    with harness.up(tmp_path, lease_seconds=3, backoff_seconds=0.05) as api:
        uploads = {api.upload(content): content for content in (letter() for _ in range(10))}
        started = descendants(api.process)
        api.process.kill()
    with harness.up(tmp_path, lease_seconds=3, backoff_seconds=0.05, PGPORT=1) as api:
        for document_id, content in uploads.items():
            assert api.settled(document_id)["status"] == "filed"
            assert api.get(f"/v1/documents/{document_id}/original").content == content
    assert all_gone(started)


def test_a_revoked_token_is_not_announced_and_a_stale_lock_is_no_hindrance(tmp_path):
    with harness.up(tmp_path) as api:
        api.post("/v1/tokens", json={"name": "anna", "scope": "admin"}).raise_for_status()
        api.delete("/v1/tokens/admin").raise_for_status()
    (tmp_path / "postgres/postmaster.pid").write_text(f"{os.getpid()}\n")
    command, env = [*ABLAGE, "up", "--port", "0"], harness.environment(token=harness.TOKEN, data_dir=tmp_path)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        printed = "".join(process.stdout.readline() for _ in range(5))
        process.terminate()
    assert "revoked" in printed and harness.TOKEN not in printed


def test_workers_and_the_gateway_get_no_database_or_storage_settings(archive):
    children = {child.cmdline()[-1]: child for child in psutil.Process(archive.process.pid).children()}
    for name in ("work", "gateway"):
        assert not children[name].environ().keys() & {"ABLAGE_DATABASE_URL", "ABLAGE_STORAGE_URL", "ABLAGE_TOKEN"}


def test_a_data_folder_in_use_gets_a_plain_message(archive):
    result = run("up", "--data-dir", archive.folder.path, "--port", 0)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "is in use by another" in result.stderr
    assert archive.ready() and archive.folder.url.exists()


def test_a_taken_port_gets_a_plain_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("up", "--data-dir", tmp_path, "--port", taken.getsockname()[1])
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "already in use. Choose another with --port" in result.stderr


def test_an_address_that_cannot_be_listened_on_is_named(tmp_path):
    result = run("up", "--data-dir", tmp_path, "--port", 0, "--host", "::1::")
    assert result.returncode == 1 and "Choose another with --host" in result.stderr
    result = run("serve", "gateway", listen="127.0.0.1:99999", service_token=harness.SERVICE_TOKEN)
    assert (result.returncode, result.stderr.count("\n")) == (78, 1) and "ABLAGE_LISTEN" in result.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ocr_languages": "deu+xyz"}, "xyz"),
        ({"max_attempts": "many"}, "ABLAGE_MAX_ATTEMPTS"),
        ({"database_url": "garbage"}, "ABLAGE_DATABASE_URL"),
        ({"token": "pässwort"}, "ABLAGE_TOKEN"),
    ],
)
def test_a_setting_that_cannot_work_stops_it_with_its_cause(tmp_path, database_url, settings, cause):
    result = run("up", "--data-dir", tmp_path, "--port", 0, **{"database_url": database_url} | settings)
    assert result.returncode == 1
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_the_demo_files_the_samples_and_shows_a_trail_and_a_search(tmp_path):
    result = run("demo", TMPDIR=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "3 of 3" in result.stdout and "DocumentFiled" in result.stdout
    assert "p. 1:" in result.stdout.split("$ ablage search Rechnung")[1]
    assert not list(tmp_path.iterdir())

import io
import json
import os
import re
import shutil
import socketserver
import ssl
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests import paper, s3
from tests.deploy.cluster import cluster, production_secrets
from tests.deploy.manifests import ROOT, VARIANTS, container, render

BUILD = [sys.executable, ROOT / "deploy/build_image.py"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
LETTER = "Sehr geehrte Frau Beispiel, für die Wartung Ihrer Heizung berechnen wir Ihnen den folgenden Betrag."


@contextmanager
def engine(folder, *steps):
    """A stand-in for a Docker engine, which answers a build with these steps. Gives the build and its variables."""
    build = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"ApiVersion": "1.44"})

        def do_POST(self):
            context = io.BytesIO(self.rfile.read(int(self.headers["Content-Length"])))
            with tarfile.open(fileobj=context) as files:
                build.update(parse_qs(urlsplit(self.path).query), files=files.getnames())
            self.answer(*steps)

        def answer(self, *messages):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
            for chunk in [*(json.dumps(message).encode() for message in messages), b""]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    with socketserver.UnixStreamServer(f"{folder}/engine", Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield build, {"DOCKER_HOST": f"unix://{folder}/engine", "HOME": str(folder)}
        finally:
            server.shutdown()


def test_an_engine_that_answers_gets_the_build_and_only_the_sources(tmp_path_factory):
    with engine(tmp_path_factory.mktemp("e"), {"stream": "Step 1\n"}) as (build, variables):
        said = subprocess.check_output([*BUILD, "--tag=mine:1", "--languages=deu+chi_sim"], env=variables, text=True)
    assert said == "Step 1\nBuilt mine:1\n"
    assert (build["t"], json.loads(*build["buildargs"])) == (["mine:1"], {"LANGUAGES": "deu chi-sim"})
    tops = {name.split("/")[0] for name in build["files"]} - {".dockerignore"}
    assert tops == {"Dockerfile", "README.md", "pyproject.toml", "requirements.txt", "protos", "samples", "services"}


def test_a_step_that_fails_fails_the_build(tmp_path_factory):
    with engine(tmp_path_factory.mktemp("e"), {"error": "no such package"}) as (_, variables):
        result = subprocess.run(BUILD, env=variables, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "The build failed: no such package\n")


def test_the_image_has_the_system_packages_that_an_installation_has():
    packages = re.search(r"^debian=\((.*?)\)", (ROOT / "scripts/install.sh").read_text(), re.M | re.S)[1].split()
    languages = [f"tesseract-ocr-{name}" for name in re.search('LANGUAGES="(.*)"', DOCKERFILE)[1].split()]
    assert set(packages) - {*DOCKERFILE.split(), *languages} == {"postgresql"}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Its files and its configuration. The base is made from Debian's packages, so no registry is needed."""
    if not (os.geteuid() == 0 and shutil.which("buildah") and shutil.which("mmdebstrap")):
        pytest.skip("needs root, buildah and mmdebstrap")
    folder = tmp_path_factory.mktemp("image")
    (folder / "storage.conf").write_text(f'[storage]\ndriver="vfs"\ngraphroot="{folder}/store"\nrunroot="{folder}/run"')
    variables = os.environ | {
        "CONTAINERS_STORAGE_CONF": f"{folder}/storage.conf",
        "DOCKER_HOST": f"unix://{folder}/none",
    }

    def run(*command):
        return subprocess.check_output(command, env=variables, text=True).strip()

    run("mmdebstrap", "--variant=minbase", re.search(r"debian:(\w+)-slim", DOCKERFILE)[1], folder / "base.tar")
    base = run("buildah", "from", "scratch")
    run("buildah", "add", base, folder / "base.tar", "/")
    # pip trusts the authorities that this machine trusts.
    run("buildah", "copy", base, ssl.get_default_verify_paths().cafile, "/etc/authorities.pem")
    run("buildah", "config", "--env=PIP_CERT=/etc/authorities.pem", "--env=PATH=/usr/sbin:/usr/bin", base)
    run("buildah", "commit", "--rm", base, "localhost/base")
    print(run(*BUILD, "--base=localhost/base", "--tag=localhost/ablage"))
    configuration = json.loads(run("buildah", "inspect", "--type=image", "localhost/ablage"))["OCIv1"]["config"]
    yield Path(run("buildah", "mount", run("buildah", "from", "--pull-never", "localhost/ablage"))), configuration
    shutil.rmtree(folder)


def within(image, database_sockets):
    """Runs a pod in the image's files, read-only, as the manifest's user and with no capabilities."""
    root, configuration = image

    def runtime(pod, variables, mounts):
        user = "{runAsUser}:{runAsGroup}".format_map(pod["spec"]["securityContext"])
        assert user == configuration["User"]
        for folder in mounts.values():
            folder.chmod(0o777)
        binds = mounts | {"/dev": "/dev", "/proc": "/proc", "/mnt": database_sockets}
        steps = [
            f"mount --bind {root} {root}",
            f"mount -o remount,bind,ro {root}",
            *(f"mount --rbind {folder} {root}{path}" for path, folder in binds.items()),
            f'exec {shutil.which("chroot")} --userspec={user} --groups= {root} setpriv --no-new-privs "$@"',
        ]
        command = ["unshare", "--mount", "sh", "-ec", "\n".join(steps), "sh", *configuration["Entrypoint"]]
        # tini is not process 1 here.
        own = dict(entry.split("=", 1) for entry in configuration["Env"]) | {"HOME": "/tmp", "TINI_SUBREAPER": "1"}
        return [*command, *container(pod)["args"]], own | variables

    return runtime


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_services_run_from_the_image_and_file_a_scan(image, variant, postgres):
    start, _, sockets = postgres.new_database().partition("?host=")
    Path(sockets).chmod(0o711)
    url = f"{start}?host=/mnt"
    with s3.server("moto") as server:
        small = {"ablage-database": {"password": "unused"}}
        secrets = small if variant == "small" else production_secrets(url, server, server.new_bucket())
        with cluster(render(VARIANTS[variant]), secrets, within(image, sockets), ABLAGE_DATABASE_URL=url) as running:
            running.apply(gateway=1, extract=1)
            with running.ready("ablage-gateway")[0].api() as api:
                files = {"scan.pdf": paper.scan_pdf(LETTER), "photo.heic": paper.image_file(LETTER, "HEIF")}
                for name, content in files.items():
                    document = api.file(content, name)
                    assert (document["status"], document["has_preview"]) == ("filed", True)
                    assert document["id"] in api.search("Heizung")
                    assert api.get(f"/v1/documents/{document['id']}/original").content == content
            for pod in reversed(running.pods):
                status = Path(f"/proc/{pod.process.pid}/status").read_text()
                assert "Uid:\t10001\t10001" in status and "CapEff:\t0000000000000000" in status
                assert os.statvfs(f"/proc/{pod.process.pid}/root/opt").f_flag & os.ST_RDONLY
                pod.terminate()
                assert pod.exit_code() == 0

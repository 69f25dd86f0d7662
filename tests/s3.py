"""S3 servers for tests: moto's, or the real one that scripts/test-s3.sh has started."""

import os
import socket
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager

import boto3
import pytest

from ablage_cli.local.children import spawn
from tests.harness import eventually

SERVERS = ["moto", pytest.param("real", marks=pytest.mark.s3)]


class Server:
    def __init__(self, endpoint, key, secret):
        self.variables = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        self.client = boto3.Session(key, secret, region_name="us-east-1").client("s3", endpoint_url=endpoint)
        eventually(lambda: listens(int(endpoint.rpartition(":")[2])))

    def new_bucket(self):
        name = uuid.uuid4().hex
        self.client.create_bucket(Bucket=name)
        return name

    def keys(self, bucket):
        return [entry["Key"] for entry in self.client.list_objects_v2(Bucket=bucket).get("Contents", [])]


@contextmanager
def server(kind):
    if kind == "real":
        real = Server(*(os.environ[f"TEST_S3_{name}"] for name in ("ENDPOINT", "KEY", "SECRET")))
        with closing(real.client):
            yield real
        return
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host=127.0.0.1", f"--port={port}"]
    with spawn(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            moto = Server(f"http://127.0.0.1:{port}", "tests", "the-secret-of-the-tests")
            with closing(moto.client):
                yield moto
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0

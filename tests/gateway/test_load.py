"""Bad input in bulk, and many clients at once."""

import asyncio
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pytest

from tests import harness, paper


@pytest.fixture(scope="module")
def running(postgres):
    with harness.services(postgres.new_database()) as services:
        yield services


def test_two_hundred_clients_at_once_get_an_answer_or_a_time_to_come_back(running):
    async def client(http, number):
        upload = await http.post("/v1/documents", files={"file": f"Notiz {number} {uuid.uuid4()}".encode()})
        return [upload, await http.get("/v1/documents", params={"q": "Notiz"}), await http.get("/v1/status")]

    async def crowd():
        options = {"headers": running.api.headers, "timeout": 120, "trust_env": False, "verify": False}
        async with httpx.AsyncClient(base_url=running.api.url, limits=httpx.Limits(), **options) as http:
            return await asyncio.gather(*(client(http, number) for number in range(200)))

    before = running.api.get("/v1/status").json()["counts"]["processing"]
    answers = [answer for three in asyncio.run(crowd()) for answer in three]
    refused = [answer for answer in answers if not answer.is_success]
    assert all(answer.status_code in (429, 503) and "retry-after" in answer.headers for answer in refused)
    created = sum(answer.status_code == 201 for answer in answers)
    assert running.api.get("/v1/status").json()["counts"]["processing"] - before == created > 0


@pytest.mark.parametrize("examples", [4, pytest.param(200, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])])
def test_schemathesis_finds_no_server_error(running, tmp_path, examples):
    # With ids that exist, its requests get past "not found".
    ids = [running.api.upload(paper.text_pdf(f"Brief {uuid.uuid4().int}")) for _ in range(3)]
    settings = (
        f'[dictionaries.ids]\nvalues = {ids}\n[parameters]\n"path.id" = {{ dictionary = "ids", probability = 0.8 }}\n'
    )
    (tmp_path / "schemathesis.toml").write_text(settings)
    phases = "fuzzing" if examples < 100 else "coverage,fuzzing"
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    options = f"--max-examples {examples} --phases {phases} --checks {checks} --seed 1 --no-color".split()
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{running.api.url}/openapi.json", *options]
    command += ["--header", f"Authorization: Bearer {running.api.token}", "--suppress-health-check", "all"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
    assert running.api.ready()

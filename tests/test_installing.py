"""What a stranger does: install it outside the checkout, and follow the README and the docs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import harness, paper

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    run(UV, "build", "--quiet", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"ablage @ git+file://{ROOT}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_it_installs_and_runs_outside_the_checkout(tmp_path, source, monkeypatch):
    python = tmp_path / "venv/bin/python"
    run(UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv")
    run(
        UV, "pip", "install", "--quiet", "--python", python, "--constraint", ROOT / "requirements.txt", source(tmp_path)
    )
    assert str(tmp_path) in run(python, "-P", "-c", "import ablage_events; print(ablage_events.__file__)")
    assert "3 of 3" in run(python.with_name("ablage"), "demo", cwd=tmp_path)

    monkeypatch.setattr(sys, "executable", str(python))
    with harness.up(tmp_path / "data") as api:
        page = api.get("/signin", params={"token": api.token}, follow_redirects=True).raise_for_status().text
        assets = re.findall(r'(?:href|src)="(/static/[^"#]+)', page)
        assert assets and all(api.get(asset).is_success for asset in assets)


def test_the_readmes_commands_lead_to_a_searched_document(archive):
    [commands] = [block for block in blocks("README.md", "sh") if "ablage add" in block]
    env = harness.environment(url=archive.url, token=archive.token)
    assert "p. 1:" in run("bash", "-ec", commands.replace(".venv/bin", str(UV.parent)), cwd=ROOT, env=env)


def test_every_make_target_and_page_that_the_docs_name_exists():
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        assert set(re.findall(r"(?:`|^)make ([\w-]+)", text, re.MULTILINE)) <= targets, page
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (page.parent / link).exists(), (page, link)


def test_the_docs_map_each_scenario_to_a_test_that_exists():
    named = re.findall(r"`(test_\w+\.py)::(\w+)`", (ROOT / "docs/architecture.md").read_text())
    assert len(set(named)) == 18
    for file, test in named:
        assert f"def {test}(" in (ROOT / "tests/scenarios" / file).read_text()


def test_the_docs_example_of_a_grpc_client_runs(archive, tmp_path):
    document_id = archive.file(paper.text_pdf(f"Die Rechnung {os.getpid()} ist bezahlt"))["id"]
    (tmp_path / "service-token").write_text(harness.SERVICE_TOKEN)
    shutil.copy(archive.folder.sockets, tmp_path, follow_symlinks=False)
    [example] = blocks("docs/api.md", "python")
    printed = run(sys.executable, "-c", example, env=harness.environment(data_dir=tmp_path))
    assert printed.endswith("6 DocumentCorrected system:my-script\n")
    assert archive.document(document_id)["note"] == "Paid"

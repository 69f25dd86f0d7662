"""How long it takes to move 5,000 documents over from paperless-ngx, against adding such files afresh."""

import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import stock
from benchmarks.table import Row
from tests import harness, paper
from tests.paperless import Export


def export_of(seed, count):
    """One-page letters of about 300 words, with tags, a correspondent, and now and then a note and an amount."""
    export = Export()
    tags, correspondents = stock.labels(seed)
    tags = {name: export.add("tag", name=name) for name in tags}
    correspondents = {name: export.add("correspondent", name=name) for name in correspondents}
    amount = export.add("customfield", name="Betrag")
    for number in range(count):
        state, text = stock.letter(seed, number)
        letter = state.document
        key = export.document(
            paper.text_pdf(text),
            content=text,
            title=letter.title,
            created=letter.doc_date,
            tags=[tags[name] for name in letter.tags],
            correspondent=correspondents[letter.correspondent],
        )
        if number % 5 == 0:
            export.add("note", document=key, note=letter.summary, created="2024-03-20T11:00:00Z")
            export.add("customfieldinstance", document=key, field=amount, value_monetary=f"EUR{number}.00")
    return export


def timed(api, *arguments):
    """The command's JSON, its seconds and its largest resident memory in MiB."""
    env, started, peak = harness.environment(url=api.url, token=api.token), time.perf_counter(), 0
    with tempfile.TemporaryFile() as answer:
        command = [*harness.ABLAGE, *map(str, arguments), "--json"]
        process = psutil.Popen(command, env=env, stdout=answer, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        answer.seek(0)
        return json.load(answer), seconds, peak / 2**20


def run(seed, quick):
    count, fresh = (200, 30) if quick else (5000, 200)
    with tempfile.TemporaryDirectory() as name, harness.up(Path(name) / "data") as api:
        folder = Path(name)
        export = export_of(seed, count).write(folder / "export", zipped=True)
        (folder / "fresh").mkdir()
        for number in range(count, count + fresh):
            (folder / f"fresh/{number}.pdf").write_bytes(paper.text_pdf(stock.letter(seed, number)[1]))

        summary, seconds, _ = timed(api, "import", "paperless", export, "--dry-run")
        yield Row(f"Dry run over a zip of {count:,} documents", f"{seconds:.1f} s for {summary['ready']:,}")

        started = time.perf_counter()
        summary, seconds, memory = timed(api, "import", "paperless", export)
        found = api.search(stock.reference(count - 1))
        measured = f"{seconds:.1f} s, {summary['new'] / seconds:.0f} a second"
        yield Row("Import, until all are searchable", measured, "all come in", summary["new"] == count and bool(found))
        yield Row("Memory of the import command", f"{memory:.0f} MiB")
        harness.eventually(lambda: not api.get("/v1/status").json()["counts"]["processing"], seconds=3600, pause=0.5)
        filing = time.perf_counter() - started
        yield Row("Import, until all have a preview and are filed", f"{filing:.1f} s, {count / filing:.0f} a second")

        summary, again, _ = timed(api, "import", "paperless", export)
        measured = f"{again:.1f} s, {summary['new']} new"
        yield Row("The same import again", measured, "0 new", summary["present"] == count)

        _, adding, _ = timed(api, "add", folder / "fresh", "--wait")
        yield Row("Filing by import, against `ablage add`", f"{(count / filing) / (fresh / adding):.1f} times the rate")

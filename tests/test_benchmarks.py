import pytest

from benchmarks import __main__ as bench
from benchmarks import appends, queue
from benchmarks.table import Row


def test_a_benchmark_that_fails_is_named_in_the_table_and_the_others_still_run(monkeypatch, capsys):
    def breaking(seed, quick):
        yield Row("first", "1 ms")
        raise RuntimeError("it broke\nin two")

    monkeypatch.setattr(appends, "run", breaking)
    monkeypatch.setattr(queue, "run", lambda seed, quick: [Row("second", "9 ms", "2 ms", False)])
    assert bench.main(["appends", "queue"]) == 1
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [[cell.strip() for cell in line.split("|")[1:4]] for line in lines[2:]] == [
        ["appends", "first", "1 ms"],
        ["appends", "FAILED", "RuntimeError: it broke in two"],
        ["queue", "second", "9 ms"],
    ]
    assert bench.main(["queue"]) == 0


def test_an_unknown_benchmark_is_refused_before_any_runs(capsys):
    with pytest.raises(SystemExit, match="2"):
        bench.main(["intake", "intaek"])
    assert "no benchmark intaek" in capsys.readouterr().err

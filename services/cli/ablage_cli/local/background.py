"""Runs `ablage up` in the background, for the demo and the tests."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from ablage_cli.local.children import Process, spawn
from ablage_cli.local.folder import DataFolder
from ablage_cli.problems import Problem


@contextmanager
def archive(folder: DataFolder, settings: Mapping[str, str], log: IO[bytes] | None = None) -> Iterator[Process]:
    """On a free port, with none of the caller's own ABLAGE_ variables. The folder then holds its address."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ABLAGE_")}
    command = [sys.executable, "-P", "-m", "ablage_cli", "up", "--data-dir", str(folder.path), "--port", "0"]
    folder.url.unlink(missing_ok=True)
    with spawn(command, "TERM", env={**variables, **settings}, stdout=subprocess.DEVNULL, stderr=log) as process:
        try:
            while not (folder.url.exists() and folder.url.read_text()):
                if process.poll() is not None:
                    raise Problem("The archive did not start.")
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()

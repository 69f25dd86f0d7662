import os
import signal
import sys

import psutil
import pytest

from tests import harness, paper


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux hands a signal to the thread whose id it is sent to.")
def test_a_service_stops_whichever_of_its_threads_gets_the_signal(postgres):
    with harness.services(postgres.new_database()) as running:
        worker = running.work()
        running.api.file(paper.text_pdf("Sehr geehrte Frau Beispiel, wir danken Ihnen für den Auftrag."))
        for process in (worker, running.gateway, running.ingest, running.events):
            other = min(thread.id for thread in psutil.Process(process.pid).threads() if thread.id != process.pid)
            os.kill(other, signal.SIGTERM)
            assert process.wait(30) == 0

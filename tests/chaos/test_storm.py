import os
from collections import Counter

import pytest

from tests import harness
from tests.chaos.storm import FAULTS, SETTINGS, Storm

ONCE = ["DocumentReceived", "TextExtracted", "EnrichmentSkipped", "DocumentIndexed", "DocumentFiled"]
LONG = pytest.param(204, 2040, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])


@pytest.mark.parametrize(("faults", "documents"), [(len(FAULTS), 96), LONG])
def test_no_fault_loses_a_document_or_needs_a_person(tmp_path, faults, documents):
    seed = int(os.environ.get("CHAOS_SEED", 1))
    with harness.up(tmp_path, **SETTINGS) as api:
        storm = Storm(api, seed, faults, documents)
        storm.run()
        harness.eventually(
            lambda: api.ready() and not api.get("/v1/status").json().get("counts", {}).get("processing", 1), 600
        )

        assert len(storm.struck) == len(FAULTS)
        assert api.get("/v1/status").json()["counts"]["filed"] == len(storm.acknowledged) == documents
        spent = 0
        for document_id, (number, content) in storm.acknowledged.items():
            events = api.events(document_id)
            kinds = Counter(event["event_type"] for event in events)
            spent += kinds.pop("ProcessingFailed", 0)
            assert kinds == Counter(ONCE + ["OCRCompleted"] * (number % 20 == 0))
            assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
            assert api.get(f"/v1/documents/{document_id}/original").content == content
            assert f"Nummer {number} " in api.text(document_id)
        verified = api.cli("verify")
        assert verified.returncode == 0, verified.stdout
    print(f"\nSeed {seed}: {faults} faults, {documents} filed, {storm.sent_again} sent again, {spent} attempts spent")

from datetime import timedelta

from ablage.v1.status_service_pb2 import ReportCheckRequest
from ablage_events.api import status


def test_a_part_keeps_its_last_error_and_is_a_fault_once_it_falls_silent(store, monkeypatch):
    service = status.StatusService(store)
    for ok, detail in ((False, "The disk is full."), (True, "All is well.")):
        service.ReportCheck(ReportCheckRequest(check={"name": "storage", "ok": ok, "detail": detail}), None)
    [check] = service.read().checks
    assert (check.ok, check.silent, check.last_error) == (True, False, "The disk is full.")
    monkeypatch.setattr(status, "SILENT_AFTER", timedelta())
    [check] = service.read().checks
    assert (check.ok, check.silent) == (False, True)

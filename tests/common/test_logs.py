import json
import logging
from datetime import datetime

import pytest

from ablage_common import context
from ablage_common.logs import JsonFormatter, TextFormatter


def record(message="Done", error=None, **extra):
    fields = {"msg": message, "levelname": "INFO", "exc_info": error and (type(error), error, error.__traceback__)}
    return logging.makeLogRecord(fields | extra)


def entry(*arguments, **extra):
    (line,) = JsonFormatter("events").format(record(*arguments, **extra)).splitlines()
    return json.loads(line)


def test_an_entry_has_the_ids_of_its_context_and_never_the_token():
    with context.within(context.Context(user_token="secret", request_id="r1", document_id="d1")):
        found = entry()
        assert entry(document_id="d2")["document_id"] == "d2"
    assert datetime.fromisoformat(found.pop("time")).tzinfo
    assert found == {"level": "info", "service": "events", "message": "Done", "request_id": "r1", "document_id": "d1"}


def test_a_message_cannot_forge_an_entry():
    message = 'ü"}\n{"level": "error'
    assert entry(message)["message"] == message


@pytest.mark.parametrize("formatter", [JsonFormatter, TextFormatter])
def test_a_traceback_has_types_and_places_but_quotes_nothing(formatter):
    private = "Diagnose"
    with pytest.raises(ValueError) as raised:
        try:
            raise FileNotFoundError(2, "No such file", private)
        except OSError as error:
            raise ValueError(private) from error
    line = formatter("events").format(record(error=raised.value))
    assert line.index("test_logs.py") < line.index("FileNotFoundError: No such file") < line.rindex("ValueError")
    assert private not in line

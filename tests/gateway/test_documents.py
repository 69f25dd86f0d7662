import io
import uuid

import pytest
from PIL import Image

from tests import paper


def letter():
    return paper.text_pdf(f"Ihr Zeichen lautet {uuid.uuid4().int}.", "Dies ist das zweite Blatt.")


@pytest.fixture
def filed(archive):
    return archive.file(letter())


def patch(archive, document, **fields):
    return archive.patch(f"/v1/documents/{document['id']}", json=fields)


def test_json_has_snake_case_names_plain_numbers_and_its_empty_values(archive, filed):
    raw = archive.get(f"/v1/documents/{filed['id']}").text + archive.get(f"/v1/documents/{filed['id']}/events").text
    for part in ('"version":5,', '"page_count":2', '"tags":[]', '"failed_stage":""', '"needs_ocr":false', '"seq":1,'):
        assert part in raw


def test_text_original_and_preview_can_be_downloaded(archive):
    content = letter()
    path = f"/v1/documents/{archive.file(content)['id'][:8]}"
    text, original, preview = (archive.get(f"{path}/{part}") for part in ("text", "original", "preview"))
    assert text.headers["content-type"] == "text/plain; charset=utf-8"
    assert text.text.split("\f")[1].strip() == "Dies ist das zweite Blatt."
    assert (original.headers["content-type"], original.content) == ("application/pdf", content)
    assert Image.open(io.BytesIO(preview.content)).format == "JPEG"


def test_an_uploaded_page_is_never_served_as_one_and_its_name_stays_in_its_header(archive):
    page = f"<html><script>alert('{uuid.uuid4()}')</script></html>".encode()
    cover = '{"filename": "ü\\"; x=\\r\\nSet-Cookie: a.html"}'
    document = archive.post("/v1/documents", files={"file": page}, data={"cover": cover}).json()
    headers = archive.get(f"/v1/documents/{document['id']}/original").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == ("text/plain", "nosniff")
    assert headers["content-security-policy"].startswith("sandbox")
    assert headers["content-disposition"] == (
        "attachment; filename=\"___ x_Set-Cookie_ a.html\"; filename*=UTF-8''%C3%BC%22%3B%20x%3DSet-Cookie%3A%20a.html"
    )


def test_any_past_version_can_be_shown(archive, filed):
    patch(archive, filed, title="Neu")
    past = [archive.get(f"/v1/documents/{filed['id']}", params={"version": number}) for number in (1, 5, 0, 7)]
    assert past[0].json().items() >= {"version": 1, "status": "processing", "next_stage": "extract"}.items()
    assert past[1].json() == filed
    assert [answer.status_code for answer in past[2:]] == [404, 404]


def test_a_correction_changes_only_its_fields_and_names_its_actor(archive, filed):
    document = patch(archive, filed, title=" Mein\n Titel ", tags=["Haus", " haus", "", "Kfz"], note="a\r\nb").json()
    assert (document["title"], document["tags"], document["note"]) == ("Mein Titel", ["Haus", "Kfz"], "a\nb")
    assert (document["language"], document["origins"]["title"]) == (filed["language"], "person")
    assert (
        patch(archive, filed, tags=[], note=None).json().items()
        >= {"tags": [], "note": "", "title": "Mein Titel"}.items()
    )
    assert archive.events(filed["id"])[-1].items() >= {"event_type": "DocumentCorrected", "actor": "admin"}.items()


def test_a_stale_correction_gets_409(archive, filed):
    assert patch(archive, filed, title="Erster", expected_version=filed["version"]).status_code == 200
    assert patch(archive, filed, title="Zweiter", expected_version=filed["version"]).status_code == 409
    assert archive.document(filed["id"])["title"] == "Erster"


def test_corrections_outlive_reprocessing(archive, filed):
    mine = {"title": "Meins", "doc_date": "1999-12-31", "correspondent": "Oma", "summary": "Kurz", "language": "fr"}
    patch(archive, filed, **mine)
    archive.post(f"/v1/documents/{filed['id']}/reprocess", json={"from_stage": "extract"}).raise_for_status()
    assert archive.settled(filed["id"]).items() >= mine.items()
    assert archive.event_types(filed["id"]).count("TextExtracted") == 2


def test_bad_requests_say_what_is_wrong_and_change_nothing(archive, filed):
    path = f"/v1/documents/{filed['id']}"
    for answer, status, cause in [
        (patch(archive, filed), 400, "at least one field"),
        (patch(archive, filed, titel="x"), 400, "no field 'titel'"),
        (patch(archive, filed, title=" "), 400, "cannot be empty"),
        (patch(archive, filed, title="x" * 501), 400, "too long"),
        (patch(archive, filed, tags="Haus"), 400, "tags"),
        (patch(archive, filed, doc_date="31.12.2024"), 400, "YYYY-MM-DD"),
        (patch(archive, filed, doc_date="2023-02-29"), 400, "not a date"),
        (patch(archive, filed, custom_values={" ": "1"}), 400, "needs a name"),
        (patch(archive, filed, custom_values={"Nr": "1", "Nr ": "2"}), 400, "name of its own"),
        (patch(archive, filed, note="x" * 3_000_000), 413, "larger than"),
        (archive.patch(path, content=b"[" * 100_000), 400, "not valid JSON"),
        (archive.patch(path, content=b'{"title": "\\ud800"}'), 400, "does not fit"),
        (archive.post(f"{path}/reprocess", json={"from_stage": "scan"}), 400, "The stages are"),
        (archive.get(path, params={"version": "new"}), 400, "version"),
        (archive.get("/v1/documents", params={"tags": "x"}), 400, "no field 'tags'"),
        (archive.patch(f"{path}?expected_version=1", json={"note": "x"}), 400, "'expected_version' in the query"),
        (archive.request("DELETE", path, json={"expected_version": 1}), 400, "'expected_version' in the body"),
        (archive.post(f"{path}/reprocess?from_stage=extract"), 400, "'from_stage' in the query"),
        (archive.get(f"{path}/text?version=1"), 400, "'version' in the query"),
        (archive.post("/v1/documents?tag=Haus", files={"file": letter()}), 400, "'tag' in the query"),
        (archive.get(f"/v1/documents/{uuid.uuid4()}"), 404, "no document"),
        (archive.get("/v1/documents/nonsense/original"), 404, "no document"),
        (archive.get("/v1/nothing"), 404, "no such route"),
        (archive.put(path), 405, "method"),
    ]:
        assert (answer.status_code, answer.json()["error"]["code"]) == (status, status)
        assert cause in answer.json()["error"]["message"]
    assert archive.document(filed["id"]) == filed


@pytest.mark.parametrize(
    ("path", "methods"),
    [
        ("/v1/documents", "GET, HEAD, POST"),
        ("/v1/documents/abcdef", "DELETE, GET, HEAD, PATCH"),
        ("/v1/tags/rename", "POST"),
        ("/signin", "GET, HEAD, POST"),
    ],
)
def test_a_405_lists_every_method_of_the_path(archive, path, methods):
    answer = archive.put(path, headers={"Accept": "text/html"})
    assert (answer.status_code, answer.headers["Allow"]) == (405, methods)


@pytest.mark.parametrize("kind", ["tags", "correspondents"])
def test_labels_are_counted_renamed_and_merged(archive, kind):
    old, new = (f"{name} {uuid.uuid4()}" for name in ("Alt/x", "Neu"))
    fields = [{"tags": [old, new]}, {"tags": [old]}] if kind == "tags" else [{"correspondent": n} for n in (old, new)]
    for each in fields:
        patch(archive, archive.file(letter()), **each)

    def counts():
        return {label["name"]: label["count"] for label in archive.get(f"/v1/{kind}").json()[kind]}

    before = counts()
    assert archive.post(f"/v1/{kind}/rename", json={"name": old, "new_name": new}).json() == {"changed": before[old]}
    assert (before[new], counts()[new], old in counts()) == (1, 2, False)
    assert archive.post(f"/v1/{kind}/rename", json={"name": old, "new_name": new}).status_code == 404


@pytest.mark.parametrize("kind", ["tags", "correspondents"])
@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        (["Energie", "Strom"], "strom", ["Strom", "Strom"]),
        (["Energie", "STROM", "Strom", "Strom"], "strom", ["Strom", "STROM", "Strom", "Strom"]),
        (["Energie", "STROM", "Strom", "Strom"], "STROM", ["STROM", "STROM", "Strom", "Strom"]),
        (["strom"], "Strom", ["Strom"]),
        (["strom", "Strom"], " strom", ["strom", "Strom"]),
    ],
    ids=["another case", "the most used case", "the very case", "only its own case", "its own name"],
)
def test_a_rename_merges_whatever_the_case_and_writes_only_a_change(archive, kind, before, new, after):
    own = f" {uuid.uuid4()}"

    def labelled(name):
        return {"tags": [name + own]} if kind == "tags" else {"correspondent": name + own}

    documents = [patch(archive, archive.file(f"Brief {uuid.uuid4()}".encode()), **labelled(n)).json() for n in before]
    answer = archive.post(f"/v1/{kind}/rename", json={"name": before[0] + own, "new_name": new + own})
    assert answer.json() == {"changed": int(before != after)}
    for document, was, name in zip(documents, before, after, strict=True):
        expected = labelled(name) | {"version": document["version"] + (name != was)}
        assert archive.document(document["id"]).items() >= expected.items()

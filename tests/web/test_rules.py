"""The pure parts of the web app."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import QueryParams

from ablage.v1 import event_pb2
from ablage.v1.document_pb2 import Details, Document
from ablage_common.stages import STAGES
from ablage_gateway import web
from ablage_gateway.web import edits, excerpts, words


def values(**fields):
    return edits.of_document(Document(**fields))


def test_tags_that_two_people_change_are_merged():
    edit = edits.merge(values(tags=["a", "b"]), values(tags=["a", "c"]), values(tags=["a", "b", "d"]), {})
    assert edit == edits.Edit({"tags": ["a", "d", "c"]}, [])


@pytest.mark.parametrize(("origin", "conflicts"), [("person", ["title"]), ("llm", [])])
def test_only_another_persons_value_is_a_conflict(origin, conflicts):
    edit = edits.merge(values(title="old"), values(title="mine"), values(title="theirs"), {"title": origin})
    assert edit == edits.Edit({"title": "mine"}, conflicts)


def test_the_same_change_by_two_people_is_no_conflict():
    edit = edits.merge(values(title="old"), values(title="new"), values(title="new"), {"title": "person"})
    assert edit == edits.Edit({}, [])


@pytest.mark.parametrize(
    ("theirs", "conflicts"), [({"a": "1", "b": "3"}, []), ({"a": "9", "b": "3"}, ["custom_values"])]
)
def test_custom_values_conflict_only_by_name(theirs, conflicts):
    edit = edits.merge(*(values(custom_values=each) for each in ({"a": "1"}, {"a": "2"}, theirs)), {})
    assert edit == edits.Edit({"custom_values": {"a": "2", "b": "3"}}, conflicts)


@given(st.text(), st.text(), st.lists(st.text(), max_size=3))
def test_a_form_that_comes_back_as_it_was_shown_changes_nothing(title, note, tags):
    shown = values(title=title, note=note, tags=tags)
    fields = [("title", shown["title"]), ("note", shown["note"].replace("\n", "\r\n"))]
    sent = edits.of_form(QueryParams([*fields, *(("tags", tag) for tag in shown["tags"])]))
    assert edits.merge(shown, sent, shown, {}) == edits.Edit({}, [])


@given(st.lists(st.tuples(st.sampled_from(["x", "ab ", "line\n"]), st.integers(0, 30_000)), min_size=1, max_size=25))
def test_the_parts_of_a_text_are_small_and_hold_all_of_it(pages):
    text = "\f".join(piece * times for piece, times in pages)
    count = excerpts.excerpt(text, 1, 0, []).parts
    parts = ["".join(one.text for one in excerpts.excerpt(text, n + 1, 0, []).passages) for n in range(count)]
    assert "".join(parts) == text.replace("\f", "")
    assert max(map(len, parts)) <= excerpts.PART_CHARACTERS


def test_a_huge_page_opens_at_its_mark():
    assert "Nadel" in excerpts.excerpt("Heu\n" * 50_000 + "Nadel", 0, 1, ["nadel"]).passages[0].text


def test_marks_are_whole_words_and_no_patterns():
    assert excerpts.marked("1.5 1x5 (a\nb) 11.5", ["1.5", "(a b)"])[1::2] == ["1.5", "(a\nb)"]


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("de-CH,de;q=0.9,en;q=0.8", "de"),
        ("fr,en;q=0.5,de;q=0.7", "de"),
        ("en-US,de", "en"),
        ("de;q=0", "en"),
        ("", "en"),
    ],
)
def test_the_browsers_first_language_that_we_have_is_chosen(header, language):
    assert words.language_for(header) == language


def test_both_languages_have_the_same_placeholders():
    for key, (english, german) in words.catalogue().items():
        assert set(re.findall(r"[{<](\w+)[}>]", english)) == set(re.findall(r"{(\w+)}", german)), key


def test_every_key_in_the_code_has_its_words():
    code = "".join(path.read_text() for path in Path(web.__file__).parent.rglob("*") if path.suffix in (".py", ".html"))
    sections = "|".join({key.partition(".")[0] for key in words.catalogue()})
    used = set(re.findall(rf"""["']((?:{sections})\.(?!html|toml)\w+)["']""", code))
    assert len(used) > 100
    assert used - set(words.catalogue()) == set()


def test_every_event_stage_and_field_has_plain_words():
    events = set(event_pb2.DESCRIPTOR.message_types_by_name) - {"Event", "PageReading"}
    keys = {f"event.{name}" for name in events} | {f"field.{field.name}" for field in Details.DESCRIPTOR.fields}
    keys |= {f"{section}.{stage}" for section in ("stage", "doing", "failed") for stage in STAGES}
    assert keys - set(words.catalogue()) == set()

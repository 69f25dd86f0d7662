"""Keeping the index: long and odd texts, erasure, and writers side by side."""

import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Details
from ablage_common.limits import MAX_TEXT_BYTES
from ablage_events.search import analysis, entries, indexing
from tests.events.shelf import Shelf
from tests.harness import eventually


@pytest.fixture
def shelf(engine):
    return Shelf(engine)


def note(text):
    return e.DocumentCorrected(fields=["note"], details=Details(note=text))


def test_the_last_page_of_2000_is_searchable_though_no_tsvector_holds_them(shelf):
    chance = random.Random(1)
    pages = [" ".join(f"Buchung {chance.getrandbits(90)}" for _ in range(20)) for _ in range(1998)]
    id = shelf.add("\f".join(["Anfang", *pages, "Zum guten Schluss die Gebäudeversicherung 47 11 08"]))
    other = shelf.add("Anfang")
    shelf.correct(id, title="Kontoauszüge")
    for q in ("Versicherung", '"guten Schluss"', "471108", "Schluss Anfang Kontoauszug Gebäude", "Schlsus"):
        assert [(hit.id, hit.snippet.page) for hit in shelf.ask(q).documents] == [(id, 2000)]
    assert shelf.find("Anfang -Schluss") == [other]
    shelf.append(id, e.DocumentPurged())
    assert shelf.words() == ["anfang", "pdf", "scan"]


ODD = [
    "x" * 300_000,
    "ü-" * 20_000,
    "1." * 20_000,
    "東" * 20_000,
    "\ufdfa" * 5000,
    "'\\:*&|" * 99,
    "\f" * 70_000,
    "a\u0301" * 9000,
]


def test_no_text_and_no_detail_is_too_odd_to_index(shelf):
    ids = [shelf.add(f"{odd} Schluss", title=odd[:500], summary=odd[:100_000], tags=[odd[:500]]) for odd in ODD]
    assert shelf.find("Schluss", sort="oldest") == ids


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("letters", [string.ascii_lowercase * 2 + " " * 6, string.digits + " " * 6, "1 "], ids=len)
def test_the_longest_text_is_indexed_to_its_end(shelf, letters):
    id = shelf.add("".join(random.Random(1).choices(letters, k=MAX_TEXT_BYTES - 20)) + " Schlussbemerkung")
    assert shelf.find("Schlussbemerkung") == [id]


@given(st.lists(st.sampled_from(["Wort", " ", "\n", "\f", "-\n", "x" * 1500, "12 34 " * 300])).map("".join))
def test_passages_cover_all_text_once_and_know_their_page(text):
    found = list(indexing.passages(text))
    assert "".join("".join(text[start:end] for _, start, end in found).split()) == "".join(text.split())
    assert all(text.count("\f", 0, start) == text.count("\f", 0, end) == page - 1 for page, start, end in found)


@given(st.text() | st.text("aäeEoß1203.,-/+ €\n"))
def test_lexemes_need_no_quoting(text):
    assert all(lexeme and not set(lexeme) & set("'\\ :|%_\0") for lexeme in indexing.index_text(text).lexemes)


@given(st.text("aeouäöüßsn"))
def test_umlauts_fold_alike_however_they_are_written(word):
    spelled = word.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue").replace("ß", "ss")
    assert analysis.fold(word) == analysis.fold(spelled) == analysis.fold(word.upper())


def test_an_event_that_changes_nothing_searchable_leaves_the_entry_alone(shelf, engine):
    def written_by():
        with engine.connect() as connection:
            return connection.exec_driver_sql("SELECT xmin::text FROM search_entries").scalar_one()

    id = shelf.add("Brief")
    first = written_by()
    shelf.append(id, e.EnrichmentSkipped(), e.DocumentIndexed())
    assert written_by() == first
    shelf.correct(id, title="Neu")
    assert written_by() != first


def test_a_new_text_replaces_the_old(shelf):
    id = shelf.add("Kauderwelsch")
    shelf.append(id, e.RetryRequested(from_stage="ocr", stages=["ocr", "enrich", "index", "file"]))
    shelf.append(id, e.OCRCompleted(), text="Klartext")
    assert (shelf.find("Kauderwelsch"), shelf.find("Klartext")) == ([], [id])


def test_purging_erases_the_words_that_only_this_document_has_or_had(shelf):
    secret = shelf.add("Diagnose Krankenkasse", note="Verdacht")
    shelf.correct(secret, note="Befund")
    other = shelf.add("Krankenkasse")
    shelf.append(secret, e.DocumentPurged())
    assert shelf.words() == ["krankenkasse", "pdf", "scan"]
    assert shelf.find("Kasse") == [other]
    shelf.append(other, e.DocumentPurged())
    assert shelf.words() == []


def test_a_purge_leaves_a_word_that_another_writer_has_not_committed_yet(shelf, engine):
    purged, other = shelf.add("Krankenkasse"), shelf.add()

    def waiting():
        with engine.connect() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()

    with ThreadPoolExecutor() as pool, shelf.store.edit(other) as trail:
        trail.append(note("Krankenkasse"))
        purge = pool.submit(shelf.append, purged, e.DocumentPurged())
        eventually(lambda: purge.done() or waiting())
    purge.result()
    assert shelf.find("Kasse") == [other]


def test_writers_of_the_same_new_word_do_not_wait_for_each_other(shelf, engine):
    ids = shelf.add(), shelf.add()
    with shelf.store.edit(ids[0]) as first, shelf.store.edit(ids[1]) as second:
        second.connection.exec_driver_sql("SET LOCAL lock_timeout = '5s'")
        first.append(note("Krankenkasse"))
        second.append(note("Krankenkasse"))
    shelf.correct(ids[0], note="Tippfehler")
    shelf.correct(ids[0], note="")
    entries.prune(engine)
    assert shelf.words() == ["krankenkasse", "pdf", "scan"]
    assert shelf.find("Kasse") == [ids[1]]


def test_slow_searches_leave_connections_for_other_calls(shelf, engine):
    document_id, searches = shelf.add("Miete"), 2 * engine.pool.size()
    with ThreadPoolExecutor(searches) as pool:
        with engine.begin() as blocking:
            blocking.exec_driver_sql("LOCK search_overflow")
            found = [pool.submit(shelf.find, "Miete") for _ in range(searches)]
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'search_overflow'::regclass"
            eventually(lambda: blocking.exec_driver_sql(waiting).scalar() >= engine.pool.size() // 2)
            assert shelf.store.text(document_id) == "Miete"
            assert blocking.exec_driver_sql(waiting).scalar() == engine.pool.size() // 2
        assert [each.result() for each in found] == [[document_id]] * searches

"""Order, filters, paging, snippets and counts."""

import random

import pytest

from ablage.v1 import event_pb2 as e
from ablage.v1.document_pb2 import Invoice
from ablage_common.errors import Invalid
from ablage_events.search import hits, paging, selection
from tests.events.shelf import Shelf

SORTS = ["relevance", "newest", "oldest", "date", "date_asc", "title"]


@pytest.fixture
def shelf(engine):
    return Shelf(engine)


@pytest.fixture
def small_bounds(monkeypatch):
    monkeypatch.setattr(paging, "BLOCK", 4)
    monkeypatch.setattr(selection, "MAX_SEARCH_COUNT", 10)


def marked(document):
    return [part.text for part in document.snippet.parts if part.match]


def counts(facet):
    return [(count.name, count.count) for count in facet]


def test_titles_and_exact_matches_rank_first(shelf):
    best_first = [
        shelf.add(title="Vertrag"),
        shelf.add(title="Verträge"),
        shelf.add(title="Mietvertrag"),
        shelf.add("Vertrag", tags=["Vertrag"]),
        shelf.add("Vertrag, Vertrag, Vertrag"),
        shelf.add("Vertrag"),
        shelf.add("Verträge"),
        shelf.add("Mietvertrag"),
    ]
    assert shelf.find("Vertrag") == best_first


def test_a_short_word_ranks_before_titles_that_only_begin_with_it(shelf):
    best_first = [shelf.add("Der Rat tagt"), shelf.add(title="Ratenzahlung")]
    assert shelf.find("Rat") == best_first


def test_an_old_title_comes_first_however_many_newer_hits_there_are(shelf, small_bounds):
    old = shelf.add("Stadtwerke", title="Rechnung")
    for _ in range(12):
        shelf.add("Rechnung der Stadtwerke")
    assert shelf.find("Rechnung")[0] == shelf.find("Stadtwerke Rechnung")[0] == old


def test_every_detail_is_searchable_and_combines_with_the_text(shelf):
    id = shelf.add("Inhalt", "Beleg_0042.pdf", Invoice(number="X-991", total="1190.5"), title="Titel")
    details = {"summary": "Kurzfassung", "correspondent": "Absender", "note": "kleine Notiz", "document_type": "Sorte"}
    shelf.correct(id, tags=["Etikett"], custom_values={"Ort": "Keller"}, doc_date="2019-05-04", **details)
    q = 'Inhalt Beleg_0042.pdf Titel Kurzfassung Absender "kleine Notiz" Sorte Etikett Keller X991 Mai 2019 1.190,50'
    assert shelf.find(q) == [id]


def test_a_file_name_is_found_by_its_pieces(shelf):
    id = shelf.add(filename="2023-05-04_Mietvertrag2023_Mueller.pdf")
    assert [shelf.find(q) for q in ("Vertrag 2023", "Müller", "4.5.2023", "Mietvertrag2023")] == [[id]] * 4


def test_a_correction_replaces_the_old_value_and_keeps_the_text(shelf):
    id = shelf.add("Wasser und Strom", title="Strom Altpapier")
    shelf.correct(id, title="Neuigkeit")
    assert [shelf.find(q) for q in ("Altpapier", "Neuigkeit", "Strom", '"Wasser und Strom"')] == [[], [id], [id], [id]]


def test_filters_narrow_lists_and_searches(shelf):
    one = shelf.add("Brief", tags=["Steuer", "Büro"], correspondent="Finanzamt Köln", doc_date="2023-01-31")
    two = shelf.add("Brief", tags=["Steuer"], correspondent="Finanzamt", doc_date="2023-02-01")
    shelf.add("Brief", title="Steuer")
    for q in ("", "Brief"):
        assert shelf.find(q, tag=["steuer"]) == [two, one]
        assert shelf.find(q, tag=["Steuer", "Bu\u0308ro"]) == [one]
        assert shelf.find(q, correspondent="finanzamt") == [two]
        assert shelf.find(q, date_to="2023-01-31") == [one]
        assert shelf.find(q, date_from="2023-02-01") == [two]
        assert shelf.find(q, tag=["Steuer"], date_from="2024-01-01") == []


def test_each_status_lists_its_own_and_the_trash_is_otherwise_left_out(shelf):
    ids = {status: shelf.add("Brief") for status in ("processing", "filed", "failed", "trashed", "purged")}
    sha256 = shelf.store.state(ids["filed"]).document.sha256
    shelf.append(ids["filed"], e.EnrichmentSkipped(), e.DocumentIndexed(), e.DocumentFiled(sha256=sha256))
    shelf.append(ids["failed"], e.ProcessingFailed(stage="enrich"))
    shelf.append(ids["trashed"], e.DocumentTrashed())
    shelf.append(ids.pop("purged"), e.DocumentPurged())
    for q in ("", "Brief"):
        assert {status: shelf.find(q, status=status) for status in ids} == {status: [id] for status, id in ids.items()}
        assert shelf.find(q) == [ids["failed"], ids["filed"], ids["processing"]]
        assert shelf.find(q, enrichment_skipped=True) == [ids["filed"]]
    shelf.append(ids["trashed"], e.DocumentRestored())
    assert ids["trashed"] in shelf.find("Brief")


def test_sorts_put_documents_without_a_date_last_and_titles_as_a_dictionary_does(shelf):
    a = shelf.add("x", title="Brief 10", doc_date="2020-01-01")
    b = shelf.add("x", title="Ärger")
    c = shelf.add("x", title="brief 2", doc_date="2021-01-01")
    expected = [[c, b, a], [c, b, a], [a, b, c], [c, a, b], [a, c, b], [b, c, a]]
    for q in ("", "x"):
        assert [shelf.find_all(q, sort=sort, page_size=1) for sort in SORTS] == expected


def test_paging_reaches_every_hit_once_past_all_bounds(shelf, small_bounds):
    chance, words = random.Random(1), ["Vertrag", "Verträge", "Mietvertrag"]
    ids = [shelf.add(f"zum {chance.choice(words)}", title=chance.choice([*words, "A", "B", "C"])) for _ in range(40)]
    for sort in SORTS:
        found = shelf.find_all("Vertrag", sort=sort, page_size=3)
        assert sorted(found) == sorted(ids)
        assert found == shelf.find("Vertrag", sort=sort, page_size=200)
    answer = shelf.ask("Vertrag")
    assert (answer.total_size, answer.total_is_lower_bound) == (10, True)


@pytest.mark.parametrize("q", ["Vertrag", '"zum Vertrag"', "-Brief"])
def test_guessing_where_a_page_ends_changes_no_answer(shelf, small_bounds, monkeypatch, q):
    chance = random.Random(2)
    for number in range(40):
        text = chance.choice(["zum Vertrag", "Vertrag zum"]) if number > 30 or number % 5 == 0 else "Brief"
        shelf.add(text, title=chance.choice("ABC"), tags=[chance.choice("xyz")], doc_date=f"20{number:02}-01-01")
    monkeypatch.setattr(selection, "MAX_PHRASE_COUNT", 3)
    answers = []
    for sample in (0, 4):
        monkeypatch.setattr(hits, "SAMPLE", sample)
        answers.append([shelf.ask(q, facets=True), *(shelf.find_all(q, sort=sort, page_size=5) for sort in SORTS)])
    assert answers[0] == answers[1]
    assert len(answers[0][1]) > 3


@pytest.mark.parametrize("q", ["", "Vertrag", "Vertrga"])
def test_documents_that_come_and_go_between_pages_shift_no_others(shelf, small_bounds, q):
    ids = [shelf.add("Vertrag " * (number % 4 + 1)) for number in range(14)]
    seen = []
    for page in shelf.pages(q, page_size=3):
        seen += page
        shelf.append(page[-1], e.DocumentTrashed())
        shelf.add("Vertrag")
    assert sorted(seen) == sorted(ids)


def test_a_bad_request_names_its_fault(shelf):
    shelf.add("Brief"), shelf.add("Brief")
    token = shelf.ask("Brief", page_size=1).next_page_token
    bad = [
        {"status": "lost"},
        {"sort": "size"},
        {"date_from": "1.2.2024"},
        {"date_to": "2023-02-30"},
        {"page_size": -1},
    ]
    for request in [*bad, {"page_token": "ä!"}, {"page_token": token[:-4]}, {"page_token": token}]:
        with pytest.raises(Invalid, match=next(iter(request))):
            shelf.ask("Anderes", **request)


def test_facets_count_all_hits_and_not_just_the_page(shelf):
    shelf.add("Brief", tags=["Haus", "Steuer"], correspondent="Amt", doc_date="2022-12-31")
    shelf.add("Brief", tags=["Steuer"], correspondent="Amt", doc_date="2023-01-01")
    shelf.add("Brief")
    shelf.add("Karte", tags=["Urlaub"], correspondent="Oma", doc_date="2021-01-01")
    facets = shelf.ask("Brief", facets=True, page_size=1).facets
    assert counts(facets.tags) == [("Steuer", 2), ("Haus", 1)]
    assert counts(facets.correspondents) == [("Amt", 2)]
    assert counts(facets.years) == [("2023", 1), ("2022", 1)]


def test_a_snippet_shows_the_page_and_the_stretch_with_the_most_matches(shelf):
    filler = "Lorem ipsum dolor sit amet. " * 30
    shelf.add(f"Frist 😀\f\f{filler}Frist {filler} Die <b>Frist</b>\nfür 1.234,56 € läuft. {filler}\fFrist")
    (document,) = shelf.ask("Fristen 1234,56").documents
    snippet = document.snippet
    assert (snippet.page, marked(document)) == (3, ["Frist", "1.234,56"])
    assert "Die <b>Frist</b> für 1.234,56 € läuft." in snippet.text
    assert snippet.text == "".join(part.text for part in snippet.parts)
    assert len(snippet.text) < 260


def test_a_snippet_is_not_misled_to_a_page_with_an_accidental_part(shelf):
    shelf.add("insgesamt\fFinanzamt")
    (document,) = shelf.ask("Amt").documents
    assert (document.snippet.page, marked(document)) == (2, ["Finanzamt"])


def test_a_phrase_is_marked_as_a_whole_and_found_across_pages(shelf):
    id = shelf.add("Herren, Damen\fHerren und Damen und Herren, sehr\fgeehrte")
    (document,) = shelf.ask('"Damen und Herren"').documents
    assert (document.snippet.page, marked(document)) == (2, ["Damen und Herren"])
    assert shelf.find('"sehr geehrte"') == [id]


def test_a_hit_in_the_details_alone_shows_the_start_of_the_text(shelf):
    shelf.add("\fGuten Tag", title="Urlaub")
    (document,) = shelf.ask("Urlaub").documents
    assert (document.snippet.page, document.snippet.text, marked(document)) == (2, "Guten Tag", [])

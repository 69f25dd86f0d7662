"""A new archive with an LLM and a file of passwords, in a browser."""

import pytest
from playwright.sync_api import expect

from ablage_common import samples
from tests import harness, llm_server, paper

MARKUP = "\"'><img class=injected src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def llm():
    with llm_server.LlmServer() as server:
        yield server


@pytest.fixture(scope="module")
def passwords(tmp_path_factory):
    path = tmp_path_factory.mktemp("secrets") / "passwords"
    path.touch()
    return path


@pytest.fixture(scope="module")
def archive(tmp_path_factory, llm, passwords):
    settings = {"llm_url": llm.url, "llm_model": llm_server.MODEL, "pdf_passwords_file": passwords, "max_attempts": 1}
    with harness.up(tmp_path_factory.mktemp("archive"), **settings) as api:
        yield api


def test_an_empty_archive_offers_the_samples_and_shows_them_arrive(tab):
    """The first of this file, while the archive is empty."""
    page = tab()
    page.get_by_role("button", name="Try it with samples").click()
    expect(page.locator(".hit img")).to_have_count(len(samples.files()))
    expect(page.locator(".hit .working")).to_have_count(0)


def test_a_failure_is_explained_and_retried(archive, tab, passwords):
    id = archive.file(paper.locked_pdf(llm_server.LETTER, "geheim"), "Gehalt.pdf")["id"]
    page = tab("/attention", locale="de-DE")
    expect(page.locator("#failed li")).to_contain_text("mit einem Passwort geschützt")
    expect(page.locator("#sections .count")).to_have_text("1")
    passwords.write_text("geheim\n")
    page.get_by_role("button", name="Erneut versuchen").click()
    expect(page.get_by_text("Nichts ist fehlgeschlagen")).to_be_visible()
    assert archive.settled(id)["status"] == "filed"


def test_a_skipped_description_is_caught_up(archive, tab, llm, letter):
    llm.script(llm_server.says("No JSON."), llm_server.answers())
    id = letter(llm_server.LETTER)
    page = tab("/attention")
    page.get_by_role("button", name="Catch up all").click()
    expect(page.locator(".toast")).to_contain_text("being processed again")
    assert archive.settled(id)["title"] == llm_server.ANSWER["title"]


def test_markup_in_a_name_a_text_or_an_llms_answer_stays_text(archive, tab, llm, word):
    llm.script(llm_server.answers(title=f"Strom {MARKUP}", summary=f"Strom {MARKUP}"))
    page = tab("/labels/tags")

    def shows(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        assert page.locator(".injected").count() == 0

    content = f"{llm_server.LETTER}\n{word} {MARKUP} Ende".encode()
    page.set_input_files("#files", {"name": f"{MARKUP}.txt", "mimeType": "text/html", "buffer": content})
    expect(page.locator("#tray li")).to_contain_text("Filed")
    shows("#tray li")
    page.get_by_role("searchbox", name="Search").fill(word)
    shows(".hit h2")
    shows(".snippet")
    page.locator(".hit h2").click()
    for selector in ("h1", "#text", "#file", "#history", "#edit-summary"):
        shows(selector)
    page.get_by_label("Correspondent", exact=True).fill(MARKUP)
    page.get_by_label("Tags", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    shows(".tag-editor")
    page.keyboard.press("Enter")
    shows(".byline")
    page.locator(".byline a").click()
    shows(".filters")
    shows(".chip.chosen")
    page.goto(f"{archive.url}/labels/tags")
    shows(".names")


def test_an_invoices_amount_is_written_as_the_reader_writes_it(archive, tab):
    id = archive.file(INVOICE, "rechnung.xml")["id"]
    expect(tab(f"/documents/{id}", locale="de-DE").locator("#invoice")).to_contain_text("1.234,50 €")


INVOICE = b"""<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
  xmlns:a="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
  xmlns:b="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
  <b:ID>R-17</b:ID><b:IssueDate>2024-03-01</b:IssueDate><b:DocumentCurrencyCode>EUR</b:DocumentCurrencyCode>
  <a:LegalMonetaryTotal><b:TaxInclusiveAmount currencyID="EUR">1234.50</b:TaxInclusiveAmount></a:LegalMonetaryTotal>
</Invoice>"""

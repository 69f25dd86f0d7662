"""Editing, the history and the trash, in a browser."""

from playwright.sync_api import expect

from tests import paper


def field(page, label):
    return page.get_by_label(label, exact=True)


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


def saved(page):
    expect(page.locator(".toast")).to_have_text("Saved.")


def test_an_edit_corrects_only_what_was_changed(archive, tab, letter):
    id = letter("Stadtwerke Lindau GmbH\nDatum: 12.03.2024", tags=["Müller, Anna", "weg"], note="eins\nzwei")
    page = tab(f"/documents/{id}")
    expect(page.locator("#origin-doc_date")).to_have_text("From the text")
    field(page, "Title").fill("Strom")
    field(page, "weg").uncheck()
    field(page, "Tags").fill("neu")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add a field").click()
    field(page, "Name").fill("Zähler")
    field(page, "Value").fill("4711")
    save(page)
    expect(page.locator("#origin-title")).to_have_text("Set by hand")
    assert archive.payloads(id, "DocumentCorrected")[-1]["fields"] == ["custom_values", "tags", "title"]
    document = archive.document(id)
    assert (document["tags"], document["custom_values"]) == (["Müller, Anna", "neu"], {"Zähler": "4711"})


def test_changes_to_other_fields_trouble_nobody(archive, tab, letter):
    page = tab(f"/documents/{(id := letter())}")
    field(page, "Title").fill("Meiner")
    archive.patch(f"/v1/documents/{id}", json={"summary": "Ihre"}).raise_for_status()
    archive.post(f"/v1/documents/{id}/reprocess", json={"from_stage": "extract"}).raise_for_status()
    save(page)
    saved(page)
    assert [archive.settled(id)[name] for name in ("title", "summary")] == ["Meiner", "Ihre"]


def test_a_conflict_shows_both_values_and_loses_nothing(archive, tab, letter):
    page = tab(f"/documents/{(id := letter())}")
    field(page, "Title").fill("Meiner")
    field(page, "Summary").fill("Lang\ngetippt")
    archive.patch(f"/v1/documents/{id}", json={"title": "Ihrer"}).raise_for_status()
    save(page)
    expect(page.locator(".conflict")).to_contain_text("Saved meanwhile: Ihrer")
    expect(field(page, "Title")).to_have_value("Meiner")
    assert archive.document(id)["title"] == "Ihrer"
    save(page)
    saved(page)
    assert [archive.document(id)[name] for name in ("title", "summary")] == ["Meiner", "Lang\ngetippt"]


def test_what_was_typed_outlasts_a_refusal_an_outage_and_the_end_of_the_session(archive, tab, letter, new_token, word):
    page = tab(f"/documents/{(id := letter())}", new_token("write"))
    field(page, "Summary").fill("Lang getippt")
    field(page, "Title").fill(" ")
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("The title cannot be empty.")
    field(page, "Title").fill("Doch einer")
    page.route(f"**/documents/{id}", lambda route: route.abort(), times=1)
    save(page)
    expect(page.locator(".toast")).to_contain_text("does not answer")
    archive.delete(f"/v1/tokens/{word}").raise_for_status()
    save(page)
    expect(page.locator(".toast")).to_contain_text("You are signed out.")
    page.request.get(f"{archive.url}/signin?token={archive.token}")
    save(page)
    expect(page.locator(".toast")).to_contain_text("Send it again")
    save(page)
    saved(page)
    assert archive.document(id)["summary"] == "Lang getippt"


def test_leaving_unsaved_changes_asks_first(tab, letter):
    page = tab(f"/documents/{letter()}")
    field(page, "Title").fill("Meiner")
    page.on("dialog", lambda question: question.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Tags").click()
    expect(field(page, "Title")).to_have_value("Meiner")


def test_a_keep_until_date_is_set_only_after_a_question(archive, tab, letter):
    page = tab(f"/documents/{(id := letter())}")
    page.get_by_text("Note, retention and more").click()
    field(page, "Keep until").fill("2099-12-31")
    save(page)
    expect(page.get_by_role("dialog")).to_contain_text("31 Dec 2099")
    assert archive.document(id)["keep_until"] == ""
    page.get_by_role("button", name="Keep and save").click()
    saved(page)
    assert archive.document(id)["keep_until"] == "2099-12-31"


def test_the_history_shows_the_document_at_any_step(tab, letter):
    page = tab(f"/documents/{letter(name='damals.txt', title='Heute')}")
    expect(page.locator(".timeline li").last).to_contain_text("Title · by admin")
    page.get_by_role("link", name="Received").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("damals")
    expect(page.locator("main form")).to_have_count(0)
    page.get_by_role("link", name="Show it as it is now").click()
    expect(field(page, "Title")).to_have_value("Heute")


def test_a_document_goes_to_the_trash_comes_back_and_is_erased(archive, tab, letter, word):
    page = tab(f"/documents/{(id := letter())}")
    field(page, "More actions").click()
    page.get_by_role("button", name="Move to trash").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".toast")).to_have_text("Restored.")
    archive.delete(f"/v1/documents/{id}").raise_for_status()
    page.get_by_role("link", name="Trash", exact=True).click()
    page.check(f"#pick-{id}")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert archive.document(id)["status"] == "trashed"
    page.get_by_role("dialog").get_by_role("button", name="Erase for good").click()
    expect(page.locator(f"#pick-{id}")).to_have_count(0)
    page.goto(f"{archive.url}/documents/{id}")
    expect(page.locator(".timeline li").last).to_contain_text("Erased for good")


def test_a_pdf_opens_in_a_frame_beside_its_text_and_downloads(archive, tab, word):
    id = archive.file(content := paper.text_pdf(f"Sehr geehrte Damen und Herren, {word}."), "März.pdf")["id"]
    page = tab("/labels/tags")
    # The browser's own viewer takes seconds to start.
    page.route("**/view", lambda route: route.fulfill(body="The viewer"))
    page.goto(f"{archive.url}/documents/{id}")
    expect(page.frame_locator("#viewer iframe").locator("body")).to_have_text("The viewer")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == content

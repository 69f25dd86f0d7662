"""Signing in, adding, finding and sorting documents, in a browser."""

from playwright.sync_api import expect

from tests import paper

HITS = ".hit h2"


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_the_printed_link_signs_in_until_one_signs_out(archive, tab):
    page = tab(f"/signin?token={archive.token}", token=None)
    assert (page.url, page.evaluate("document.cookie")) == (f"{archive.url}/", "")
    page.get_by_label("Account").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/signin")
    page.goto(archive.url)
    expect(page.get_by_label("Access token")).to_be_visible()


def test_a_bookmark_leads_through_the_sign_in_form(archive, tab, letter, word):
    letter(title="Gemerkt")
    page = tab(f"/?q={word}", token=None)
    page.get_by_label("Access token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown or was revoked")
    page.get_by_label("Access token").fill(f" {archive.token} ")
    page.keyboard.press("Enter")
    expect(page.locator(HITS)).to_have_text(["Gemerkt"])


def test_each_upload_tells_how_it_ended(archive, tab, word):
    archive.upload(f"Bekannt {word}".encode())
    page = tab(f"/?q={word}")
    files = [("neu.txt", f"Neuer Brief {word}"), ("alt.txt", f"Bekannt {word}"), ("bild.gif", "GIF89a")]
    page.set_input_files("#files", [text_file(*file) for file in files])
    rows = page.locator("#tray li")
    expect(rows).to_contain_text(["Filed", "Already in the archive", "This is a GIF picture"])
    expect(page.locator(HITS)).to_have_count(2)
    rows.get_by_role("link", name="neu.txt").click()
    expect(page.locator("#text")).to_contain_text(f"Neuer Brief {word}")


def test_a_big_drop_is_bulk_work_and_goes_on_while_one_browses(archive, tab, word):
    page, held, released = tab("/labels/tags"), [], False
    page.route("**/upload", lambda route: route.continue_() if released else held.append(route))
    drop = page.evaluate_handle(
        """word => {
            const drop = new DataTransfer();
            for (let n = 0; n < 11; n++) drop.items.add(new File([`Brief ${n} ${word}`], `${n}.txt`));
            return drop;
        }""",
        word,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": drop})
    page.get_by_role("link", name="Needs attention").click()
    expect(page.get_by_role("heading", name="Queues")).to_be_visible()
    expect(page.locator("#tray .state")).to_have_text(["Uploading"] * 3 + ["Waiting"] * 8)
    released = True
    for route in held:
        route.continue_()
    expect(page.locator("[data-tally=filed]")).to_have_text("11 filed")
    assert [archive.payloads(id, "DocumentReceived")[0]["bulk"] for id in archive.search(word)] == [True] * 11


def test_an_upload_that_broke_off_can_be_sent_again(tab, word):
    page = tab("/labels/tags")
    page.route("**/upload", lambda route: route.abort(), times=1)
    page.set_input_files("#files", text_file("brief.txt", f"Ein Brief {word}"))
    page.locator("#tray").get_by_role("button", name="Try again").click()
    expect(page.locator("#tray li")).to_contain_text("Filed")


def test_a_search_is_typed_filtered_and_followed_by_keyboard(tab, letter, word):
    letter("Ihre Berufshaftpflichtversicherung", title="Police", tags=[word])
    letter("Ihre Haftpflicht", title="Beitrag")
    page = tab("/labels/tags")
    page.keyboard.press("/")
    page.keyboard.type(f"{word} haftpflicht")
    page.wait_for_url("**+haftpflicht")
    expect(page.locator(".snippet mark").filter(has_text="Berufshaftpflichtversicherung")).to_be_visible()
    expect(page.locator(HITS)).to_have_text(["Beitrag", "Police"])
    for key in ("ArrowDown", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#text mark").first).to_have_text("Berufshaftpflichtversicherung")
    page.go_back()
    expect(page.get_by_role("link", name="Police")).to_be_focused()
    page.get_by_role("complementary").get_by_role("link", name=word).click()
    expect(page.locator(HITS)).to_have_text(["Police"])
    page.reload()
    expect(page.locator(HITS)).to_have_text(["Police"])
    expect(page.get_by_role("searchbox")).to_have_value(f"{word} haftpflicht")


def test_hits_for_a_typo_say_so(tab, letter, word):
    letter("Nebenkostenabrechnung")
    expect(tab(f"/?q={word}+Nebenkostenabrechnnug").locator(".notice")).to_contain_text("words: Nebenkostenabrechnung")


def test_the_last_page_of_a_long_text_is_found_and_opened(tab, letter, word):
    letter("\f".join(f"Blatt {n}" for n in range(1, 2001)))
    page = tab(f"/?q={word}")
    expect(page.locator(".snippet")).to_contain_text("Page 2000")
    page.locator(HITS).click()
    expect(page.locator("#text mark")).to_have_text(word)
    expect(page.locator("#text h3")).to_have_count(10)
    page.get_by_role("spinbutton", name="Page").fill("777")
    page.keyboard.press("Enter")
    expect(page.locator("[data-wanted]")).to_contain_text("Blatt 777")


def test_several_documents_are_tagged_at_once(archive, tab, letter, word):
    ids = [letter(title="A", tags=["alt"]), letter(title="B"), letter(title="C")]
    page = tab("/?q=nichts" + word)
    page.get_by_role("searchbox").fill(word)
    page.get_by_label("Select A").check()
    page.get_by_label("Select B").check()
    page.get_by_role("combobox", name="Tag").fill("Steuer")
    page.get_by_role("button", name="Add tag").click()
    expect(page.locator(".toast")).to_have_text("Tagged 2 documents.")
    assert [archive.document(id)["tags"] for id in ids] == [["alt", "Steuer"], ["Steuer"], []]
    assert page.url == f"{archive.url}/?q={word}"


def test_merging_two_tags_asks_first(archive, tab, letter, word):
    ids = [letter(tags=[f"{word} a"]), letter(tags=[f"{word} b"])]
    page = tab(f"/labels/tags?name={word}")
    page.get_by_text("Rename", exact=True).first.click()
    page.get_by_label(f"New name for {word} a").fill(f"{word} b")
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Merge").click()
    expect(page.locator(".names > li")).to_contain_text([f"{word} b 2 documents"])
    assert archive.document(ids[0])["tags"] == [f"{word} b"]


def test_a_german_phone_gets_german_pages_that_fit_and_a_camera(archive, tab, word):
    id = archive.file(paper.text_pdf(f"Sehr geehrte Damen und Herren, hier ist {word}."))["id"]
    archive.patch(f"/v1/documents/{id}", json={"title": "Donaudampfschiff" * 9, "doc_date": "2024-03-01"})
    page = tab(f"/?q={word}", locale="de-DE", viewport={"width": 340, "height": 700}, has_touch=True)
    expect(page.locator(".hit time")).to_have_text("01.03.2024")
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Foto aufnehmen").click()
    assert chooser.value.element.get_attribute("capture") == "environment"
    for path in (f"/?q={word}", "/attention", "/labels/tags", f"/documents/{id}"):
        page.goto(archive.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
    assert page.get_by_alt_text("Die erste Seite").evaluate("image => image.naturalWidth")

"""The cookie, the guards, the headers and the pages, as a browser receives them."""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pikepdf
import pytest

from tests import paper


@pytest.fixture
def visitor(archive):
    with httpx.Client(base_url=archive.url, headers={"Accept": "text/html"}, trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture
def member(archive, visitor):
    sign_in(visitor, archive.token)
    return visitor


def sign_in(client, token):
    client.get("/signin", params={"token": token})
    client.csrf = re.search(r'data-csrf="(\w+)"', client.get("/").text)[1]


def cookie(archive, visitor, **headers):
    return visitor.get("/signin", params={"token": archive.token}, headers=headers).headers["Set-Cookie"]


def test_the_cookie_is_hidden_from_scripts_and_other_sites(archive, visitor):
    attributes = cookie(archive, visitor).split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(attributes)
    assert "Secure" not in attributes


@pytest.mark.parametrize("header", [{"X-Forwarded-Proto": "https"}, {"Forwarded": "for=unknown;proto=https"}])
def test_the_cookie_is_secure_behind_a_proxy_with_https(archive, visitor, header):
    assert "Secure" in cookie(archive, visitor, **header).split("; ")


def test_archives_on_two_ports_of_a_host_have_cookies_of_their_own(archive, visitor):
    assert len({cookie(archive, visitor, Host=f"localhost:{port}").partition("=")[0] for port in (8080, 8081)}) == 2


@pytest.mark.parametrize("token", ["wrong", "", "schlüssel"])
def test_a_wrong_link_sets_no_cookie_and_leaves_the_address_bar(visitor, token):
    answer = visitor.get("/signin", params={"token": token})
    assert (answer.headers["Location"], answer.cookies) == ("/signin?refused=token", httpx.Cookies())


@pytest.mark.parametrize("elsewhere", ["https://example.invalid/", "//example.invalid", "/\\example.invalid", "/\t/x"])
def test_signing_in_never_leads_to_another_site(archive, visitor, elsewhere):
    assert visitor.get("/signin", params={"token": archive.token, "next": elsewhere}).headers["Location"] == "/"


def test_rest_takes_no_cookie_and_answers_in_json(member):
    assert member.get("/v1/documents").json()["error"]["code"] == 401


def test_a_revoked_token_ends_the_session_at_once(archive, visitor, new_token, word):
    sign_in(visitor, new_token("read"))
    archive.delete(f"/v1/tokens/{word}").raise_for_status()
    assert visitor.get("/").headers["Location"] == "/signin"


@pytest.mark.parametrize("part", ["", "/original", "/preview", "/view"])
def test_nothing_of_a_document_is_shown_without_signing_in(visitor, letter, part):
    assert visitor.get(f"/documents/{letter()}{part}").headers["Location"].startswith("/signin?next=")


@pytest.mark.parametrize("path", ["/actions/trash", "/samples", "/attention", "/labels/tags", "/upload", "/signout"])
def test_a_form_without_the_pages_secret_is_refused(member, path):
    assert member.post(path, data={"csrf": "geräten"}).status_code == 403


def test_a_form_from_another_port_is_refused_even_with_the_secret(archive, member, letter):
    form = {"id": (id := letter()), "csrf": member.csrf}
    assert member.post("/actions/trash", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert archive.document(id)["status"] == "filed"
    assert member.post("/actions/trash", data=form, headers={"Sec-Fetch-Site": "same-origin"}).status_code == 303


def test_one_tokens_secret_is_no_good_for_another(member, new_token):
    earlier = member.csrf
    sign_in(member, new_token("write"))
    assert member.post("/signout", data={"csrf": earlier}).status_code == 403


def test_a_read_only_token_sees_no_control_that_it_cannot_use(archive, visitor, new_token, letter, word):
    ids = archive.file(paper.corrupt_pdf(word))["id"], letter(tags=[word]), letter()
    archive.delete(f"/v1/documents/{ids[-1]}").raise_for_status()
    for token, may_write in ((archive.token, True), (new_token("read"), False)):
        sign_in(visitor, token)
        for path in ("/", "/attention", "/labels/tags", *(f"/documents/{id}" for id in ids)):
            page = visitor.get(path).raise_for_status().text
            assert bool(re.search('method="post" action="/(?!signout)', page)) == may_write, path
            assert ('type="file"' in page) == may_write, path


def test_erasing_needs_an_admin(archive, visitor, new_token, letter):
    sign_in(visitor, new_token("write"))
    form = {"id": (id := letter()), "csrf": visitor.csrf, "confirmed": "yes"}
    assert visitor.post("/actions/purge", data=form).status_code == 403
    assert archive.document(id)["status"] == "filed"


def test_one_refusal_does_not_stop_the_rest_of_a_selection(archive, member, letter):
    ids = [letter(keep_until="2999-01-01"), letter()]
    answer = member.post("/actions/purge", data={"id": ids, "csrf": member.csrf, "confirmed": "yes"})
    assert "did not work for 1 of 2 documents" in answer.text
    assert [archive.document(id)["status"] for id in ids] == ["filed", "purged"]


def test_tags_that_are_added_at_the_same_moment_all_count(archive, member, letter):
    form = {"id": (id := letter()), "csrf": member.csrf}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda tag: member.post("/actions/tag", data=form | {"tags": tag}), "abcdef"))
    assert {answer.status_code for answer in answers} == {303}
    assert sorted(archive.document(id)["tags"]) == list("abcdef")


def test_a_rename_asks_only_before_a_merge(archive, member, letter, word):
    id, _ = letter(tags=[word.upper()]), letter(tags=[word])
    form = {"name": word.upper(), "csrf": member.csrf}
    assert "done=unchanged" in member.post("/labels/tags", data=form | {"new_name": word.upper()}).headers["Location"]
    assert "data-question" in member.post("/labels/tags", data=form | {"new_name": word.title()}).text
    member.post("/labels/tags", data=form | {"new_name": word.title(), "confirmed": "yes"})
    assert archive.document(id)["tags"] == [word]


def test_a_custom_value_without_a_name_comes_back_to_be_named(member, letter, word):
    form = {"custom_name": "", "custom_value": f"Wert {word}", "csrf": member.csrf}
    answer = member.post(f"/documents/{letter()}", data=form)
    assert answer.status_code == 400
    assert "needs a name" in answer.text and f"Wert {word}</textarea>" in answer.text


def test_what_a_system_left_in_a_dropped_folder_is_not_filed(member, word):
    headers = {"X-CSRF-Token": member.csrf, "X-Path-In-Folder": "2024/desktop.ini"}
    assert member.post("/upload", files={"file": ("desktop.ini", word)}, headers=headers).json() == {"state": "clutter"}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/attention", 200),
        ("/labels/correspondents", 200),
        ("/?q=%00%22(&tag=&status=failed&enrichment_skipped=1", 200),
        ("/?date_from=gestern", 400),
        ("/documents/nothing", 404),
        ("/labels/colours", 404),
        ("/nowhere", 404),
    ],
)
def test_every_page_is_in_the_browsers_language_under_a_strict_policy(member, path, status):
    answer = member.get(path, headers={"Accept-Language": "de-AT"})
    assert answer.status_code == status
    assert '<html lang="de">' in answer.text
    assert re.fullmatch(r"default-src 'none'(; [\w-]+ '(self|none)')+", answer.headers["Content-Security-Policy"])


def test_a_page_that_could_not_be_read_is_named(archive, member, word):
    with pikepdf.open(io.BytesIO(paper.joined(paper.text_pdf(f"Heile Seite {word}"), paper.scan_pdf("Weg")))) as pdf:
        del pdf.pages[1].Resources.XObject.Scan
        id = archive.file(paper.saved_pdf(pdf))["id"]
    assert "Page 2 could not be read." in member.get(f"/documents/{id}").text
    assert "1 page unreadable" in member.get("/", params={"q": word}).text


def test_an_uploaded_page_is_only_ever_a_download(member, letter):
    headers = member.get(f"/documents/{letter('Hallo <script>alert(1)</script>', 'seite.html')}/view").headers
    assert headers["Content-Type"].startswith("text/plain")
    assert headers["Content-Disposition"].startswith("attachment")
    assert headers["Content-Security-Policy"].startswith("sandbox")


def test_a_pdf_is_shown_in_place_and_runs_no_script(archive, member, word):
    id = archive.upload(content := paper.text_pdf(f"Sehr geehrte Damen und Herren, hier ist {word}."))
    answer = member.get(f"/documents/{id}/view")
    assert (answer.content, answer.headers["X-Content-Type-Options"]) == (content, "nosniff")
    assert answer.headers["Content-Disposition"].startswith("inline")
    assert "script-src 'none'" in answer.headers["Content-Security-Policy"]


def test_the_address_of_a_search_is_read_as_rest_reads_it(member, letter, word):
    id = letter()
    for flag, chosen in (("true", True), ("false", False), ("", False)):
        page = member.get("/", params={"q": f" {word} ", "enrichment_skipped": flag, "utm_source": "mail"}).text
        assert id in page and ('name="enrichment_skipped"' in page) == chosen
    assert member.get("/?enrichment_skipped=perhaps").status_code == 400

import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

OFF_THE_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 90_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other test can start an event loop."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFF_THE_NETWORK, "--disable-gpu"])


@pytest.fixture(scope="module")
def profile(browser):
    return browser.new_context(locale="en-GB", reduced_motion="reduce")


@pytest.fixture
def tab(browser, profile, archive):
    """Opens a tab that is signed in. A script's error or a breach of the security policy fails the test."""
    pages, complaints = [], []

    def open_tab(path="/", token=archive.token, **options):
        page = browser.new_page(**options) if options else profile.new_page()
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", complaints.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text))
        if token:
            page.request.get(f"{archive.url}/signin", params={"token": token}, max_redirects=0)
        page.goto(archive.url + path)
        return page

    yield open_tab
    for page in pages:
        page.close()
    profile.clear_cookies()
    assert not complaints


@pytest.fixture
def word():
    """One that no other test's documents have."""
    return uuid.uuid4().hex[:12].translate(str.maketrans("0123456789", "ghklmnpqrw")) + "x"


@pytest.fixture
def letter(archive, word):
    """Files a plain text, which is the cheapest to read and to show, and gives its id."""

    def file(text="Ein Brief.", name="brief.txt", **details):
        id = archive.file(f"{text}\n{word} {uuid.uuid4().int}".encode(), name)["id"]
        if details:
            archive.patch(f"/v1/documents/{id}", json=details).raise_for_status()
        return id

    return file


@pytest.fixture
def new_token(archive, word):
    """Its name is the test's word."""
    return lambda scope: archive.post("/v1/tokens", json={"name": word, "scope": scope}).json()["secret"]

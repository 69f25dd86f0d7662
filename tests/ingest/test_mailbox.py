import datetime
import io
import uuid

import pytest
from pydantic import ValidationError

from ablage_ingest.sources import imap
from ablage_ingest.sources.mailbox import Mailbox, fingerprint
from tests import dovecot, harness, post
from tests.harness import eventually
from tests.ingest.sourcing import Bench, check, documents, holding, replicas


@pytest.fixture(scope="module")
def running(postgres):
    with harness.services(postgres.new_database()) as running:
        yield running


@pytest.fixture(scope="module")
def server():
    with dovecot.running() as server:
        yield server


@pytest.fixture
def api(running):
    return running.api


@pytest.fixture
def account(server):
    return server.new_account()


@pytest.fixture
def look(running, account):
    """One look by a replica that has just started. Gives what it reports."""

    def look(**settings):
        bench = Bench(running, "mailbox", **account.settings | settings)
        Mailbox(bench.settings, bench.intake, *bench.shared).look()
        return bench.check()

    return look


def about(api, subject):
    return sorted(each["filename"] for each in documents(api) if each["source"]["subject"] == subject)


def with_letter(subject="Ihre Rechnung"):
    letter = post.letter()
    return letter, post.message(subject, {"a.pdf": letter})


def test_attachments_become_documents_and_the_mail_stays_as_it_is(account, look, api):
    letter = post.letter()
    message = post.message("Gebühren", {"Gebühren.pdf": letter}, pictures={"logo.png": post.picture(200, 60)})
    account.deliver(message)
    before = account.flags()
    assert "1 taken" in look()["detail"]
    assert about(api, "Gebühren") == ["Gebühren.pdf"] and account.flags() == before
    (received,) = api.payloads(holding(api, letter)["id"], "DocumentReceived")
    source = {"kind": "mail", "reference": message["Message-ID"], "sender": post.SENDER, "subject": "Gebühren"}
    assert received["source"] == source and received["bulk"]


@pytest.mark.parametrize(
    ("files", "taken"),
    [({}, []), ({"termin.ics": b"BEGIN:VCALENDAR"}, []), ({"a.zip": b"PK\3\4", "b.txt": b"Lieferschein"}, ["b.txt"])],
)
def test_a_message_is_archived_itself_unless_its_attachments_say_it_all(account, look, api, files, taken):
    subject = f"1/{uuid.uuid4()}"
    account.deliver(post.message(subject, files))
    look()
    assert about(api, subject) == [subject.replace("/", "-") + ".eml", *taken]


def test_a_purged_document_does_not_come_back_even_under_new_uids(account, look, api):
    (purged, old), (later, new) = with_letter(), with_letter()
    account.deliver(old)
    look()
    api.post(f"/v1/documents/{holding(api, purged)['id']}/purge").raise_for_status()
    look()
    account.lose_everything()
    account.deliver(new, b"Received: by the new server\n" + bytes(old))
    look()
    assert holding(api, later) and not holding(api, purged)


def test_messages_that_share_an_id_are_told_apart():
    one, other = (io.BytesIO(b"Message-ID: <1@scanner>\nSubject: Scan\n\n" + body) for body in (b"a", b"b"))
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_a_message_comes_whole_wherever_its_pieces_end(account, look, api, monkeypatch, extra):
    message = bytes(post.message()).replace(b"\n", b"\r\n")
    monkeypatch.setattr(imap, "PIECE_BYTES", len(message) + extra - 1)
    account.deliver(message)
    look()
    assert holding(api, message)


def test_huge_malformed_and_nested_messages_do_not_block_the_rest(account, look, api):
    (huge, too_large), (letter, good) = with_letter(), with_letter()
    too_large.add_attachment(bytes(40_000), "application", "octet-stream", filename="film.mov")
    nested = b"Subject: Nested\r\n" + b"Content-Type: message/rfc822\r\n\r\n" * 100
    account.deliver(nested, b"\xff\xfe no headers at all", too_large, good)
    status = look(max_upload_bytes=20_000)
    assert holding(api, letter) and about(api, "Nested") == ["Nested.eml"]
    assert status["ok"] and "(UID 3) was left in the mailbox" in status["last_error"]
    look()
    assert holding(api, huge)


def test_a_message_that_the_server_cannot_read_is_passed_over_and_tried_again(running, account, api):
    (first, unreadable), (second, good) = with_letter(), with_letter()
    account.deliver(unreadable)
    (file,) = account.stored()
    account.deliver(good)
    file.chmod(0)
    bench = Bench(running, "mailbox", **account.settings)
    mailbox = Mailbox(bench.settings, bench.intake, *bench.shared)
    mailbox.look()
    mailbox.look()
    assert holding(api, second) and not holding(api, first) and not bench.check()["ok"]
    file.chmod(0o600)
    mailbox.look()
    assert holding(api, first) and bench.check()["ok"]


def test_mail_waits_while_the_archive_is_away(account, look, api, tmp_path):
    letter, message = with_letter()
    account.deliver(message)
    assert "waits in the mailbox" in look(events=harness.channel(f"unix:{tmp_path}/nobody"))["detail"]
    assert look()["ok"] and holding(api, letter)


def test_starttls_a_folder_with_umlauts_and_a_first_day(server, account, look, api):
    (old, before), (new, since) = with_letter(), with_letter()
    account.deliver(before, folder="Büro Post", arrived=datetime.datetime(2019, 5, 1, tzinfo=datetime.UTC))
    account.deliver(since, folder="Büro Post")
    look(imap_starttls=True, imap_port=server.starttls_port, imap_folder="Büro Post", imap_since="2020-01-01")
    assert holding(api, new) and not holding(api, old)


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"imap_ca": None}, "ABLAGE_IMAP_CA"),
        ({"imap_host": "localhost"}, "Hostname mismatch"),
        ({"imap_password": "geheim but wrong"}, "ABLAGE_IMAP_PASSWORD"),
        ({"imap_password": "geheim und gräßlich"}, "ABLAGE_IMAP_PASSWORD"),
        ({"imap_folder": "Nowhere"}, "ABLAGE_IMAP_FOLDER"),
    ],
)
def test_a_wrong_setting_is_named_and_the_password_is_not(account, look, api, caplog, settings, hint):
    letter, message = with_letter()
    account.deliver(message)
    status = look(**settings)
    assert not status["ok"] and hint in status["detail"] and not holding(api, letter)
    assert hint in caplog.text and "geheim" not in caplog.text + str(status)


def test_a_port_without_tls_gets_no_password(server, look):
    assert "ABLAGE_IMAP_STARTTLS" in look(imap_port=server.starttls_port)["detail"]


def test_a_host_without_a_password_is_refused_at_the_start(running):
    with pytest.raises(ValidationError, match="ABLAGE_IMAP_PASSWORD together"):
        Bench(running, "mailbox", imap_host="127.0.0.1", imap_user="erika")


def test_two_replicas_take_each_message_once(running, account, api):
    account.deliver(*(with_letter("Twice")[1] for _ in range(10)))
    with replicas(running, 2, imap_poll_seconds=0.2, **account.settings):
        eventually(lambda: len(about(api, "Twice")) >= 10)
        account.deliver(with_letter("Twice")[1])
        eventually(lambda: len(about(api, "Twice")) >= 11 and account.user in check(api, "mailbox")["detail"])
    assert len(about(api, "Twice")) == 11 and len(account.flags()) == 11


def test_a_whole_archive_files_waiting_mail_at_its_first_look_and_reports_no_error(account, tmp_path, database_url):
    letter, message = with_letter()
    account.deliver(message)
    with harness.up(tmp_path, database_url=database_url, imap_poll_seconds=3600, **account.settings) as api:
        assert api.settled(eventually(lambda: holding(api, letter))["id"])["status"] == "filed"
        eventually(lambda: "1 taken" in check(api, "mailbox")["detail"])
        assert not check(api, "mailbox")["last_error"] and "1 taken" in api.cli("status").stdout

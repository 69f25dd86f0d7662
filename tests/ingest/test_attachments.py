import base64
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ablage_common.errors import TooLarge
from ablage_ingest.mail import parsing
from ablage_ingest.mail.attachments import describe, unpack
from tests import paper, post
from tests.ingest.sourcing import holding

PDF = paper.text_pdf("Rechnung")


def found(message):
    return {each.filename: each.content for each in unpack(io.BytesIO(bytes(message)))}


def test_an_attachment_keeps_its_name_sender_and_subject():
    (attachment,) = unpack(io.BytesIO(bytes(post.message("Gebühren für März", {"Gebühren.pdf": PDF}))))
    assert (attachment.filename, attachment.content) == ("Gebühren.pdf", PDF)
    assert (attachment.source.sender, attachment.source.subject) == (post.SENDER, "Gebühren für März")


def test_a_message_that_was_pasted_behind_an_empty_line_is_unpacked():
    message = b"\r\n" + bytes(post.message("Beleg", {"a.pdf": PDF}))
    assert (found(message), describe(message).subject) == ({"a.pdf": PDF}, "Beleg")


def test_apple_mails_inline_files_are_attachments():
    files = {"a.pdf": PDF, "IMG_1.jpeg": post.picture(320, 240, "JPEG")}
    assert found(post.message(files=files, disposition="inline")) == files


def test_an_embedded_photo_is_a_document_and_a_logo_or_banner_is_not():
    photo = post.picture(960, 1280, "JPEG")
    pictures = {"image0.jpeg": photo, "firm.png": post.picture(300, 200), "offer.png": post.picture(1200, 300)}
    assert found(post.message(pictures=pictures)) == {"image0.jpeg": photo}


def test_a_large_logo_that_is_shown_small_is_no_document():
    pictures = {"firm.png": post.picture(900, 900)}
    assert found(post.message(pictures=pictures, html='<img width="120" src="cid:firm.png">')) == {}


def test_logos_that_forwarding_has_attached_are_no_documents():
    files = {
        "image001.png": post.picture(300, 200),
        "x.gif": post.picture(32, 32, "GIF"),
        "bon.png": post.picture(300, 400),
    }
    assert list(found(post.message(files=files))) == ["bon.png"]


def test_signatures_and_cards_are_passed_over_and_a_calendar_file_is_left_inside():
    files = {"smime.p7s": b"0\x82", "max.vcf": b"BEGIN:VCARD", "ATT00001.htm": b"<p>", "termin.ics": b"BEGIN:VCALENDAR"}
    assert found(post.message(files=files)) == {"termin.ics": None}


@pytest.mark.parametrize("way", ["as a message", "as a file", "encoded"])
def test_a_forwarded_message_gives_up_its_attachments_under_its_own_sender(way):
    inner = post.message(files={"a.pdf": PDF})
    outer = bytes(
        post.forwarded(inner) if way == "as a message" else post.message("Fwd", {"old.eml": bytes(inner)}, "x")
    )
    if way == "encoded":
        outer = outer.replace(b"application/octet-stream", b"message/rfc822")
    (attachment,) = unpack(io.BytesIO(outer))
    assert (attachment.content, attachment.source.sender) == (PDF, post.SENDER)


def test_a_message_that_is_only_a_pdf_names_it_after_its_subject():
    head = b"Subject: Scan 1/2\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n"
    assert found(head + base64.encodebytes(PDF)) == {"Scan 1-2.pdf": PDF}


def test_a_slash_between_figures_does_not_cut_an_attachments_name():
    assert found(post.message(files={"Rechnung 12/2024.pdf": PDF})) == {"Rechnung 12-2024.pdf": PDF}


def test_a_message_past_a_limit_is_refused_with_that_limit(monkeypatch):
    deep = b"Content-Type: message/rfc822\n\n" * 5000
    wide = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 5000
    monkeypatch.setattr(parsing, "MAX_BYTES", parsing.MIB)
    for message, limit in ((deep, "levels deep"), (wide, "parts"), (bytes(2 * parsing.MIB), "larger than 1 MiB")):
        with pytest.raises(TooLarge, match=limit):
            found(message)


SOUND = bytes(post.forwarded(post.message("Gebühr", {"Gebühr.txt": b"x"}, pictures={"a.png": post.picture(9, 9)})))
NOISE = [b"\0", b"\xff", b"\n", b"\n\n", b'"', b"=?x?b?", b"=?utf-16?q?=00=D8?=", b"; name*0*=x''%ff; name*=y", b"--"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(SOUND)), st.sampled_from(NOISE)), max_size=8))
def test_no_damage_to_a_message_breaks_the_unpacking(damages):
    message = SOUND
    for place, noise in damages:
        message = message[:place] + noise + message[place:]
    sources = [describe(message), *(each.source for each in unpack(io.BytesIO(message)))]
    assert not any("\0" in source.subject + source.sender + source.reference for source in sources)


def test_an_uploaded_message_answers_with_itself_and_gives_up_its_attachments(archive):
    letter = post.letter()
    answer = archive.send_file(bytes(post.message("Beleg", {"a.pdf": letter, "b.bin": b"\0\1\2"})), "mail.eml")
    assert (answer.status_code, answer.json()["mime_type"]) == (201, "message/rfc822")
    source = holding(archive, letter)["source"]
    assert source == answer.json()["source"]
    assert (source["kind"], source["sender"], source["subject"]) == ("upload", post.SENDER, "Beleg")

"""E-mail for tests."""

import mimetypes
import uuid
from email.message import EmailMessage

from PIL import Image

from tests import paper

SENDER = "Stadtwerke Köln <rechnung@stadtwerke.example>"


def message(subject="Ihre Rechnung", files=(), sender=SENDER, html=None, pictures=(), disposition="attachment"):
    """`files` are attached by name, and `pictures` are embedded in the HTML by their Content-ID."""
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = sender, "erika@example.org", subject
    mail["Date"], mail["Message-ID"] = "Tue, 07 Feb 2023 10:00:00 +0100", f"<{uuid.uuid4()}@example.org>"
    mail.set_content("Guten Tag,\n\nanbei Ihre Unterlagen.\n")
    if pictures:
        mail.add_alternative(html or "".join(f'<img src="cid:{name}">' for name in pictures), subtype="html")
        for name, content in pictures.items():
            mail.get_payload()[1].add_related(content, *_type(name), cid=f"<{name}>", filename=name)
    for name, content in dict(files).items():
        mail.add_attachment(content, *_type(name), filename=name, disposition=disposition)
    # Writing it out fixes its boundaries.
    bytes(mail)
    return mail


def forwarded(inner, files=()):
    outer = message("Fwd: " + inner["Subject"], files, sender="max@example.org")
    outer.add_attachment(inner)
    return outer


def picture(width, height, format="PNG"):
    return paper.saved(Image.new("L", (width, height), 200), format)


def letter():
    """A PDF that no other test has."""
    return paper.text_pdf(f"Rechnung {uuid.uuid4()}")


def _type(name):
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return ("application/octet-stream" if kind.startswith("message/") else kind).split("/")

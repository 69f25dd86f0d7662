"""Tells a file's type from its content. Its name says nothing."""

import codecs
import re
import zipfile
import zlib
from typing import IO

from ablage_common.errors import Unsupported

HEAD_BYTES = 64 * 1024
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
ODT = "application/vnd.oasis.opendocument.text"
MAIL = "message/rfc822"
SUPPORTED = "PDF, JPEG, PNG, TIFF, WebP, HEIC, DOCX, ODT, plain text, e-mail (.eml) or an e-invoice"

SIGNATURES = {
    rb"%PDF-": "application/pdf",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"II[*+]\0|MM\0[*+]": "image/tiff",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)": "image/heic",
}
# Common enough to deserve their name in the refusal. Some would otherwise pass for plain text.
REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file, or an Outlook message",
    rb"\{\\rtf": "an RTF file",
    rb"%!PS": "a PostScript file",
    rb"GIF8[79]a": "a GIF picture",
}
# Readers accept up to 1,024 bytes before the header, so we must too.
LATE_PDF = rb".{1,1024}?%PDF-\d\.\d[ \t]*[\r\n%]"
MAIL_HEADERS = rb"(?:From [^\n]*\n)?(?:[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+"
# The byte order mark of UTF-16 or UTF-32, or no control characters but those of layout, colour and a DOS file's end.
TEXT = rb"\xff\xfe|(\0\0)?\xfe\xff|[^\0-\x08\x0e-\x19]*\Z"
UNMARKED_UTF_16 = rb"\0?([^\0]\0){8}"
INVOICE_ELEMENT = rb"<([\w.-]+:)?(CrossIndustryInvoice|CrossIndustryDocument|Invoice|CreditNote)[\s>]"
INVOICE_NAMESPACE = (
    rb"urn:un:unece:uncefact:data:standard:CrossIndustryInvoice|urn:ferd:CrossIndustryDocument"
    rb"|urn:oasis:names:specification:ubl:schema:xsd:(Invoice|CreditNote)-2"
)


def tell(file: IO[bytes]) -> str:
    """The MIME type. Raises Unsupported for one that the archive cannot read."""
    file.seek(0)
    head = file.read(HEAD_BYTES)
    for signature, mime_type in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return mime_type
    for signature, kind in REFUSED.items():
        if re.match(signature, head):
            raise _unsupported(f"This is {kind}")
    if head.startswith(b"PK\x03\x04"):
        return _office_type(file)
    if _is_mail(head):
        return MAIL
    if re.match(LATE_PDF, head, re.DOTALL):
        return "application/pdf"
    if _is_invoice(head):
        return "application/xml"
    if re.match(TEXT, head):
        return "text/plain"
    if re.match(UNMARKED_UTF_16, head):
        raise Unsupported("This is a text in UTF-16 without a byte order mark. Save it as UTF-8 and send that.")
    raise _unsupported("The type of this file is not one that the archive reads, or it is text with control characters")


def _office_type(file: IO[bytes]) -> str:
    try:
        with zipfile.ZipFile(file) as package:
            names = package.namelist()
            if any(re.fullmatch(r"word/document\d*\.xml", name) for name in names):
                return DOCX
            if "mimetype" in names and package.open("mimetype").read(100).strip() == ODT.encode():
                return ODT
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError):
        raise _unsupported("This is a damaged or incomplete ZIP or Office file") from None
    raise _unsupported("This is a ZIP archive, a spreadsheet or a presentation")


def _is_mail(head: bytes) -> bool:
    block = re.match(MAIL_HEADERS, re.sub(rb"\r\n?", b"\n", head.removeprefix(codecs.BOM_UTF8).lstrip()))
    names = set(re.findall(rb"^([\w-]+):", block[0].lower(), re.MULTILINE)) if block else set()
    return len(names & {b"from", b"to", b"date", b"subject", b"message-id", b"mime-version", b"received"}) >= 3


def _is_invoice(head: bytes) -> bool:
    # Markup is ASCII, so without the other bytes it looks the same in every encoding.
    markup = re.sub(rb"[\0\x80-\xff]", b"", head).lstrip()
    return all(re.search(sign, markup) for sign in (rb"\A<", INVOICE_ELEMENT, INVOICE_NAMESPACE))


def _unsupported(cause: str) -> Unsupported:
    return Unsupported(f"{cause}. Send it as {SUPPORTED}.")

"""One folder of an IMAP account, opened read-only: the server itself then refuses any change to it."""

import imaplib
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imap_tools.errors import ImapToolsError, MailboxFolderSelectError, MailboxLoginError
from imap_tools.mailbox import BaseMailBox, MailBox, MailBoxStartTls
from imap_tools.query import AND

from ablage_common.limits import MIB
from ablage_ingest.settings import IngestSettings

TIMEOUT_SECONDS = 60
# A message is fetched in pieces, since imaplib holds each answer in memory.
PIECE_BYTES = 4 * MIB


class Unreachable(Exception):
    """The connection is of no further use."""


class SignInRefused(Unreachable):
    pass


class Withheld(Exception):
    """The server does not give this message, but may give others."""


class Folder:
    def __init__(self, box: BaseMailBox, settings: IngestSettings) -> None:
        self._box, self._settings = box, settings
        self._box.folder.set(settings.imap_folder, readonly=True)
        # A UID means the same message only for as long as this number stays.
        self.validity = int(box.client.response("UIDVALIDITY")[1][-1] or 0)

    def uids(self) -> list[int]:
        with _explained(self._settings):
            return sorted(map(int, self._box.uids(AND(deleted=False, date_gte=self._settings.imap_since), None)))

    def about(self, uid: int) -> tuple[int, str]:
        """Its size, which some servers only estimate, and the time of its arrival."""
        answer = b" ".join(line for line in self._fetch(uid, "RFC822.SIZE INTERNALDATE") if isinstance(line, bytes))
        size, arrived = re.search(rb"RFC822\.SIZE (\d+)", answer), re.search(rb'INTERNALDATE " ?([^"]*)"', answer)
        if not size:
            raise Withheld("The server no longer has it.")
        return int(size[1]), arrived[1].decode(errors="replace") if arrived else "an unknown time"

    def pieces(self, uid: int) -> Iterator[bytes]:
        """Each request asks for one byte more than it uses, so that no answer is empty unless it failed."""
        offset = 0
        while True:
            answer = self._fetch(uid, f"BODY.PEEK[]<{offset}.{PIECE_BYTES + 1}>")
            piece = next((line[1] for line in answer if isinstance(line, tuple)), None)
            if piece is None:
                raise Withheld("The server sent no content for it.")
            if len(piece) != PIECE_BYTES + 1:
                yield piece
                return
            yield piece[:-1]
            offset += PIECE_BYTES

    def _fetch(self, uid: int, items: str) -> list[object]:
        with _explained(self._settings):
            status, answer = self._box.client.uid("FETCH", str(uid), f"({items})")
        if status != "OK":
            raise Withheld("The server refuses to send it.")
        return answer


@contextmanager
def opened(settings: IngestSettings) -> Iterator[Folder]:
    with _explained(settings):
        trust = ssl.create_default_context(cafile=settings.imap_ca)
        if settings.imap_ca:
            # From Python 3.13 on, the default refuses an authority as `openssl req -x509` makes it.
            trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        kind = MailBoxStartTls if settings.imap_starttls or settings.imap_port == 143 else MailBox
        port = settings.imap_port or (143 if settings.imap_starttls else 993)
        box = kind(settings.imap_host, port, TIMEOUT_SECONDS, ssl_context=trust)
    try:
        with _explained(settings):
            _sign_in(box, settings.imap_user, _password(settings))
            folder = Folder(box, settings)
        yield folder
        with suppress(OSError, imaplib.IMAP4.error):
            box.client.logout()
    finally:
        with suppress(OSError):
            box.client.shutdown()


def _sign_in(box: BaseMailBox, user: str, password: str) -> None:
    try:
        # LOGIN can carry only ASCII.
        (box.login if (user + password).isascii() else box.login_utf8)(user, password, None)
    except imaplib.IMAP4.abort:
        raise
    except (MailboxLoginError, imaplib.IMAP4.error):
        # The server's own words are left out, since they may repeat what it was sent.
        hint = "Check ABLAGE_IMAP_USER and ABLAGE_IMAP_PASSWORD. Many providers want an app password."
        raise SignInRefused(f"The server refused to sign {user} in. {hint}") from None


def _password(settings: IngestSettings) -> str:
    """A secret that was read from a file often ends with its line."""
    return settings.imap_password.get_secret_value().strip("\r\n")


@contextmanager
def _explained(settings: IngestSettings) -> Iterator[None]:
    host = settings.imap_host
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        hint = "If your own authority signed it, set ABLAGE_IMAP_CA to that one's certificate."
        raise Unreachable(f"The certificate of {host} is not trusted ({error.verify_message}). {hint}") from None
    except MailboxFolderSelectError:
        raise Unreachable(f"Cannot open the folder '{settings.imap_folder}'. Check ABLAGE_IMAP_FOLDER.") from None
    except (OSError, ValueError, imaplib.IMAP4.error, ImapToolsError) as error:
        # imaplib quotes lines that it does not understand, which may hold mail or the password.
        cause = (
            error.strerror or "it timed out" if isinstance(error, OSError) else "it broke off or is not IMAP with TLS"
        )
        hint = "Check ABLAGE_IMAP_HOST, ABLAGE_IMAP_PORT and ABLAGE_IMAP_STARTTLS."
        raise Unreachable(f"The connection to {host} failed ({cause}). {hint}") from None

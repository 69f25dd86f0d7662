"""A real IMAP server on loopback, with a certificate from an authority of its own."""

import grp
import imaplib
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from imap_tools.utils import encode_folder

from tests.harness import eventually

PASSWORD = 'geheim "ß" 4711'
CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
auth_failure_delay = 0
ssl = required
ssl_cert = <{folder}/cert.pem
ssl_key = <{folder}/key.pem
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, folder):
        self.folder, self.ca = folder, folder / "cert.pem"
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.starttls_port = one.getsockname()[1], other.getsockname()[1]
        self._free = (f"user{number}" for number in range(100))

    def new_account(self):
        return Account(self, next(self._free))

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Account:
    def __init__(self, server, user):
        self.server, self.user = server, user
        self.settings = {
            "imap_host": "127.0.0.1",
            "imap_port": server.port,
            "imap_ca": server.ca,
            "imap_user": user,
            "imap_password": PASSWORD,
        }

    @contextmanager
    def session(self):
        trust = ssl.create_default_context(cafile=self.server.ca)
        with imaplib.IMAP4_SSL("127.0.0.1", self.server.port, ssl_context=trust) as client:
            client.authenticate("PLAIN", lambda _: f"\0{self.user}\0{PASSWORD}".encode())
            yield client

    def deliver(self, *messages, folder="INBOX", arrived=None):
        with self.session() as client:
            client.create(encode_folder(folder))
            for message in messages:
                assert client.append(encode_folder(folder), None, arrived, bytes(message))[0] == "OK"

    def flags(self):
        with self.session() as client:
            client.select(readonly=True)
            return client.fetch("1:*", "(UID FLAGS)")[1]

    def stored(self):
        return sorted(self.server.folder.glob(f"mail/{self.user}/[cn]*/*"))

    def lose_everything(self):
        """The mailbox that replaces it has another UIDVALIDITY, and counts its UIDs from 1 again."""
        inbox = self.server.folder / "mail" / self.user
        for part in ("cur", "new"):
            shutil.rmtree(inbox / part)
        for index in inbox.glob("dovecot*"):
            if "uidvalidity" not in index.name:
                index.unlink()


@contextmanager
def running():
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program or not subprocess.check_output([program, "--version"]).startswith(b"2.3"):
        pytest.skip("needs dovecot 2.3, whose configuration this writes")
    # It does not keep mail as root.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as name:
        server = Dovecot(folder := Path(name))
        os.chown(folder, user.pw_uid, user.pw_gid)
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 2"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(f"openssl {request} {names}".split(), cwd=folder, check=True, capture_output=True, **identity)
        (folder / "users").write_bytes("".join(f"user{n}:{{PLAIN}}{PASSWORD}\n" for n in range(100)).encode())
        group = grp.getgrgid(user.pw_gid).gr_name
        (folder / "dovecot.conf").write_text(CONFIG.format(user=user.pw_name, group=group, **vars(server)))
        for file in ("users", "dovecot.conf"):
            (folder / file).chmod(0o644)
        with subprocess.Popen(
            [program, "-F", "-c", folder / "dovecot.conf"], cwd=folder, process_group=0, **identity
        ) as process:
            try:
                eventually(lambda: process.poll() is not None or server.answers())
                assert process.poll() is None
                yield server
            finally:
                # Asked politely, it waits ten seconds for its children.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

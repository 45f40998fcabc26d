"""Starts Debian's Dovecot on loopback, without privileges."""

import asyncio
import contextlib
import grp
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from email.message import EmailMessage
from email.utils import make_msgid
from pathlib import Path

from tests.ports import free_port
from tests.programs import require, unavailable
from tests.sip.waiting import PATIENCE_S

PASSWORD = 'open "sesame" \\ 1'
_CONFIG = """\
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/certificate.pem
mail_location = maildir:~/Maildir
mail_fsync = never
maildir_very_dirty_syncs = no
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
_numbers = itertools.count(1)


def mail(subject, text="Hello.", **headers):
    message = EmailMessage()
    usual = {
        "From": "Ann Lee <ann@example.org>",
        "To": "desk@example.com",
        "Message-ID": make_msgid(domain="example.org"),
    }
    for name, value in (usual | {"Subject": subject} | headers).items():
        if value:
            message[name] = value
    message.set_content(text)
    return message


class Dovecot:
    def __init__(self, folder, account):
        self.folder, self._account, self._process = folder, account, None
        self.port = free_port()
        self.tls_port, self.certificate = self.port + 1, str(folder / "certificate.pem")
        self._as_user = {"user": account.pw_uid, "group": account.pw_gid} if os.geteuid() == 0 else {}

    def start(self):
        command = [require("dovecot", "/usr/sbin"), "-F", "-c", self.folder / "dovecot.conf"]
        self._process = subprocess.Popen(command, process_group=0, **self._as_user)
        deadline = time.monotonic() + PATIENCE_S
        while self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.tls_port)):
                return
            time.sleep(0.02)
        raise AssertionError("Dovecot did not start")

    def stop(self):
        """As a crash does: connections are cut."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        (self.folder / "run/master.pid").unlink(missing_ok=True)

    def own(self, *paths):
        for path in paths:
            os.chown(path, self._account.pw_uid, self._account.pw_gid)

    def doveadm(self, *arguments):
        command = [require("doveadm"), "-c", self.folder / "dovecot.conf", *arguments]
        return subprocess.check_output(command, text=True, **self._as_user)


class Inbox:
    def __init__(self, dovecot, user, password):
        self.dovecot, self.user, self.maildir = dovecot, user, dovecot.folder / user / "Maildir"
        self.settings = {"host": "127.0.0.1", "port": dovecot.tls_port, "ca_file": dovecot.certificate}
        self.settings |= {"username": user, "password": password, "poll_s": 0.05}
        for folder in (self.maildir.parent, self.maildir, *(self.maildir / each for each in ("new", "cur", "tmp"))):
            folder.mkdir()
            dovecot.own(folder)

    def deliver(self, message, mode=0o600):
        number = next(_numbers)
        (path := self.maildir / "tmp" / f"{1_700_000_000 + number}.M{number}.test").write_bytes(bytes(message))
        self.dovecot.own(path)
        path.chmod(mode)
        path.rename(self.maildir / "new" / path.name)

    async def renumber(self):
        """As after a restore from a backup: another UIDVALIDITY, and UIDs from 1."""
        for path in self.maildir.glob("dovecot*"):
            path.unlink()
        await self.doveadm("mailbox update", "--uid-validity", str(next(_numbers)), "INBOX")

    async def doveadm(self, command, *arguments):
        return await asyncio.to_thread(self.dovecot.doveadm, *command.split(), "-u", self.user, *arguments)


@contextlib.contextmanager
def running_dovecot():
    """Yields a function that makes a new user's inbox."""
    if not subprocess.check_output([require("dovecot", "/usr/sbin"), "--version"]).startswith(b"2.3"):
        unavailable("these settings are for Dovecot 2.3, as in Debian 12")
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    folder = Path(tempfile.mkdtemp())  # pytest's own are closed to other users, and too long for a socket.
    server, users = Dovecot(folder, account), folder / "users"
    making = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    naming = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    pem = subprocess.check_output([require("openssl"), *making, *naming], stderr=subprocess.DEVNULL)
    (folder / "certificate.pem").write_bytes(pem)
    names = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
    config = _CONFIG.format(folder=folder, port=server.port, tls_port=server.tls_port, **names)
    (folder / "dovecot.conf").write_text(config)
    passwords = {f"user{number}": PASSWORD for number in range(50)} | {"abroad": "пароль-1"}
    users.write_text("".join(f"{user}:{{PLAIN}}{each}\n" for user, each in passwords.items()), "utf-8")
    server.own(folder, *folder.iterdir())
    unused = iter(passwords)

    def inbox(user=None):
        return Inbox(server, user := user or next(unused), passwords[user])

    server.start()
    try:
        yield inbox
    finally:
        server.stop()
        shutil.rmtree(folder, ignore_errors=True)

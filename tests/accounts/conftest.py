import re

import pytest

from kernelindex.environment import mail_from
from tests.support.services import MailServer
from tests.support.work import work


class Mailboxes:
    def __init__(self, server):
        self._server = server

    def take(self, address):
        """The text of each message that has reached the address since the last look."""
        work()
        messages = self._server.messages
        texts = [message.get_content() for message in messages if message["To"] == address]
        messages[:] = [message for message in messages if message["To"] != address]
        return texts

    def link(self, address):
        return re.search(r"http://testserver(\S+)", self.take(address)[-1])[1]


@pytest.fixture(scope="module")
def mail_server():
    with MailServer() as server:
        yield server


@pytest.fixture
def mail(mail_server, settings, db):
    """The site sends its mail through the queue to a real SMTP server."""
    for name, value in mail_from(mail_server.url).items():
        setattr(settings, name, value)
    settings.ACCOUNT_EMAIL_VERIFICATION, settings.ACCOUNT_REAUTHENTICATION_METHODS = "mandatory", ["password", "code"]
    mail_server.messages.clear()
    return Mailboxes(mail_server)

"""A running site with staff, and people who use it through a browser or plain HTTP."""

import json
import re
from contextlib import contextmanager
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.support.cast import PASSWORD
from tests.support.site import STARTER, Site, Template

_STAFF = """
from django.core.management import call_command
for name in ("root", "mod"):
    call_command("createsuperuser", "--noinput", "--username", name, "--email", f"{name}@example.org")
User.objects.filter(username="mod").update(is_superuser=False, is_staff=False)
call_command("make_moderator", "mod")
"""


def _make_staff(site):
    made = site.run("shell", "--command", _STAFF, env={"DJANGO_SUPERUSER_PASSWORD": PASSWORD})
    assert made.returncode == 0, made.stderr


STAFFED = Template("staffed", _make_staff, base=STARTER)


@contextmanager
def staffed_site(*arguments, env=None, offline=True):
    """The starter catalog, served by two processes, with the users `root` and `mod` made as the manual says."""
    options = ["--offline"] if offline else []
    with Site(env, database=STAFFED) as site, site.serving(*options, "--workers", "2", *arguments) as server:
        server.site = site
        yield server


def api(server, path):
    return json.loads(server.get(f"/api/v1/{path}").body)


def sign_in(page, server, name):
    page.goto(f"{server.url}/accounts/login/")
    page.get_by_label("Login").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").press("Enter")
    page.wait_for_url("**/account")


class Visitor:
    """Keeps cookies and sends forms, from any thread."""

    def __init__(self, server, name=None):
        self._url, self._cookies = server.url, CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))
        self.open("/accounts/login/")
        if name:
            self.open("/accounts/login/", login=name, password=PASSWORD)

    def open(self, path, **form):
        """The status and text of the reply, after redirects."""
        tokens = {"csrfmiddlewaretoken": {cookie.name: cookie.value for cookie in self._cookies}.get("csrftoken")}
        try:
            reply = self._opener.open(self._url + path, urlencode(form | tokens, True).encode() if form else None)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.read().decode()


def last_mailed_link(server, path):
    return re.findall(rf"http://\S+{path}\S+", server.output)[-1]

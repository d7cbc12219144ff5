"""A stand-in for GitHub's OAuth pages and the two routes of its API that signing in reads."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

APP = {"client_id": "test-client", "secret": "test-secret"}


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.codes, self.tokens = set(), set()
        self.become("ada")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def become(self, login, email="ada@example.org", *, verified=True, number=1):
        """Who is signed in at GitHub. They keep their address private."""
        self.profile = {"id": number, "login": login, "name": "Ada Example", "email": None}
        self.emails = [{"email": email, "primary": True, "verified": verified}] if email else []
        self.agrees, self.is_down = True, False

    def addresses(self):
        """By their names in allauth's adapter."""
        return {
            "authorize_url": f"{self.url}/login/oauth/authorize",
            "access_token_url": f"{self.url}/login/oauth/access_token",
            "profile_url": f"{self.url}/user",
            "emails_url": f"{self.url}/user/emails",
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, address = self.server, urlsplit(self.path)
        if address.path == "/login/oauth/authorize":
            self._authorize(dict(parse_qsl(address.query)))
        elif github.is_down:
            self._reply(503, {"message": "Unavailable"})
        elif self.headers.get("Authorization", "").partition(" ")[2] not in github.tokens:
            self._reply(401, {"message": "Bad credentials"})
        else:
            self._reply(200, github.emails if address.path == "/user/emails" else github.profile)

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if sent["client_secret"] != APP["secret"] or sent["code"] not in self.server.codes:
            # GitHub answers 200 here too.
            self._reply(200, {"error": "bad_verification_code"})
            return
        self.server.codes.remove(sent["code"])
        self.server.tokens.add(token := secrets.token_hex())
        self._reply(200, {"access_token": token, "token_type": "bearer", "scope": "user:email"})

    def _authorize(self, asked):
        assert (asked["client_id"], asked["scope"]) == (APP["client_id"], "user:email")
        self.server.codes.add(code := secrets.token_hex())
        answer = {"code": code} if self.server.agrees else {"error": "access_denied"}
        self._reply(302, {}, Location=f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}")

    def _reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass

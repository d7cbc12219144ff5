"""Requests to the site. The runner only ever asks, so its host needs no open port."""

import json
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.wire import MAX_TENSOR_BYTES

_TIMEOUT_SECONDS = 30


class SiteDown(RunnerError):
    """No answer, or one that did not come from the site itself. Asking again later may work."""


class Refused(RunnerError):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"the site refused: {detail}")
        self.code = code

    @property
    def is_about_this_runner(self) -> bool:
        return self.code in ("unknown_runner", "runner_revoked")

    @property
    def is_about_the_lease(self) -> bool:
        return self.code in ("lease_expired", "stale_nonce", "not_your_job", "job_ended")


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the runner's secret to whichever host it names."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Client:
    url: str
    secret: str

    def post(self, route: str, body: Any) -> dict[str, Any]:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.secret}"}
        try:
            request = Request(f"{self.url}/api/v1/runner/{route}", json.dumps(body).encode(), headers)
            with build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS) as reply:
                return dict(json.load(reply))
        except HTTPError as error:
            with error:
                raise self._explain(error) from None
        except (OSError, HTTPException, ValueError, TypeError) as error:
            raise SiteDown(f"{self.url} gave no usable answer: {getattr(error, 'reason', error)}") from None

    def tensor(self, digest: str) -> bytes:
        """Unchecked. Recorded tensors are public, so no secret is sent."""
        try:
            address = f"{self.url}/tensors/{quote(digest, safe=':')}"
            with build_opener(_NoRedirects).open(address, timeout=_TIMEOUT_SECONDS) as reply:
                return bytes(reply.read(MAX_TENSOR_BYTES))
        except (OSError, HTTPException, ValueError) as error:
            raise SiteDown(f"{self.url} did not give the tensor {digest}: {getattr(error, 'reason', error)}") from None

    def _explain(self, error: HTTPError) -> RunnerError:
        try:
            problem = json.load(error)
            if 400 <= error.code < 500 and error.code not in (408, 429):
                return Refused(problem["code"], problem["detail"])
        except (OSError, HTTPException, ValueError, KeyError, TypeError):
            pass
        moved = f", and points to {error.headers['Location']}" if "Location" in error.headers else ""
        return SiteDown(f"{self.url} answered HTTP {error.code}{moved}")

"""A runner's requests to its site. The runner only ever asks, so its host needs no open port."""

from dataclasses import dataclass, field

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.site import Site, SiteError
from kernelindex_runner.wire import MAX_TENSOR_BYTES, Json

# A job comes with the text of its two files.
_MAX_REPLY_BYTES = 256 * 2**20
_ASK_AGAIN_LATER = (408, 429)


class SiteDown(RunnerError):
    """No answer, or one that did not come from the site itself. Asking again later may work."""


class Refused(RunnerError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def is_about_this_runner(self) -> bool:
        return self.code in ("unknown_runner", "runner_revoked")

    @property
    def is_about_the_lease(self) -> bool:
        return self.code in ("lease_expired", "stale_nonce", "not_your_job", "job_ended")


@dataclass(frozen=True)
class Client:
    url: str
    secret: str = field(repr=False)

    def post(self, route: str, body: Json) -> Json:
        try:
            return self._site(self.secret).post(f"runner/{route}", body)
        except SiteError as error:
            if error.code and 400 <= error.status < 500 and error.status not in _ASK_AGAIN_LATER:
                raise Refused(error.code, str(error)) from None
            raise SiteDown(str(error)) from None

    def tensor(self, digest: str) -> bytes:
        """Recorded tensors are public, so no secret is sent."""
        return self._site().file("tensors", digest, MAX_TENSOR_BYTES)

    def _site(self, key: str = "") -> Site:
        # The worker has waits of its own for a busy site.
        return Site(self.url, key, follows_redirects=False, retries_while_busy=0, max_reply_bytes=_MAX_REPLY_BYTES)

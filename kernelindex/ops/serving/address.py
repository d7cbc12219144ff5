"""The address that `serve` listens on."""

import errno
import re
import socket
from dataclasses import dataclass
from ipaddress import ip_address

_HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/\[\]\s]+)):(?P<port>[0-9]{1,5})")
_HEALTH_REQUEST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
_ADVICE = {
    errno.EADDRINUSE: "the port is already in use. Stop what is using it, or choose another with --bind",
    errno.EADDRNOTAVAIL: "that is not an address of this machine. Choose another with --bind",
    errno.EACCES: "permission denied. Choose a port from 1024 up with --bind",
}


class BadAddress(Exception):
    """Its message is for the operator."""


@dataclass(frozen=True)
class Address:
    host: str  # As the operator wrote it: a name or an IP address.
    ip: str
    port: int

    def __str__(self) -> str:
        return _joined(self.host, self.port)

    @property
    def is_every_interface(self) -> bool:
        return ip_address(self.ip).is_unspecified

    @property
    def local_ip(self) -> str:
        """Where this machine itself reaches the server."""
        if self.is_every_interface:
            return "::1" if ":" in self.ip else "127.0.0.1"
        return self.ip

    @property
    def url(self) -> str:
        return f"http://{_joined(self.local_ip if self.is_every_interface else self.host, self.port)}"

    def health_status(self) -> int | None:
        """None while nothing answers. `http.client` would load TLS into the supervisor, which takes 7 MB."""
        try:
            with socket.create_connection((self.local_ip, self.port), timeout=15) as connection:
                connection.sendall(_HEALTH_REQUEST)
                with connection.makefile("rb") as reply:
                    status_line = re.match(rb"HTTP/1\.1 (\d{3})", reply.read())
        except OSError:
            return None
        return int(status_line[1]) if status_line else None


def free_address(bind: str) -> Address:
    """The address that HOST:PORT names, if it can be listened on now. Port 0 becomes any free port."""
    parts = _HOST_AND_PORT.fullmatch(bind)
    if not parts or int(parts["port"]) > 65535:
        raise BadAddress(f"--bind should be HOST:PORT, such as 127.0.0.1:8000 or [::1]:8000, not {bind!r}")
    host = parts["ipv6"] or parts["host"]
    family, ip = _resolve(host)
    # granian sets SO_REUSEPORT and would silently share a port with another site. This socket does not.
    try:
        with socket.socket(family) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((ip, int(parts["port"])))
            return Address(host, ip, trial.getsockname()[1])
    except OSError as error:
        reason = _ADVICE.get(error.errno or 0, error.strerror)
        raise BadAddress(f"Cannot listen on {bind}: {reason}.") from None


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise BadAddress(f"--bind names the host {host!r}, which has no address.") from None
    family, _, _, _, socket_address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, str(socket_address[0])


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

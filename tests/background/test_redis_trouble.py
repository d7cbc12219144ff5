"""A Redis that does not answer, or is not who it claims to be."""

import runpy
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from background import broker
from background.cache import RedisOrDatabaseCache
from background.models import Task
from background.redis_outage import OUTAGE
from tests.accounts.steps import ask_for_reset
from tests.support.needs import program
from tests.support.services import free_port
from tests.support.site import wait_for
from tests.support.sockets import port_of, silent_listener

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


@pytest.fixture
def use_redis(settings, monkeypatch):
    def use(url):
        monkeypatch.setattr(OUTAGE, "ends_at", 0)
        settings.REDIS_URL = url
        settings.CACHES = {
            "default": {"BACKEND": "background.cache.RedisOrDatabaseCache", "LOCATION": url, "TABLE": "cache"}
        }
        monkeypatch.setattr(broker, "app", runpy.run_path(broker.__file__)["app"])

    return use


def callers_of(listener):
    listener.setblocking(False)
    count = 0
    with suppress(BlockingIOError):
        while listener.accept()[0].close() is None:
            count += 1
    return count


def test_a_frozen_redis_is_waited_for_once_and_tried_again_later(
    use_redis, settings, django_capture_on_commit_callbacks
):
    settings.EMAIL_BACKEND, settings.TICK = "background.mail.QueuedBackend", timedelta(hours=1)
    # As for a frozen process, the system takes each connection and nobody answers.
    with silent_listener() as frozen:
        use_redis(f"redis://127.0.0.1:{port_of(frozen)}/0")
        with django_capture_on_commit_callbacks(execute=True):
            assert [ask_for_reset("ada@example.org").status_code for _ in range(6)] == [200] * 5 + [429]
        assert (callers_of(frozen), Task.objects.filter(sent_at=None).count()) == (1, 5)
        OUTAGE.ends_at = 0
        assert [broker.send(Task.objects.all()) for _ in range(3)] == [False] * 3
        assert callers_of(frozen) == 1


@pytest.fixture
def tls_port(tmp_path):
    """A Redis whose certificate, tmp_path/certificate, is its own and names localhost."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    unsigned = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
    )
    certificate = unsigned.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (tmp_path / "certificate").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    (tmp_path / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    port = free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file certificate --tls-key-file key"
    command = [
        program("redis-server", package="redis-server"),
        *options.split(),
        "--tls-auth-clients",
        "no",
        "--logfile",
        "log",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as redis:
        try:
            wait_for(lambda: redis.poll() or "Ready" in _text_of(tmp_path / "log"), "Redis to start")
            assert redis.poll() is None, "Redis could not start with TLS"
            yield port
        finally:
            redis.kill()


def _text_of(path):
    return path.read_text() if path.exists() else ""


def test_the_broker_and_the_cache_talk_only_to_a_redis_whose_certificate_holds(use_redis, tls_port, tmp_path):
    trusted = f"?ssl_ca_certs={tmp_path / 'certificate'}"
    for host, options, holds in [("localhost", trusted, True), ("localhost", "", False), ("127.0.0.1", trusted, False)]:
        url = f"rediss://{host}:{tls_port}/0{options}"
        use_redis(url)
        assert broker.send([Task(id=1, queue="mail")]) == holds
        use_redis(url)
        cache = RedisOrDatabaseCache(url, {"TABLE": "cache"})
        cache.set(url[:40], "value")
        assert (cache.database.get(url[:40]) is None) == holds

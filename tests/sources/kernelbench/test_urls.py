import pytest

from sources.kit.git import mirror, remote, without_credentials
from sources.kit.reader import ReadError, Unreachable
from tests.sources.kernelbench.checks import RELU
from tests.support.kernelbench import read
from tests.support.sockets import port_of, silent_listener


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def first(upstream):
    upstream.problems({RELU: 1.0})
    return upstream.commit()


def test_a_url_gives_what_its_clone_gives_and_follows_new_commits(upstream, cache, first):
    upstream.git("tag", "v1")
    assert read(upstream.url, cache_dir=cache).entries == upstream.read().entries
    upstream.timings({RELU: 1.5})
    second = upstream.commit()
    assert read(upstream.url, cache_dir=cache).revision == second
    assert read(upstream.url, cache_dir=cache, ref="v1").revision == first


def test_rewritten_history_and_a_new_default_branch_are_followed(upstream, cache):
    read(upstream.url, cache_dir=cache)
    upstream.git("checkout", "--quiet", "--orphan", "trunk")
    rewritten = upstream.commit()
    upstream.git("branch", "-D", "main")
    assert read(upstream.url, cache_dir=cache).revision == rewritten


def test_an_interrupted_download_does_not_break_the_next(upstream, cache, first):
    def interrupt(stage, done, total):
        if stage == "Receiving objects":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mirror(upstream.url, cache, interrupt)
    assert not list(cache.glob("*.git"))
    assert read(upstream.url, cache_dir=cache).revision == first
    assert not list(cache.glob("*.partial-*"))


def test_a_lock_left_by_a_killed_fetch_is_cleared(upstream, cache):
    read(upstream.url, cache_dir=cache)
    (next(cache.glob("*.git")) / "refs/heads/main.lock").touch()
    second = upstream.commit()
    assert read(upstream.url, cache_dir=cache).revision == second


def test_any_file_can_be_read_at_a_ref_up_to_a_limit(upstream, cache):
    upstream.write("data/table.csv", "a,b\n")
    upstream.commit()
    with mirror(upstream.url, cache, lambda *progress: None) as repository:
        commit = repository.resolve("main")
        with pytest.raises(ReadError, match="has 4 bytes, and the limit is 3"):
            repository.read_file(commit, "data/table.csv", limit=3)
        assert repository.read_file(commit, "data/table.csv", limit=4) == b"a,b\n"
        assert repository.read_file(commit, "data", limit=4) is None


def test_a_silent_server_is_unreachable_and_no_helper_stays_connected(cache, monkeypatch):
    monkeypatch.setattr(remote, "PROBE_TIMEOUT_SECONDS", 2)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with silent_listener() as server:
        address = f"127.0.0.1:{port_of(server)}"
        with pytest.raises(Unreachable) as error:
            read(f"http://me:s3cret@{address}/bench.git", cache_dir=cache)
        server.settimeout(10)
        with server.accept()[0] as connection:
            connection.settimeout(10)
            # This ends only when the other side has closed the connection.
            assert connection.makefile("rb").read().startswith(b"GET /bench.git")
    assert str(error.value) == f"http://{address}/bench.git cannot be reached: no answer within 2 seconds"


def test_a_url_with_no_repository_is_a_lasting_fault(tmp_path, cache):
    with pytest.raises(ReadError, match="does not appear to be a git repository") as error:
        read((tmp_path / "nothing").as_uri(), cache_dir=cache)
    assert not isinstance(error.value, Unreachable)


def test_only_gits_own_protocols_are_used(cache):
    with pytest.raises(ReadError, match="is no git URL"):
        read("helper://anything", cache_dir=cache)


@pytest.mark.parametrize("secret", ["token@", "me:pass@", "me:p@ss/w rd@"])
def test_credentials_are_taken_out_of_messages(secret):
    message = f"unable to access 'https://{secret}example.org/a.git?key=k': failed"
    assert without_credentials(message) == "unable to access 'https://example.org/a.git': failed"

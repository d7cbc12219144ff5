"""Stand-ins for KernelBench: small folders and git repositories, and the published runs without a clone."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from runs.manifests.entry import Entry, Skipped
from runs.manifests.provenance import Commit, Provenance
from sources.kit.git import Repository
from sources.kit.reader import ReadRequest
from sources.readers.kernelbench import READER
from sources.readers.kernelbench.entries import TimedProblem, build_entry
from sources.readers.kernelbench.figures import read_figures
from sources.readers.kernelbench.module import MAX_MODULE_BYTES, Input, Signature
from sources.readers.kernelbench.timings import entry_text, parse_timings, problem_named, timing_file_at
from sources.readers.kernelbench.upstream import PUBLISHED_AT, PUBLISHED_COMMIT, commit_url, fingerprint
from tests.support.needs import shared

EAGER = "torch"
COMPILED = "torch_compile_inductor_default"
# What a folder without history needs.
STATED = {"observed": "2026-04-01", "dtype": "fp32"}


def module_text(size=1024, draw="torch.rand(batch_size, dim)"):
    return (
        "import torch\n\n\n"
        "class Model(torch.nn.Module):\n"
        "    def forward(self, x):\n"
        "        return x + x\n\n\n"
        f"batch_size = 16\ndim = {size}\n\n\n"
        f"def get_inputs():\n    x = {draw}\n    return [x]\n\n\n"
        "def get_init_inputs():\n    return []\n"
    )


def timing(mean=2.0, **changes):
    """One entry, in milliseconds, whose figures agree with each other."""
    spread = {"std": round(mean * 0.005, 9), "min": round(mean * 0.99, 9), "max": round(mean * 1.02, 9)}
    machine = {"num_trials": 100, "hardware": "NVIDIA H100 80GB HBM3", "device": "cuda:0"}
    return {"mean": mean, **spread, **machine, **changes}


class FakeTree:
    """A folder laid out like KernelBench. A problem is named like `level1/19_ReLU.py`."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, relative, content):
        file = self.path / relative
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def module(self, problem, text=None, **options):
        return self.write(f"KernelBench/{problem}", text or module_text(**options))

    def timings(self, entries, host="H100_Modal", mode=EAGER):
        """Add entries to a timing file, or replace them. Each is a mean, a `timing()`, or None."""
        relative = f"results/timing/{host}/baseline_time_{mode}.json"
        file = self.path / relative
        levels = json.loads(file.read_bytes()) if file.exists() else {}
        for problem, entry in entries.items():
            level, name = problem.split("/")
            levels.setdefault(level, {})[name] = timing(entry) if type(entry) in (int, float) else entry
        return self.write(relative, json.dumps(levels, indent=4))

    def problems(self, entries, **where):
        """Timings, and a module for each that has none yet."""
        for problem in entries:
            if not (self.path / "KernelBench" / problem).exists():
                self.module(problem)
        return self.timings(entries, **where)

    def read(self, ref=None, **settings):
        return read(self.path, ref=ref, **settings)


class FakeUpstream(FakeTree):
    """The same in a git repository, on branch `main`."""

    def __init__(self, path):
        super().__init__(path)
        self._commits = 0
        self.git("init", "--quiet", "--initial-branch=main")

    @classmethod
    def with_one_timing(cls, path):
        upstream = cls(path / "upstream")
        upstream.problems({"level1/19_ReLU.py": timing(hardware="NVIDIA H100 PCIe")})
        upstream.commit()
        return upstream.path

    @property
    def url(self):
        return self.path.as_uri()

    def git(self, *arguments, at="2025-01-01T12:00:00Z"):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        # The author's date is far off, so a reader that used it would be noticed.
        for role, date in (("AUTHOR", "2001-01-01T00:00:00Z"), ("COMMITTER", at)):
            identity = {"NAME": "Tester", "EMAIL": "tester@example.org", "DATE": date}
            environment |= {f"GIT_{role}_{key}": value for key, value in identity.items()}
        command = ["git", "-C", self.path, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, at=None):
        """Commit everything and return the id. Without `at`, each commit is an hour later, in 2025."""
        self._commits += 1
        day, hour = divmod(self._commits, 24)
        at = at or f"2025-06-{day + 1:02}T{hour:02}:00:00Z"
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", f"Change {self._commits}", at=at)
        return self.git("rev-parse", "HEAD")

    def switch(self, branch, create=False):
        self.git("switch", "--quiet", *(["--create"] if create else []), branch)

    def merge(self, branch, *options, at=None):
        self.git("merge", "--quiet", "--no-ff", "--no-commit", *options, branch)
        return self.commit(at)

    def clone(self, path, *options):
        self.git("clone", "--quiet", *options, self.url, str(path))
        return FakeTree(path)


class Results:
    """A reading, by external id."""

    def __init__(self, reading):
        results = list(reading.results)
        self.total, self.revision = reading.total, reading.revision
        self.entries = {result.run.external_id: result for result in results if isinstance(result, Entry)}
        self.skipped = {result.item: result.reason for result in results if isinstance(result, Skipped)}
        self.digests = {external_id: entry.run.digest for external_id, entry in self.entries.items()}
        assert len(results) == self.total

    def entry(self, problem, host="H100_Modal", key="torch"):
        return self.entries[f"{host}/{key}/{problem}"]


def read(location, *, ref=None, cache_dir=Path(os.devnull), **settings):
    request = ReadRequest(location=str(location), cache_dir=cache_dir, ref=ref, settings=settings)
    return Results(READER.read(request))


def fingerprints_at(clone, ref):
    """What `published.txt` would list if this were the published commit."""
    found = set()
    with Repository.at(Path(clone)) as repository:
        for path, blob in repository.files(repository.resolve(ref), "KernelBench", "results/timing").items():
            if path.startswith("KernelBench/level") and path.endswith(".py"):
                found.add(fingerprint(path, repository.read_blob(blob, name=path, limit=MAX_MODULE_BYTES)))
            elif file := timing_file_at(path):
                entries = parse_timings(repository.read_blob(blob, name=path, limit=2**20), path)
                found |= {fingerprint(file.external_id(at), entry_text(it)) for at, it in entries.items()}
    return frozenset(found)


def _json_lines(name):
    return [json.loads(line) for line in shared(f"data/kernelbench/{name}").read_text().splitlines()]


@cache
def expected_runs():
    return {run["external_id"]: run for run in _json_lines("expected-runs.jsonl")}


@cache
def expected_problems():
    return {(problem["level"], problem["file"]): problem for problem in _json_lines("expected-problems.jsonl")}


@cache
def published_entries():
    """The 974 runs whose digests are known, from the reference facts and without a clone.

    They come in whole groups. They carry no artifacts, because the reference data has no modules.
    """
    folder = shared("data/kernelbench/timing")
    entries = []
    for path in sorted(folder.glob("*/*.json")):
        file = timing_file_at(f"results/timing/{path.relative_to(folder).as_posix()}")
        for place, entry in parse_timings(path.read_bytes(), path.name).items():
            expected = expected_runs()[file.external_id(place)]
            if expected["run_digest"]:
                provenance = Provenance(recorded=_RECORDED[expected["recorded_in"]], imported=_IMPORTED)
                entries.append(
                    build_entry(
                        file=file,
                        place=place,
                        figures=read_figures(entry),
                        timed=published_problem(expected_problems()[place]),
                        observed_at=PUBLISHED_AT,
                        provenance=provenance,
                    )
                )
    return tuple(entries)


def published_problem(expected):
    facts = expected["published"]
    tensors = tuple(Input(item["name"], tuple(item["shape"]), item["dtype"]) for item in facts["inputs"])
    return TimedProblem(
        problem=problem_named(expected["level"], expected["file"]),
        signature=Signature(tensors, tuple(facts["axes"].items()), tuple(facts["scalars"].items())),
        commit=PUBLISHED_COMMIT,
        source_digest=f"sha256:{expected['source_sha256']}",
        source_size=expected["size_bytes"],
    )


def _commit(sha, at, depth):
    return Commit(sha=sha, at=at, depth=depth, url=commit_url(sha))


_IMPORTED = _commit(PUBLISHED_COMMIT, PUBLISHED_AT, 351)
_RECORDED = {
    "1f8d20f": _commit("1f8d20fa06357a9c343f4508887b6da22f114752", "2025-12-31T17:28:01Z", 343),
    "129232e": _commit("129232ea3c4cfa05c2dd5473bdb935d6246dc84b", "2025-07-21T22:51:31Z", 325),
}

"""A Hugging Face Hub on a loopback port, and a tiny made-up FlashInfer-Bench dataset to put on it."""

import hashlib
import json
import shutil
import threading
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

DATASET = "made-up/traces"
DEFINITION = "made_up_gemm_n8_k16"
_FIRST_COMMIT_AT = datetime(2026, 4, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    # With lower-case names.
    headers: dict


class Hub:
    """Serves one dataset at `url` for the length of a `with` block."""

    def __init__(self, folder=None):
        self.requests = []
        # How many files and folders a page of the tree has.
        self.page_size = 10
        self.sha = None
        self._revisions = {}
        self._faults = deque()
        self._lock = threading.Lock()
        if folder:
            self.commit(folder)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.endpoint}/datasets/{DATASET}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def commit(self, folder):
        """Makes the folder, as it is now, the newest revision, and returns its sha. Older ones stay served."""
        paths = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        sha = _git_name(repr((self.sha, files)).encode())
        self._revisions[sha] = (_FIRST_COMMIT_AT + timedelta(hours=len(self._revisions)), files)
        self.sha = sha
        return sha

    def fail(self, status, times=1, *, after=0):
        """Answers `times` requests with this status, once `after` more have been served."""
        with self._lock:
            self._faults.extend([None] * after + [status] * times)

    def recover(self):
        with self._lock:
            self._faults.clear()

    @property
    def downloads(self):
        """The names of the files that were asked for, in order."""
        paths = (request.path.partition("/resolve/")[2] for request in self.requests)
        return [path.partition("/")[2] for path in paths if path]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            fault = self._faults.popleft() if self._faults else None
        if fault:
            # A client that obeyed this would hold a test up for an hour.
            return fault, {"Retry-After": "3600"}, b"{}"
        match request.path.strip("/").split("/"):
            case ["api", "datasets", owner, name, "tree", ref] if f"{owner}/{name}" == DATASET:
                reply = partial(self._tree, query=request.query)
            case ["api", "datasets", owner, name, *rest] if f"{owner}/{name}" == DATASET:
                ref, reply = "/".join(rest[1:]) or "main", partial(self._describe, query=request.query)
            case ["datasets", owner, name, "resolve", ref, *rest] if f"{owner}/{name}" == DATASET:
                reply = partial(self._file, name="/".join(rest))
            case _:
                return _not_found("RepoNotFound")
        sha = self.sha if ref == "main" else next((sha for sha in self._revisions if sha.startswith(ref)), None)
        if sha is None:
            return _not_found("RevisionNotFound")
        return reply(sha)

    def _describe(self, sha, query):
        at, files = self._revisions[sha]
        info = {"id": DATASET, "sha": sha}
        if "expand" not in query:
            info["lastModified"] = at.strftime("%Y-%m-%dT%H:%M:%S.000Z")
            # The real Hub cuts this list short for a large dataset.
            info["siblings"] = [{"rfilename": name} for name in list(files)[:2]]
        return 200, {"Content-Type": "application/json"}, json.dumps(info).encode()

    def _tree(self, sha, query):
        files = self._revisions[sha][1]
        folders = sorted({str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]})
        items = [{"type": "directory", "path": name, "oid": _git_name(name.encode()), "size": 0} for name in folders]
        for name, content in files.items():
            items.append({"type": "file", "path": name, "oid": _git_name(content), "size": len(content)})
        if query.get("recursive") != ["true"]:
            items = [item for item in items if "/" not in item["path"]]
        start = int(query.get("cursor", [0])[0])
        end, headers = start + self.page_size, {"Content-Type": "application/json"}
        if end < len(items):
            rest = urlencode(query | {"cursor": end}, doseq=True)
            headers["Link"] = f'<{self.endpoint}/api/datasets/{DATASET}/tree/{sha}?{rest}>; rel="next"'
        return 200, headers, json.dumps(items[start:end]).encode()

    def _file(self, sha, name):
        content = self._revisions[sha][1].get(name)
        if content is None:
            return _not_found("EntryNotFound")
        return 200, {"X-Repo-Commit": sha, "ETag": f'"{_git_name(content)}"'}, content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, unquote(url.path), parse_qs(url.query), headers)
        status, headers, body = self.server.hub.answer(request)
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def _not_found(code):
    return 404, {"X-Error-Code": code}, b"{}"


def _git_name(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def definition(**changes):
    return {
        "name": DEFINITION,
        "op_type": "gemm",
        "description": "Made up for tests.",
        "axes": {"M": {"type": "var"}, "N": {"type": "const", "value": 8}, "K": {"type": "const", "value": 16}},
        "inputs": {"A": {"shape": ["M", "K"], "dtype": "float16"}, "B": {"shape": ["N", "K"], "dtype": "float16"}},
        "outputs": {"C": {"shape": ["M", "N"], "dtype": "float16"}},
        "reference": "def run(A, B):\n    return A @ B.T\n",
    } | changes


def solution(name, author, **changes):
    return {
        "name": name,
        "definition": DEFINITION,
        "author": author,
        "spec": {"language": "python", "entry_point": "main.py::run"},
        "sources": [{"path": "main.py", "content": f"def run(A, B):\n    return {name!r}\n"}],
    } | changes


def trace(solution="made_up_baseline", latency_ms=0.02, *, rows=4, at="2026-03-01T12:00:00", **evaluation):
    """A passed trace, unless `status` says otherwise. Each number of rows is a workload of its own."""
    passed = evaluation.get("status", "PASSED") == "PASSED"
    return {
        "definition": DEFINITION,
        "solution": solution,
        "workload": {
            "uuid": f"{rows:08d}-0000-4000-8000-000000000000",
            "axes": {"M": rows},
            "inputs": {"A": {"type": "random"}, "B": {"type": "random"}},
        },
        "evaluation": {
            "status": "PASSED",
            "environment": {"hardware": "NVIDIA B200", "libs": {"torch": "2.8.0", "triton": "3.4.0", "cuda": "12.8"}},
            "timestamp": at,
            "log": "",
            "correctness": {"max_absolute_error": 0.0, "max_relative_error": 0.0} if passed else None,
            "performance": {"latency_ms": latency_ms, "reference_latency_ms": 1.0} if passed else None,
        }
        | evaluation,
    }


def write_dataset(folder, traces=None, *, definitions=None, solutions=None):
    """Replaces the dataset in the folder. By default it has three traces of one workload, of which one failed."""
    if traces is None:
        traces = [
            trace("made_up_baseline", 0.02),
            trace("made_up_fast", 0.01),
            trace("made_up_broken", status="COMPILE_ERROR", log="/home/nobody/main.py: made-up error"),
        ]
    if solutions is None:
        solutions = [solution("made_up_baseline", "baseline"), solution("made_up_fast", "gpt-0-made-up")]
    workloads = [trace() | {"solution": None, "evaluation": None}]
    files = {
        f"traces/made-up/gemm/{DEFINITION}.jsonl": "".join(json.dumps(line) + "\n" for line in traces),
        f"workloads/gemm/{DEFINITION}.jsonl": "".join(json.dumps(line) + "\n" for line in workloads),
        "blob/workloads/made-up.safetensors": "no tensors",
    }
    for document in [definition()] if definitions is None else definitions:
        files[f"definitions/gemm/{document['name']}.json"] = json.dumps(document, indent=2)
    for document in solutions:
        files[f"solutions/made-up/gemm/{DEFINITION}/{document['name']}.json"] = json.dumps(document, indent=2)
    folder = Path(folder)
    for part in ("definitions", "solutions"):
        shutil.rmtree(folder / part, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder

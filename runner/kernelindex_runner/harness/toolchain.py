"""After a job fails to build or to run: can this machine build a known-good kernel in the same way?"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from kernelindex_runner.harness import known_good
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import publishable
from kernelindex_runner.wire import Json


def with_fair_blame(request: Request, result: Json, measure: Callable[[Request], Json]) -> Json:
    """The result, as the runner's fault if the known-good kernel fails too. Triton builds in a call, at run time."""
    if result["status"] not in ("compile_error", "runtime_error") or request.problem == known_good.PROBLEM:
        return result
    for tool, control in controls_for(request):
        outcome = measure(control)
        if not known_good.has_worked(outcome):
            cause = (
                f"This machine fails a known-good job with {tool} too. {publishable(outcome['cause'], 1200)}\n"
                f"The job itself ended with: {publishable(result['cause'], 700)}"
            )
            return result | {"status": "runner_fault", "cause": cause}
    return result


def controls_for(request: Request) -> Iterator[tuple[str, Request]]:
    """A known-good job for each tool that the request's code names."""
    eager = known_good.job(request.device, request.allow_unsandboxed, request.memory_limit_bytes)
    text = request.candidate.text if request.candidate else ""
    if request.compile_mode or "torch.compile" in text:
        yield "torch.compile", replace(eager, compile_mode=request.compile_mode or "default")
    if "triton" in text and request.device == "cuda":
        yield "Triton", replace(eager, candidate=known_good.TRITON)
    if "cpp_extension" in text:
        with_cuda = "cuda_sources" in text or "__global__" in text
        kernel = known_good.inline(with_cuda=with_cuda, with_headers="no_implicit_headers" not in text)
        yield "inline CUDA" if with_cuda else "inline C++", replace(eager, candidate=kernel)

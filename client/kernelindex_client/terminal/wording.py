"""Figures, warnings and directions in the words and the rounding of the site's pages."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal

from kernelindex_client.replies import (
    Credit,
    Directions,
    Licence,
    Notice,
    Pair,
    PlanStep,
    Primary,
    Result,
    RunDossier,
    RunOrigin,
)
from kernelindex_client.terminal.layout import facts, paragraph

UNKNOWN = "–"
EVIDENCE = {
    "reported": "published by its source, and not confirmed by the site",
    "reproducible": "the site has the code, the timings and the versions for a repeat",
    "verified": "confirmed on a machine that the site trusts",
    "replicated": "confirmed on two machines that the site trusts",
}
_TIME_UNITS = ((10**9, "s"), (10**6, "ms"), (10**3, "µs"))
_MEMORY_UNITS = ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"))
_RATE_UNITS = {
    "mb_per_s": "MB/s",
    "gb_per_s": "GB/s",
    "tb_per_s": "TB/s",
    "gib_per_s": "GiB/s",
    "gflops": "GFLOPS",
    "tflops": "TFLOPS",
    "pflops": "PFLOPS",
    "tops": "TOPS",
    "tokens_per_s": "tokens/s",
}


def latency(nanoseconds: float) -> str:
    for size, unit in _TIME_UNITS:
        if nanoseconds >= size:
            return f"{_rounded(nanoseconds / size)} {unit}"
    return f"{_fixed(nanoseconds, 0)} ns"


def figure(primary: Primary | None) -> str:
    """A latency, a suite's score or a rate."""
    if primary is None:
        return UNKNOWN
    value, unit = primary["value"], primary["unit"]
    if unit == "ns":
        return latency(value)
    if primary["metric"] == "score" and unit == "s":
        return f"{latency(value * 1e9)} score"
    return f"{f'{value:.3g}' if value < 1 else _rounded(value)} {_RATE_UNITS.get(unit, unit)}"


def share(fraction: float | None) -> str:
    if fraction is None:
        return UNKNOWN
    percent = 100 * fraction
    if percent < 0.095:
        return f"{percent:.2f}%"
    return f"{percent:.1f}%" if percent < 9.95 else f"{percent:.0f}%"


def ratio(times: float | None) -> str:
    return UNKNOWN if times is None else f"{_fixed(times, 2)}×"


def memory(size: float | None) -> str:
    if size is None:
        return UNKNOWN
    step, unit = next((each for each in _MEMORY_UNITS if size >= each[0]), _MEMORY_UNITS[-1])
    return f"{_rounded(size / step)} {unit}"


def axes(sizes: Mapping[str, int]) -> str:
    return " ".join(f"{name}={size}" for name, size in sizes.items())


def pairs(named: Iterable[Pair]) -> list[str]:
    return [f"{each['key']}: {each['value']}" for each in named]


def interval(primary: Primary) -> str | None:
    bounds = primary["uncertainty"]
    return f"{latency(bounds['low'])} to {latency(bounds['high'])}" if bounds else None


def licence(of_code: Licence) -> str:
    if of_code["concluded"]:
        return of_code["concluded"]
    return f"{of_code['declared']}, as declared" if of_code["declared"] else "unknown"


def licence_of_copy(of_code: Licence) -> str:
    """For whoever is given the code."""
    if of_code["concluded"] or of_code["declared"]:
        return licence(of_code)
    return "unknown: look for one in the code, and otherwise assume no right to reuse it"


def terms(sources: Iterable[Credit]) -> list[str]:
    """What must be passed on with their figures and their code, once for each source."""
    parts = ((each["name"], each["license"], each["attribution"]) for each in sources)
    return list(dict.fromkeys(". ".join(filter(None, each)) for each in parts))


def credit_lines(sources: Iterable[Credit]) -> list[str]:
    return facts(("Credit", each) for each in terms(sources))


def case(result: Result) -> str:
    return f"{result['operation']['name']} on {result['hardware']['model']}, {result['workloadSummary']}"


def case_of_step(step: PlanStep) -> str:
    unusual_pass = step["pass"] if step["pass"] != "forward" else None
    return " ".join(filter(None, [step["primitive"], axes(step["axes"]), step["dtype"], step["variant"], unusual_pass]))


def rank(dossier: RunDossier) -> str:
    group = dossier["cohort"]
    if group["rank"] is None:
        return f"none ({', '.join(reason.lower().replace('_', ' ') for reason in group['ineligibleReasons'])})"
    if group["rankedRuns"] == 1:
        return "the only ranked run of its comparison group"
    return f"{group['rank']} of {group['rankedRuns']:,} in its comparison group"


def commit(origin: RunOrigin) -> str:
    return f"{origin['commit'][:12] if origin['commit'] else 'no commit'} on {origin['branch']}"


def step_time(match: str, differing: Iterable[str], time: str | None) -> tuple[str, list[str]]:
    """A plan's cell and its notes. The time of another case stays out of the column, where it would pass for exact."""
    if time is None:
        return "no data", []
    if match == "exact":
        return time, []
    return "not exact", [f"The nearest case took {time}: {'; '.join(differing)}"]


def warnings(notices: Iterable[Notice]) -> list[str]:
    """A row's note, if it has anything to say. `legend` explains the labels."""
    texts = [f"{each['label']} ({each['reason']})" if each["reason"] else each["label"] for each in notices]
    return [f"! {'; '.join(texts)}"] if texts else []


def legend(notices: Iterable[Notice]) -> list[str]:
    meanings = {each["label"]: each["message"] for each in notices}
    return [line for label, meaning in meanings.items() for line in paragraph(f"{label}: {meaning}", "! ")]


def warnings_in_full(notices: Iterable[Notice]) -> list[str]:
    lines = []
    for each in notices:
        reason = f" The reason given: {each['reason']}" if each["reason"] else ""
        lines += paragraph(f"{each['label']}: {each['message']}{reason}", "! ")
    return lines


def directions(to_code: Directions) -> list[str]:
    """Commands and addresses are not wrapped, so that they can be copied."""
    lines = [line for note in to_code["notes"] for line in paragraph(note)]
    if to_code["install"]:
        lines.append(f"  {to_code['install']['command']}")
    if to_code["importLine"]:
        lines.append(f"  {to_code['importLine']}")
    for link in to_code["links"]:
        lines += [*paragraph(f"{link['label']}:"), f"  {link['url']}"]
    return lines


def _rounded(number: float) -> str:
    return _fixed(number, 2 if number < 10 else 1)


def _fixed(number: float, places: int) -> str:
    if abs(number) >= 1e15:
        return f"{number:.3g}"
    # Halves round up, as on the site. Python's own format rounds them to even.
    return str(Decimal(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP))

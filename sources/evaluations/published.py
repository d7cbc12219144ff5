"""The evaluations and timing files that the catalog holds. Each is found from its runs, and has no row of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from django.db.models import F, Q

from kernelindex.lib.web.links import path_to
from runs.models import Protocol, Run
from runs.models.manifests import SITE
from runs.models.run_queries import RunQuerySet
from runs.queries.thin_runs import ThinRun, thin_runs
from sources.evaluations.identity import (
    EARLIER,
    FIELDS,
    OWN_MACHINE,
    Facts,
    Identity,
    identity_of,
    revision_of,
    title_of,
)
from sources.evaluations.problems import level_and_number, problem_numbers
from sources.kit.pytorch import CANDIDATE_INTERFACE, FLOATING_DTYPES
from sources.readers.kernelbench.upstream import SOURCE as UPSTREAM

# These read what the readers have written into manifests, which is frozen.
_PRECISION = re.compile(r"at precision (\w+)\.")
_SAMPLE = re.compile(r", sample (\d+)$")


class Sample(NamedTuple):
    problem: int
    number: int
    run: ThinRun
    # Its digest. Runs of one revision of a problem, at one precision, have the same.
    workload: str
    # Whether upstream has edited the problem since this revision.
    is_earlier: bool


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One author's results for one level on one machine. A later file replaces an earlier one, problem by problem."""

    identity: Identity
    author: str
    # For `credit_of`.
    owner: str
    source: str
    machine: str
    precision: str
    # A key of REVISIONS: that of most of its runs.
    revision: str
    samples: Sequence[Sample]

    @cached_property
    def slug(self) -> str:
        return self.identity.slug

    @property
    def level(self) -> int:
        return self.identity.level

    @property
    def title(self) -> str:
        return title_of(self.author, self.level)

    def get_absolute_url(self) -> str:
        return path_to("evaluation", self.slug)


def evaluation_of(run: Run) -> Evaluation | None:
    """Without its samples. It costs no query if the run is loaded `with_manifests`."""
    protocol, numbers = run.group.protocol.spec, level_and_number(run.operation.slug, run.operation.reference)
    if not (numbers and run.implementation.interface == CANDIDATE_INTERFACE and OWN_MACHINE in protocol):
        return None
    facts = Facts(*(attrgetter(field.replace("__", "."))(run) for field in FIELDS))
    return _evaluation(identity_of(numbers[0], facts), [facts], [], protocol)


def gather(runs: RunQuerySet, level: int | None = None) -> list[Evaluation]:
    """The evaluations and timing files that these runs are part of."""
    problems = problem_numbers(level)
    protocols = Protocol.objects.filter(spec__contains=OWN_MACHINE)
    of_kernelbench = Q(source=UPSTREAM.slug, owner=SITE) | Q(group__protocol__in=protocols)
    found: dict[Identity, list[tuple[Sample, Facts]]] = defaultdict(list)
    for run, values in thin_runs(runs.filter(of_kernelbench, operation__in=list(problems)), *FIELDS):
        facts, (its_level, problem) = Facts(*values), problems[run.operation]
        sample = Sample(problem, _sample_number(facts), run, facts.workload, facts.variant.startswith(EARLIER))
        found[identity_of(its_level, facts)].append((sample, facts))
    specs = dict(protocols.filter(digest__in={identity.protocol for identity in found}).values_list("digest", "spec"))
    gathered = []
    for identity, rows in sorted(found.items()):
        rows.sort(key=lambda row: (row[0].problem, row[0].number, row[0].run.id))
        samples, all_facts = zip(*rows, strict=True)
        gathered.append(_evaluation(identity, all_facts, samples, specs.get(identity.protocol, "")))
    return gathered


def first_two_samples(runs: RunQuerySet) -> RunQuerySet:
    """A file may have a hundred for each problem. Runs that are no samples stay."""
    is_first = Q(implementation__title=F("implementation__version")) | ~Q(implementation__title__contains=", sample ")
    return runs.filter(is_first | Q(implementation__title__endswith=", sample 1"))


def _sample_number(facts: Facts) -> int:
    match = _SAMPLE.search(facts.title) if facts.title != facts.version else None
    return int(match[1]) if match else 0


def _evaluation(
    identity: Identity, all_facts: Sequence[Facts], samples: Sequence[Sample], protocol_spec: str
) -> Evaluation:
    first = all_facts[0]
    # Upstream's protocol does not state it.
    stated = _PRECISION.findall(protocol_spec)
    used = [dtype for facts in all_facts for dtype in facts.dtypes.split() if dtype in FLOATING_DTYPES]
    return Evaluation(
        identity=identity,
        author=first.title if identity.is_timing else first.version,
        owner=first.owner,
        source=first.source,
        machine=first.machine,
        precision=_commonest(stated or used or [""]),
        revision=_commonest([revision_of(facts.variant) for facts in all_facts]),
        samples=samples,
    )


def _commonest(values: Sequence[str]) -> str:
    return Counter(sorted(values)).most_common(1)[0][0]

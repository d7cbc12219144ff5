"""What is said of the kernels to study."""

from runs.display.formatting import format_ratio
from runs.display.roofline import share_in_words
from runs.models import Run
from runs.queries.similar.picking import Study
from runs.queries.similar.problem import LANGUAGES, Problem
from runs.search.filters import SIZE_KINDS
from runs.search.finding.nearness import Mismatch


def differences_of(study: Study) -> list[str]:
    missing = study.group.likeness.missing_words
    in_name = [f"its name lacks: {', '.join(missing)}"] if missing else []
    return list(dict.fromkeys([*in_name, *(_difference(each, study.run) for each in study.mismatches)]))


def _difference(mismatch: Mismatch, run: Run) -> str:
    if mismatch.field in SIZE_KINDS and run.group.workload.is_suite:
        return "sizes: one figure for a suite of several"
    return str(mismatch)


def standing_of(run: Run) -> str:
    group, share = run.group, run.share_of_leading_speed
    if group.ranked_count == 1:
        parts = ["The only ranked run of its comparison group"]
    else:
        parts = [f"Rank {run.rank} of {group.ranked_count} in its comparison group"]
    if share and run.rank != 1:
        parts.append(f"{format_ratio(share)} the leader's speed")
    if run.speed_up and group.baseline_id not in (run.id, group.leader_id):
        parts.append(f"{format_ratio(run.speed_up)} the baseline's speed")
    if run.floor_share:
        parts.append(f"an estimated {share_in_words(run.floor_share, run.fits_cache)}")
    return "; ".join(parts) + "."


def understood_in(problem: Problem) -> list[str]:
    used = [each.label for each in problem.query.filters if each not in problem.ignored]
    language = [LANGUAGES[problem.language]] if problem.language else []
    return list(dict.fromkeys([*used, *language]))


def notes_on(problem: Problem, studies: list[Study]) -> list[str]:
    notes = problem.query.corrections_in_words()
    if problem.ignored:
        notes.append(f"Not used: {', '.join(each.label for each in problem.ignored)}.")
    if not studies:
        notes.append("No similar operation has code that can be had. Name what is computed, such as “softmax”.")
    elif all(each.code.is_reference for each in studies):
        notes.append("Only references were found. They show what is computed, and not how to do it fast.")
    return notes

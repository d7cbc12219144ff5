"""A search's answer in a sentence or two, for pages, terminals and agents."""

from runs.display import warnings
from runs.display.figures import figure_of
from runs.display.formatting import format_ratio
from runs.display.roofline import format_memory, format_share, share_in_words
from runs.queries.plans import Plan
from runs.search.answer import Answer
from runs.search.finding.contenders import name_asked_for, sides_compared
from runs.search.finding.leads import Leader, mean_of
from runs.search.finding.rivals import pass_of
from runs.search.index.facets import SHAPE_VARIANTS
from runs.search.reading.plans import AskedPlan
from runs.vocabulary.primitives import PrimitiveCase, selection_label

# A smaller one would be printed as 1.00.
_LEAST_LEAD = 1.005


def summary_of(answer: Answer, plan: Plan | None) -> str:
    if plan:
        has, its = ("has", "its") if len(plan.exact) == 1 else ("have", "their")
        return f"{len(plan.exact)} of these {len(plan.steps)} steps {has} been measured at exactly {its} shape."
    if answer.kind == "leaders":
        return _of_leaders(answer)
    if answer.kind == "operations" and len(answer.operations) == 1:
        return "This operation does more than the search names, so it is not given as the answer."
    if answer.kind == "operations":
        return "These operations do different work, so none is called the fastest."
    return _of_case(answer) if answer.kind == "case" else "Nothing here matches."


def subject_of(answer: Answer) -> str:
    """What the summary is about."""
    if answer.kind == "plan" and answer.plan:
        return f"{answer.plan.model.title} on {answer.plan.gpu.hardware.name}: {setting_in_words(answer.plan)}"
    if answer.kind in ("none", "operations"):
        return ""
    group = answer.hits[0].summary
    title = answer.primitive.title if answer.primitive else group.title
    if answer.kind == "case":
        return f"{title} on {group.gpu}: {case_in_words(answer)}"
    if answer.primitive:
        return f"{title} on {group.gpu}: {answer.selections[0].label}{_shapes_asked(answer)}"
    facts = filter(None, [answer.best.group.workload.dtypes, pass_of(group)])
    return f"{group.title} on {group.gpu}: {', '.join(facts)}"


def _shapes_asked(answer: Answer) -> str:
    """What narrows the shapes that were counted."""
    narrowing = [each for each in answer.query.of_kind("variant") if each.value in SHAPE_VARIANTS]
    labels = [each.label for each in (*answer.query.of_kind("axis", "size"), *narrowing)]
    return f", with {', '.join(labels)}" if labels else ""


def case_in_words(answer: Answer) -> str:
    top = answer.hits[0]
    if answer.primitive and (case := top.summary.case):
        return case_label(case)
    return top.group.workload.label


def case_label(case: PrimitiveCase) -> str:
    return f"{case.shape_label}, {selection_label(case.dtype, case.pass_name, case.variant)}"


def setting_in_words(plan: AskedPlan) -> str:
    setting = plan.setting
    split = f", on each of {setting.tp} GPUs" if setting.tp > 1 else ""
    experts = f", with experts in {setting.ep} sets" if setting.ep > 1 else ""
    weights = f", {setting.weights} weights" if setting.weights else ""
    cache = ", FP8 KV cache" if setting.kv_cache else ""
    return f"{load_in_words(plan)}{weights}{cache}{split}{experts}"


def load_in_words(plan: AskedPlan) -> str:
    return f"{plan.setting.phase}, batch {plan.setting.batch:,}, length {plan.setting.length:,}"


def claim_of(answer: Answer) -> str:
    """What may be said of the best run of a case."""
    query, best = answer.query, answer.best
    if not best.may_lead:
        return "No run can be called the fastest" if best.rank else "No run is ranked"
    most = "Least memory" if query.asks_for_memory and best.peak_memory_bytes else "Fastest"
    if answer.names_a_maker:
        claim = f"{most} of those compared" if sides_compared(query) else f"{most} by {answer.name_of(best)}"
    elif query.asks_for_evidence and best.evidence in query.trusted_levels:
        claim = f"{most} with that evidence"
    elif answer.has_no_rival:
        claim = "The only run, with no rival"
    else:
        claim = f"{most} known"
    return claim if answer.is_exact else f"{claim}, in the nearest group"


def _of_case(answer: Answer) -> str:
    best, claim = answer.best, claim_of(answer)
    if not best.may_lead:
        return f"{claim}."
    facts = [best.implementation.title, figure_of(best)]
    if roofline := best.roofline:
        facts.append(share_in_words(roofline.share, roofline.floor.fits_cache))
    if best.peak_memory_bytes:
        facts.append(f"{format_memory(best.peak_memory_bytes)} at its peak")
    sentences = [f"{claim}: {', '.join(facts)}.", against_others(answer)]
    return " ".join(filter(None, [*sentences, *(f"{each}." for each in warnings.sentences_of(best))]))


def against_others(answer: Answer) -> str:
    """How the best run of a case stands against whoever is ahead of it, or else against the next."""
    best, following, memory = answer.best, answer.next_best, answer.query.asks_for_memory
    if answer.leaders and not sides_compared(answer.query):
        leader = answer.leaders[0]
        if margin := leader.leads[0].margin_over_named:
            return f"{leader.maker} {_is_better(margin, memory and bool(leader.peak_memory_bytes))}."
    if following is None:
        return ""
    name = following.implementation.title
    if memory and best.peak_memory_bytes and following.peak_memory_bytes:
        return f"The next, {name}, needs {format_ratio(following.peak_memory_bytes / best.peak_memory_bytes)} as much."
    lead = format_ratio(best.speed_up_over(following.figure) or 1)
    if following.group_id != best.group_id:
        return f"It is {lead} as fast as {name}, which was timed by another method."
    if following.rank == best.rank or lead == format_ratio(1):
        return f"It is level with {name}."
    skips_some = answer.query.asks_for_evidence and following.position != (best.position or 0) + 1
    return f"It is {lead} as fast as the next{' with that evidence' if skips_some else ''}, {name}."


def _is_better(margin: float, memory: bool) -> str:
    if margin < _LEAST_LEAD:
        return "is ahead by too little to matter"
    return f"needs {1 / margin:.0%} of the memory" if memory else f"is {format_ratio(margin)} as fast"


def _of_leaders(answer: Answer) -> str:
    leaders = answer.leaders
    # Where nobody gave the memory that was asked for, the leads are of time.
    memory = answer.query.asks_for_memory and any(each.peak_memory_bytes for each in leaders)
    shapes, contested = sum(each.shapes for each in leaders), sum(each.contested for each in leaders)
    if not leaders:
        return "No run of these shapes can be called the fastest; their warnings say why."
    # The summary is often shown without the notes.
    is_sample = answer.is_cut_short and not answer.counts_whole_selection
    caution = ["That counts only a sample of the shapes."] if is_sample else []
    if not contested:
        makers = ", ".join(each.maker for each in leaders[:3]) + (" and others" if leaders[3:] else "")
        nobody = f"Nobody leads: each of these {shapes:,} shapes has only one maker's runs ({makers})."
        return " ".join([nobody, *caution])
    first = leaders[0]
    tied = [each for each in leaders[1:] if each.contested == first.contested]
    sentences = [_lead_in_words(each, contested, memory) for each in (first, *tied[:1])] + caution
    named = name_asked_for(set(answer.query.terms), answer.query)
    if first.floor_share and not memory and not tied:
        # Over 100%, a share says that the data fits in cache, and nothing of the limit.
        most = max((lead.floor_share for lead in first.leads if lead.floor_share and lead.floor_share <= 1), default=0)
        # A sample may lack the best shape.
        at_best = f", and at best {format_share(most)}" if most > first.floor_share and not answer.is_cut_short else ""
        sentences.append(
            f"Where it leads, it typically reaches {format_share(first.floor_share)} of the GPU's estimated limit"
            f"{at_best}."
        )
    if (
        named
        and answer.hits[0].answering
        and not sides_compared(answer.query)
        and all(each.maker != named for each in (first, *tied[:1]))
    ):
        sentences.insert(0, _named_in_words(named, leaders, contested, memory))
    return " ".join(sentences)


def _lead_in_words(leader: Leader, contested: int, memory: bool) -> str:
    count = f"all {contested:,}" if leader.contested == contested > 2 else f"{leader.contested:,} of {contested:,}"
    leads = "needs the least memory in" if memory else "leads"
    plural = "shapes" if contested > 1 else "shape"
    margin = leader.margin or 1
    by = f"by {format_ratio(margin)} on average" if margin >= _LEAST_LEAD else "but by too little to matter"
    return f"{leader.maker} {leads} {count} contested {plural}, {by}."


def _named_in_words(name: str, leaders: list[Leader], contested: int, memory: bool) -> str:
    won = next((each.contested for each in leaders if each.maker == name), 0)
    sentence = f"{name} leads {won or 'none'} of {contested:,} contested shapes"
    behind = mean_of(lead.margin_over_named for leader in leaders for lead in leader.leads)
    if behind and len([each for each in leaders if each.contested]) > 1:
        return f"{sentence}; where it does not, the leader {_is_better(behind, memory)} on average."
    return f"{sentence}."

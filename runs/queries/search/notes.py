"""How a query was read, where that may surprise."""

from runs.queries.search.summaries import load_in_words
from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS
from runs.search.finding.group_search import title_says_more
from runs.search.reading.model_names import is_its_title
from runs.search.reading.plans import AskedPlan
from runs.search.reading.primitive_axes import axes_left_open
from runs.search.words import words_of
from runs.vocabulary.primitives import splits_a_loss

_ALIKE_NAMED = 3


def notes_on(answer: Answer) -> list[str]:
    query, plan = answer.asked, answer.plan
    notes = query.corrections_in_words()
    if plan and answer.kind != "plan":
        notes.append(f"This is the step “{plan.steps[0].name}” of {plan.model.title}{_split_of(plan)}.")
    if answer.kind in ("case", "leaders") and answer.is_exact:
        notes += _notes_on_the_match(answer)
    is_only_alike = answer.primitive and answer.operations and not answer.is_exact
    if is_only_alike and query.of_kind(*GPU_KINDS) and not query.of_kind("by", "host", "source", "trust"):
        alike = ", ".join(f"“{each.title}”" for each in answer.operations[:_ALIKE_NAMED])
        notes.append(f"Other work with a similar name was measured on that GPU: {alike}.")
    if plan and plan.other_models and answer.is_exact:
        notes.append(f"The name fits several models. This is {plan.model.title}.")
    elif plan and answer.is_exact and not is_its_title(named := query.values_of("model")[0], plan.model):
        notes.append(f"“{named}” was read as {plan.model.title}.")
    if query.gpu_count > 1 and not (plan and plan.setting.tp == query.gpu_count):
        notes.append(f"A kernel is timed on one GPU, so these figures are not of {query.gpu_count} together.")
    case = answer.hits[0].summary.case if answer.kind in ("case", "leaders") else None
    if case and splits_a_loss(case.primitive, case.pass_name, case.variant):
        notes.append("Some kernels of this loss compute its gradients in the forward pass, so one pass can mislead.")
    if answer.were_never_compared:
        notes.append("These makers were never timed side by side, so each is shown by itself.")
    if answer.is_cut_short and answer.counts_whole_selection:
        notes.append("Wins are counted over all shapes, but shares of the floor and most warnings over a sample.")
    elif answer.is_cut_short:
        notes.append("Only some of the shapes were counted. The primitive's page has them all.")
    return notes


def _notes_on_the_match(answer: Answer) -> list[str]:
    top, query = answer.hits[0].summary, answer.query
    if answer.namesake_of and not top.case:
        return [
            f"“{top.title}” shares its name with the primitive {answer.namesake_of.title}, but is other work or is "
            "timed over several shapes. Check that it is what you mean."
        ]
    if not answer.primitive:
        # Found by its family, as "trimul" finds its own, a title need not have the word.
        is_by_title = not set(query.values_of("word")).isdisjoint(words_of(top.title))
        says_more = is_by_title and title_says_more(top.title, query)
        return [f"“{top.title}” says more than the search, so check that it is what you mean."] if says_more else []
    if answer.kind != "case":
        return []
    sizes, axes = query.values_of("size"), top.case.axes if top.case else {}
    if left_open := [name for name in axes_left_open(answer.primitive, query) if str(axes.get(name)) not in sizes]:
        return [f"The search does not give {', '.join(left_open)}. Only this shape on that GPU fits it."]
    return [f"Its setting is {load_in_words(answer.plan)}."] if answer.plan else []


def _split_of(plan: AskedPlan) -> str:
    return f", split over {plan.setting.tp} GPUs" if plan.setting.tp > 1 else ""

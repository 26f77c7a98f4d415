"""A methods section, filled in from the design and the counts."""

from collections import Counter
from collections.abc import Iterator

from analysis.dataset import Dataset, TaskOutline
from analysis.inference import TESTS, caveats
from analysis.results import Results
from protostudy import __version__
from protostudy.design.description import describe_outcome
from protostudy.formats.bundle import UNSURE
from protostudy.helpers.text import counted, listed


def methods(dataset: Dataset, results: Results) -> list[str]:
    """The paragraphs, as plain text."""
    paragraphs = [
        _participants(dataset, results),
        *(_task(task, dataset, results) for task in dataset.tasks),
        _inference(dataset, results),
    ]
    return [" ".join(sentences) for sentences in paragraphs]


def flow_sentence(dataset: Dataset, results: Results) -> str:
    flow = results.flow
    excluded = sum((Counter(arm.excluded) for arm in flow.arms), Counter[str]())
    losses = {
        "did not pass the comprehension quiz": flow.screened_out,
        "did not reach assignment": flow.unassigned,
        "did not finish": sum(arm.dropped_out + arm.under_way for arm in flow.arms),
    }
    parts = [f"{count:,} {loss}" for loss, count in losses.items() if count]
    if total := excluded.total():
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in excluded.items())
        parts.append(f"{total:,} {'was' if total == 1 else 'were'} excluded ({reasons})")
    start = f"Of {counted(flow.consented, 'participant')} "
    start += "who consented" if dataset.export else "in the data"
    analysed = sum(arm.analysed for arm in flow.arms)
    if not parts:
        return f"{start}, none was excluded."
    return f"{start}, {listed(parts)}, which left {analysed:,} for analysis."


def freeze_sentence(results: Results) -> str:
    if not (frozen := results.preregistration):
        return "The study was not frozen, so nothing records that its plan preceded its answers."
    started = counted(frozen.answers_before, "live participant")
    when = f"after {started} had" if frozen.answers_before else "before any live participant had"
    changes = len(frozen.deviations) + len(results.overrides)
    return (
        f"The design and analysis plan were frozen on {frozen.frozen_at:%Y-%m-%d} "
        f"(hash {frozen.digest[:12]}), {when} started, with "
        f"{counted(changes, 'later deviation') if changes else 'no later deviation'}."
    )


def _participants(dataset: Dataset, results: Results) -> Iterator[str]:
    if results.notice:
        yield f"[{results.notice}.]"
    yield flow_sentence(dataset, results)
    if not dataset.export:
        return
    design, people = dataset.export.design, dataset.export.participants
    if results.mode != "simulated":
        sources = people["recruiter"].value_counts().sort_index()
        yield f"They came through {listed([f'{name} ({n:,})' for name, n in sources.items()])}."
    minutes = people["seconds"][(people["state"] == "finished") & (people["seconds"] != "")]
    if len(minutes) and results.mode != "simulated":
        bonus = design.pay.bonus_per_correct
        yield (
            f"The study took a median of {minutes.astype(float).median() / 60:.1f} minutes, and "
            f"the reward was {design.reward}{f' plus {bonus} a correct answer' if bonus else ''}."
        )
    rules = [f"were flagged as {flag!r}" for flag in design.exclusion.flags]
    if design.checks:
        allowed = design.exclusion.max_failed_checks
        yield f"The study had {counted(len(design.checks), 'attention check')}."
        rules.insert(0, f"failed {f'more than {allowed}' if allowed else 'a check'}")
    if rules:
        yield f"The rule was to exclude those who {' or '.join(rules)}."


def _task(task: TaskOutline, dataset: Dataset, results: Results) -> Iterator[str]:
    details, design, described = results.details[task.name], task.design, dataset.describe(task)
    conditions = results.tasks[task.name][task.variant.main_outcome].conditions
    answers = dataset.answers[(dataset.answers["task"] == task.name) & ~dataset.answers["excluded"]]
    if answers.empty:
        yield f"The {task.name} task had no usable answers."
        return
    each = answers.groupby("participant")["item"].nunique()
    count = " to ".join(f"{n:,}" for n in dict.fromkeys([each.min(), each.max()]))
    strata_of = {item.item: item.stratum for item in details.items}
    total = len(strata_of)
    pool = f", out of {total:,} in all" if each.min() < total else ""
    asked = f" (“{design.question}”)" if design else ""
    yield f"In the {task.name} task{asked},"
    yield f"each participant was asked to {task.variant.action} {count} items{pool}."
    sizes = Counter(strata_of.values())
    if len(sizes) > 1:
        strata = listed([f"{size} {name}" for name, size in sizes.items()])
        yield f"The items came from {len(sizes)} strata{f': {strata}' if len(sizes) <= 8 else ''}."
    shown = (
        {name: f"{advice}; " for name, advice in described.conditions.items()} if described else {}
    )
    each_condition = [
        f"{n} ({shown.get(n, '')}n = {e.participants})" for n, e in conditions.items()
    ]
    how = f"{details.design} subjects"
    if design:
        how += (
            ", in a balanced Latin square" if details.design == "within" else ", assigned at random"
        )
    yield f"Conditions varied {how}: {listed(each_condition)}."
    if design and design.practice:
        yield f"The task began with {counted(design.practice, 'unscored practice trial')}."
    if design and design.answer_first:
        but = f" but {task.variant.always_shows}" if task.variant.always_shows else ""
        yield f"Participants answered once before seeing any advice{but}, and again after."
    if described:
        yield f"Answers were given {described.answers}."
    unsure = UNSURE in set(answers["response"])
    outcome = described.outcome if described else describe_outcome(task.variant, unsure=unsure)
    yield f"The main outcome was {outcome}."
    if timed := (answers["clock"] == "server").mean():
        yield f"The server’s clock stood in for the browser’s in {timed:.0%} of the times."


def _inference(dataset: Dataset, results: Results) -> Iterator[str]:
    inference = results.inference
    outcomes = [result for task in results.tasks.values() for result in task.values()]
    stratified = any(len(details.strata) > 1 for details in results.details.values())
    first, *others = (test.describe(inference, stratified=stratified) for test in TESTS.values())
    yield f"Conditions were compared by {first}."
    yield from (f"They were also compared by {other}." for other in others)
    yield from caveats(dataset.answers)
    yield (
        f"Conclusions rest on the {TESTS[inference.test].label}, two-sided at "
        f"α = {inference.alpha:g}, with Holm’s correction within each task and outcome."
    )
    if planned := sum(len(result.planned) for result in outcomes):
        yield f"The plan named {counted(planned, 'contrast')}; the rest were corrected separately."
    else:
        yield "No contrast was planned, so every pair of conditions was compared."
    if any(c.by(inference.test).equivalence for result in outcomes for c in result.planned):
        yield "Equivalence was tested by two one-sided tests."
    if any(result.scale == "log" for result in outcomes):
        yield "Times were compared on a log scale."
    if results.preregistration:
        yield freeze_sentence(results)
    yield f"The analysis used Protostudy {__version__}, with seed {inference.seed}."

"""Checks of the items that were drawn: what they leave out, and what is not balanced."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

from protostudy.bundle import Bundle
from protostudy.design import Design, Task
from protostudy.design.dealing import better_deal
from protostudy.design.description import describe_strata, describe_task
from protostudy.design.sample import Sample
from protostudy.design.sampling import draw_sample
from protostudy.errors import UserError
from protostudy.helpers.text import some_of
from study.preparation.check.draft import Draft

_KEPT = "The study keeps the items that it was opened, frozen or piloted with"
_DRAW_AGAIN = "To draw again, change `seed`, which starts a new version."


def review(draft: Draft, sample: Sample, bundle: Bundle) -> tuple[list[UserError], list[str]]:
    """The warnings and the notes."""
    fresh = _fresh(draft.settings, bundle)
    return (
        list(_flaws(draft, sample, fresh, bundle)),
        list(_notes(draft.settings, sample, fresh, bundle)),
    )


def _flaws(
    draft: Draft, sample: Sample, fresh: Sample | None, bundle: Bundle
) -> Iterator[UserError]:
    if _follows_the_alphabet(sample, fresh):
        left_out = _left_out(sample, bundle) or "The first of them got more items."
        cause = f"{_KEPT}. An earlier release took classes and sets in order, not by seed."
        yield draft.problem("items", f"{cause} {left_out}", _DRAW_AGAIN)
    for number, task in enumerate(draft.settings.tasks, start=1):
        gaps = list(_gaps(sample, task))
        if better_deal(sample, task, Random(0)):
            cause = f"{_KEPT}. An earlier release dealt them unevenly to a participant's blocks."
            gaps += _class_gaps(sample, task)
            yield draft.problem(f"tasks[{number}]", " ".join([cause, *gaps]), _DRAW_AGAIN)
        elif gaps:
            cause = f"A participant's {task.blocks} blocks cannot be balanced. {' '.join(gaps)}"
            multiple = task.blocks * (1 if task.variant.has_groups else 2)
            remedy = (
                f"Every item is still met under every condition. For equal blocks, make the count "
                f"a multiple of {multiple}, or set `strata`."
            )
            yield draft.problem(f"tasks[{number}]", cause, remedy)


def _notes(design: Design, sample: Sample, fresh: Sample | None, bundle: Bundle) -> Iterator[str]:
    classes = not any(task.variant.numeric for task in design.tasks)
    classes &= not any(item.options for item in bundle.items)
    if classes and not bundle.group_sets and len(bundle.labels) == 2:
        yield _positive(design, sample)
    if not _follows_the_alphabet(sample, fresh):
        yield from filter(None, [classes and _left_out(sample, bundle)])
        if not fresh or fresh.strata != sample.strata:
            yield f"{_KEPT}, although the bundle would now give others. {_DRAW_AGAIN}"
    if not sample.model and sample.bundle.further_models():
        yield from _other_models(design, sample)
    for task in design.tasks:
        if (gaps := list(_class_gaps(sample, task))) and not better_deal(sample, task, Random(0)):
            yield f"The blocks of {task.name} cannot be balanced by class. {gaps[0]}"


def _other_models(design: Design, sample: Sample) -> Iterator[str]:
    """Strata follow the main model, so the others' shares are as they fall."""
    items = {item.id: item for item in sample.bundle.items}
    for task in (task for task in design.tasks if not task.variant.numeric):
        for model in dict.fromkeys(filter(None, (c.model for c in task.conditions.values()))):
            found = f"is wrong on {sample.model_wrong(model):.0%} of the items"
            if task.variant.shows_original:
                pairs = [(item, items[str(item.original)]) for item in sample.scored()]
                changes = sum(len({i.judged_by(model).prediction for i in p}) > 1 for p in pairs)
                found = f"changes its answer on {changes} of the {len(pairs)} edits"
            yield f"Strata take no account of model “{model}”, which {found}."


def _positive(design: Design, sample: Sample) -> str:
    yes = sample.labels[0]
    columns = [describe_task(task, sample).columns for task in design.tasks]
    meanings = {f"As a {name}, {text}": None for each in columns for name, text in each.items()}
    start = f"The positive label, which “yes” means, is “{yes}”."
    if sample.positive is None:
        start = f"No label is set as `positive`, so the first, “{yes}”, counts as positive."
    return " ".join(filter(None, [start, describe_strata(sample), *meanings]))


def _fresh(design: Design, bundle: Bundle) -> Sample | None:
    with suppress(UserError):
        return draw_sample(design, bundle)
    return None


def _follows_the_alphabet(sample: Sample, fresh: Sample | None) -> bool:
    """The same data give other counts by stratum only if an earlier release drew them."""
    if not fresh or fresh.bundle.provenance.data_hash != sample.bundle.provenance.data_hash:
        return False
    then, now = ({name: s.count for name, s in each.strata.items()} for each in (sample, fresh))
    return then != now


def _left_out(sample: Sample, bundle: Bundle) -> str:
    what, known, used = "sets of groups", list(bundle.group_sets), set(sample.strata)
    if not known:
        what, known = "classes", sorted({item.truth for item in bundle.items})
        used = {item.truth for item in sample.scored()}
    if unused := [name for name in known if name not in used]:
        covered = f"{len(used)} of the {len(known)} {what}"
        return f"The items come from {covered}, and none from {some_of(unused)}."
    return ""


def _gaps(sample: Sample, task: Task) -> Iterator[str]:
    if sizes := _range(list(map(len, sample.blocks(task)))):
        yield f"A block has {sizes} items."
    if wrong := _range([block[False] for block in sample.tallies(task)]):
        yield f"The model is wrong on {wrong} of a block's items."


def _class_gaps(sample: Sample, task: Task) -> Iterator[str]:
    labels = [] if task.variant.has_groups else sorted({item.truth for item in sample.scored()})
    blocks = sample.tallies(task)
    if uneven := [label for label in labels if _range([block[label] for block in blocks])]:
        yield f"Blocks differ in their number of {some_of(uneven)}."


def _range(counts: Sequence[int]) -> str:
    return f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else ""

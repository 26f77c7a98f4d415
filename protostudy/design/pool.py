"""The pool that a study draws from: the bundle's eligible items, by stratum."""

from collections import defaultdict
from collections.abc import Iterator

from protostudy.bundle import Bundle, Item
from protostudy.design import Design, Items, Task
from protostudy.design.sample import BINARY_STRATA
from protostudy.errors import UserError, suggest

Pool = dict[str, list[str]]
"""Item ids by stratum."""


def pool_of(design: Design, bundle: Bundle, file: str) -> Pool:
    """Strata that the design implies are there even if empty. `file` is named in errors."""
    model, by = design.only_model, design.items.by
    items = {item.id: item.judged_by(model) for item in bundle.items}
    set_of = {group: name for name, groups in bundle.group_sets.items() for group in groups}
    two_labels = len(bundle.labels) == 2 and not set_of
    positive = bundle.positive_first(design.positive)[0] if two_labels else None

    def own_stratum(item: Item) -> str | None:
        original = items.get(item.original or "")
        of_tasks = (task.variant.stratum(item, original) for task in design.tasks)
        return item.meta[by] if by else next(filter(None, of_tasks), None)

    eligible = [items[item.id] for item in _eligible(design, bundle, file)]
    usual = not any(map(own_stratum, eligible))
    fixed = (BINARY_STRATA if two_labels else tuple(bundle.group_sets)) if usual else ()
    pool: Pool = defaultdict(list, {name: [] for name in fixed})
    for item in eligible:
        pool[own_stratum(item) or set_of.get(item.truth) or _stratum(item, positive)] += [item.id]
    return dict(pool) if fixed else dict(sorted(pool.items()))


def _stratum(item: Item, positive: str | None) -> str:
    """TP, FN, TN or FP where one of two labels is positive; else class × model right or wrong."""
    # Items with options of their own share no classes.
    name, right = "model" if item.options else item.truth, item.prediction == item.truth
    if item.prediction is None:
        return "all" if item.options else name
    if positive is None:
        return f"{name} {'right' if right else 'wrong'}"
    return ("T" if right else "F") + ("P" if item.prediction == positive else "N")


def _showable(task: Task, bundle: Bundle) -> Iterator[str]:
    """The ids of the items for which every condition has its advice."""
    kind, items = task.variant, {item.id: item for item in bundle.items}
    methods = [bundle.methods[name] for name in task.methods]
    # An original's answer is shown beside its copy, so it cannot also be asked for.
    given_away = {item.original for item in bundle.items if kind.shows_original}
    for item in (item for item in bundle.items if item.id not in given_away):
        advised = items.get(item.original or "") if kind.shows_original else item
        if advised and all(
            method.candidates_of(advised) if kind.has_candidates else method.explains(advised)
            for method in methods
        ):
            yield item.id


def _eligible(design: Design, bundle: Bundle, file: str) -> list[Item]:
    """The items that every condition can show and that pass the design's filters."""
    wanted = design.items
    showable = set.intersection(*(set(_showable(task, bundle)) for task in design.tasks))
    explained = [item for item in bundle.items if item.id in showable]
    if unknown := sorted(set(wanted.ids) - {item.id for item in explained}):
        raise UserError(
            f"The bundle has no item {unknown[0]!r} with advice for every condition.",
            file=file,
            place="items.ids",
            remedy=suggest(unknown[0], [item.id for item in explained]),
        )
    tags = {tag for stimulus in bundle.stimuli() for tag in stimulus.tags}
    if unknown := sorted(set(wanted.tags) - tags):
        cause = f"Nothing in the bundle has the tag {unknown[0]!r}."
        raise UserError(
            cause, file=file, place="items.tags", remedy=suggest(unknown[0], sorted(tags))
        )
    return [item for item in explained if item.id in wanted.ids or _passes(item, wanted)]


def _passes(item: Item, wanted: Items) -> bool:
    if wanted.tags and not set(item.tags) <= set(wanted.tags):
        return False
    if item.text is None:
        return True
    words = len(item.text.split())
    return wanted.min_words <= words <= (wanted.max_words or words)

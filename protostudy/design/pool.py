"""The pool that a study draws from: the bundle's eligible items, by stratum."""

from protostudy.bundle import Bundle, Item
from protostudy.design.items import Items
from protostudy.design.settings import Design
from protostudy.errors import UserError, suggest
from protostudy.sources.base import Pool, by_stratum


def pool_of(design: Design, bundle: Bundle) -> Pool:
    """Strata that the design implies are there even if empty."""
    model, by = design.only_model, design.items.by
    items = {item.id: item.judged_by(model) for item in bundle.items}

    def own_stratum(item: Item) -> str | None:
        original = items.get(item.original or "")
        of_tasks = (task.variant.stratum(item, original) for task in design.tasks)
        return item.meta[by] if by else next(filter(None, of_tasks), None)

    eligible = [items[item.id] for item in _eligible(design, bundle)]
    if own := {item.id: name for item in eligible if (name := own_stratum(item))}:
        return by_stratum(own)
    scorers = [task.scorer for task in design.tasks]
    return design.tasks[0].variant.source.pool(eligible, bundle, design.positive, scorers)


def _eligible(design: Design, bundle: Bundle) -> list[Item]:
    """The items that every condition can show and that pass the design's filters."""
    wanted = design.items
    showable = {item.id for item in bundle.items}
    for task in design.tasks:
        showable &= task.variant.source.showable(bundle, [bundle.methods[m] for m in task.methods])
    explained = [item for item in bundle.items if item.id in showable]
    if unknown := sorted(set(wanted.ids) - {item.id for item in explained}):
        raise UserError(
            f"The bundle has no item {unknown[0]!r} with advice for every condition.",
            place="items.ids",
            remedy=suggest(unknown[0], [item.id for item in explained]),
        )
    tags = {tag for stimulus in bundle.stimuli() for tag in stimulus.tags}
    if unknown := sorted(set(wanted.tags) - tags):
        cause = f"Nothing in the bundle has the tag {unknown[0]!r}."
        raise UserError(cause, place="items.tags", remedy=suggest(unknown[0], sorted(tags)))
    return [item for item in explained if item.id in wanted.ids or _passes(item, wanted)]


def _passes(item: Item, wanted: Items) -> bool:
    if wanted.tags and not set(item.tags) <= set(wanted.tags):
        return False
    if item.text is None and not item.dialogue:
        return True
    words = len(" ".join([item.text or "", *(turn.text for turn in item.dialogue)]).split())
    return wanted.min_words <= words <= (wanted.max_words or words)

"""Drawing a study's items from a bundle's pool."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from protostudy.design import Design, Items
from protostudy.design.fit import mismatches
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.formats.bundle import Bundle, Item, Method
from protostudy.helpers.schema import Record

BINARY_STRATA = ("TP", "FN", "TN", "FP")


class Stratum(Record):
    items: tuple[str, ...]
    """The ids of the study's items in this stratum."""
    count: int
    """How many of them each participant judges."""


class Sample(Record):
    """The items that a study uses, and the part of the bundle that it needs for them."""

    bundle: Bundle
    positive: str | None = None
    """Of two labels, the one that "yes" means. None where the scale names both."""
    strata: dict[str, Stratum]
    spare: tuple[str, ...] = ()
    """Unscored items, for practice and attention checks."""


def stratum(truth: str, prediction: str | None, positive: str | None) -> str:
    """TP, FN, TN or FP where one of two labels is positive; else class × model right or wrong."""
    if prediction is None:
        return truth
    if positive is None:
        return f"{truth} {'right' if prediction == truth else 'wrong'}"
    return ("T" if prediction == truth else "F") + ("P" if prediction == positive else "N")


def draw_sample(design: Design, bundle: Bundle, file: str = "study.toml") -> Sample:
    """The same design and bundle always give the same sample. `file` is named in errors."""
    if problems := list(mismatches(design, bundle, file)):
        raise UserErrors(problems)
    methods = {name: bundle.methods[name] for name in sorted(design.methods)}
    positive = design.positive or bundle.positive
    pool = _by_stratum(bundle, positive, _eligible(design, bundle, methods, file))
    rng = Random(design.seed)
    for ids in pool.values():
        rng.shuffle(ids)
    if design.items.ids:
        pinned = {name: sorted(set(ids) & set(design.items.ids)) for name, ids in pool.items()}
        strata = {name: Stratum(items=tuple(i), count=len(i)) for name, i in pinned.items() if i}
    else:
        strata = _fill_strata(design.items, _equal_blocks(design, bundle, pool), file)
    if bundle.group_sets:
        pool = {name: pool[name] for name in strata}
    drawn = {item for found in strata.values() for item in found.items}
    spare = _spare_items(design, bundle, pool, drawn, file)
    return Sample(
        bundle=_subset(bundle, methods, drawn | set(spare)),
        positive=positive,
        strata=strata,
        spare=spare,
    )


def _eligible(design: Design, bundle: Bundle, methods: dict[str, Method], file: str) -> list[Item]:
    """The items that every condition can show and that pass the design's filters."""
    wanted = design.items
    explained = [
        item for item in bundle.items if all(method.explains(item) for method in methods.values())
    ]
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


def _by_stratum(bundle: Bundle, positive: str | None, items: list[Item]) -> dict[str, list[str]]:
    """Item ids by stratum. In a grouping study, each set of groups is a stratum."""
    set_of = {group: name for name, groups in bundle.group_sets.items() for group in groups}
    if set_of:
        names: Sequence[str] = list(bundle.group_sets)
    elif len(bundle.labels) == 2:
        names, positive = BINARY_STRATA, positive or bundle.labels[0]
    else:
        names = ()
    pool: dict[str, list[str]] = defaultdict(list, {name: [] for name in names})
    for item in items:
        pool[set_of.get(item.truth) or stratum(item.truth, item.prediction, positive)].append(
            item.id
        )
    return dict(pool) if names else dict(sorted(pool.items()))


def _equal_blocks(
    design: Design, bundle: Bundle, pool: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Leave out the sets of groups that would give some conditions more trials than others."""
    if not bundle.group_sets or design.items.strata:
        return pool
    blocks = max(len(task.conditions) if task.design == "within" else 1 for task in design.tasks)
    return dict(list(pool.items())[: len(pool) // blocks * blocks])


def _fill_strata(wanted: Items, pool: dict[str, list[str]], file: str) -> dict[str, Stratum]:
    if unknown := sorted(wanted.strata.keys() - pool.keys()):
        cause = f"There is no stratum {unknown[0]!r}."
        raise UserError(cause, file=file, place="items.strata", remedy=suggest(unknown[0], pool))
    counts = wanted.strata or _spread(wanted.count, pool, file)
    total = wanted.per_participant
    sizes = {name: (wanted.pool or total) * count // total for name, count in counts.items()}
    if short := [name for name, size in sizes.items() if len(pool[name]) < size]:
        available = ", ".join(f"{name} {len(ids)}" for name, ids in pool.items())
        raise UserErrors(
            [
                UserError(
                    f"Stratum {name!r} needs {sizes[name]} items and has {len(pool[name])}.",
                    file=file,
                    place="items",
                    remedy="Lower `count` or `pool`, loosen the filters, or set `strata` "
                    f"(there are {available}).",
                )
                for name in short
            ]
        )
    return {
        name: Stratum(items=tuple(sorted(pool[name][:size])), count=counts[name])
        for name, size in sizes.items()
    }


def _spread(count: int, pool: dict[str, list[str]], file: str) -> dict[str, int]:
    """Share `count` as evenly as it goes. Only the four binary strata must be equally full."""
    if tuple(pool) == BINARY_STRATA:
        turns = [BINARY_STRATA[index] for index in (0, 3, 2, 1)] * count
    else:
        turns = [name for turn in range(count) for name, ids in pool.items() if turn < len(ids)]
    if len(turns) < count:
        raise UserError(
            f"The study needs {count} items and only {len(turns)} are eligible.",
            file=file,
            place="items.count",
            remedy="Lower `count`, loosen the filters, or add items.",
        )
    shares = Counter(turns[:count])
    return {name: shares[name] for name in pool if shares[name]}


def _spare_items(
    design: Design, bundle: Bundle, pool: dict[str, list[str]], drawn: set[str], file: str
) -> tuple[str, ...]:
    practice = max(task.practice for task in design.tasks)
    wanted = practice + sum(check.kind == "instruction" for check in design.checks)
    left = [[item for item in ids if item not in drawn] for ids in pool.values()]
    spare = [ids[turn] for turn in range(wanted) for ids in left if turn < len(ids)]
    if len(spare) < practice:
        raise UserError(
            f"Practice needs {practice} items besides the scored ones, and {len(spare)} are left.",
            file=file,
            place="tasks",
            remedy="Lower `practice` or `items.count`, or add items.",
        )
    # Any set of groups may come first, so each keeps spare items of its own.
    return tuple(spare if bundle.group_sets else spare[:wanted])


def _subset(bundle: Bundle, methods: dict[str, Method], items: set[str]) -> Bundle:
    truths = {item.truth for item in bundle.items if item.id in items}
    sets = {name: groups for name, groups in bundle.group_sets.items() if truths & set(groups)}
    kept = {
        name: Method(
            kind=method.kind,
            rows={i: rows for i, rows in method.rows.items() if i in items},
            items={i: p for i, p in method.items.items() if i in items},
            groups={g: d for g, d in method.groups.items() if any(g in s for s in sets.values())},
        )
        for name, method in methods.items()
    }
    examples = {pick.example for method in kept.values() for pick in method.picks()}
    return bundle.model_copy(
        update={
            "items": tuple(item for item in bundle.items if item.id in items),
            "examples": {key: bundle.examples[key] for key in sorted(examples)},
            "methods": kept,
            "group_sets": sets,
        }
    )

"""Drawing a study's items from a bundle's pool."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from protostudy.design import Design, Items
from protostudy.design.balance import spread, spread_by_block
from protostudy.design.dealing import better_deal
from protostudy.design.fit import mismatches
from protostudy.design.sample import BINARY_STRATA, Sample, Stratum, stratum, traits
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.formats.bundle import Bundle, Item, Method
from protostudy.formats.pinned import PROVENANCE, pinned

_Pool = dict[str, list[str]]
"""Item ids by stratum."""
EarlierDraws = Sequence[tuple[Design, Sample]]


def draw_sample(
    design: Design, bundle: Bundle, file: str = "study.toml", earlier: EarlierDraws = ()
) -> Sample:
    """The same design and bundle always give the same sample. `file` is named in errors.

    The first of the `earlier` samples that still holds is kept, however it was drawn.
    """
    if problems := list(mismatches(design, bundle, file)):
        raise UserErrors(problems)
    for drawn_for, sample in earlier:
        if _terms(drawn_for) == _terms(design) and _still_in(bundle, sample):
            return sample
    methods = {name: bundle.methods[name] for name in sorted(design.methods)}
    positive = design.positive or bundle.positive
    pool = _by_stratum(bundle, positive, _eligible(design, bundle, methods, file))
    rng = Random(design.seed)
    for ids in pool.values():
        rng.shuffle(ids)
    strata = _strata(design, bundle, pool, rng, file)
    if bundle.group_sets:
        pool = {name: pool[name] for name in strata}
    elif tuple(pool) != BINARY_STRATA:
        pool = dict(rng.sample(list(pool.items()), len(pool)))
    drawn = {item for found in strata.values() for item in found.items}
    spare = _spare_items(design, bundle, pool, drawn, file)
    sample = Sample(
        bundle=_subset(bundle, methods, drawn | set(spare)),
        positive=positive,
        strata=strata,
        spare=spare,
    )
    deals = {task.name: dealt for task in design.tasks if (dealt := better_deal(sample, task, rng))}
    return sample.model_copy(update={"deals": deals})


def _terms(design: Design) -> object:
    """All of a design that a draw depends on."""
    tasks = [(task.name, task.blocks, task.practice) for task in design.tasks]
    checks = [check.kind for check in design.checks].count("instruction")
    return design.seed, design.items, design.positive, design.methods, tasks, checks


def _still_in(bundle: Bundle, sample: Sample) -> bool:
    """Whether the bundle has the sample's items and their advice, unchanged."""
    methods = {name: bundle.methods[name] for name in sample.bundle.methods}
    now = _subset(bundle, methods, {item.id for item in sample.bundle.items})
    one, other = (
        pinned(part, "sample.bundle", defaults=False, without=[PROVENANCE])
        for part in (now, sample.bundle)
    )
    return one == other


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


def _by_stratum(bundle: Bundle, positive: str | None, items: list[Item]) -> _Pool:
    """In a grouping study, each set of groups is a stratum."""
    set_of = {group: name for name, groups in bundle.group_sets.items() for group in groups}
    if set_of:
        names: Sequence[str] = list(bundle.group_sets)
    elif len(bundle.labels) == 2:
        names, positive = BINARY_STRATA, bundle.positive_first(positive)[0]
    else:
        names = ()
    pool: _Pool = defaultdict(list, {name: [] for name in names})
    for item in items:
        pool[set_of.get(item.truth) or stratum(item.truth, item.prediction, positive)].append(
            item.id
        )
    return dict(pool) if names else dict(sorted(pool.items()))


def _strata(
    design: Design, bundle: Bundle, pool: _Pool, rng: Random, file: str
) -> dict[str, Stratum]:
    wanted = design.items
    if wanted.ids:
        chosen = {name: sorted(set(ids) & set(wanted.ids)) for name, ids in pool.items()}
        return {name: Stratum(items=tuple(i), count=len(i)) for name, i in chosen.items() if i}
    if unknown := sorted(wanted.strata.keys() - pool.keys()):
        cause = f"There is no stratum {unknown[0]!r}."
        raise UserError(cause, file=file, place="items.strata", remedy=suggest(unknown[0], pool))
    counts = wanted.strata or _even_counts(design, bundle, pool, rng, file)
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


def _even_counts(
    design: Design, bundle: Bundle, pool: _Pool, rng: Random, file: str
) -> dict[str, int]:
    """Share `count` as evenly as it goes. Only the four binary strata must be equally full."""
    count, drawn = design.items.count, design.items.pool or design.items.count
    if tuple(pool) == BINARY_STRATA:
        shares = Counter((["TP", "FP", "TN", "FN"] * count)[:count])
        return {name: shares[name] for name in pool if shares[name]}
    items = {item.id: item for item in bundle.items}
    of = {name: traits(items[ids[0]], bundle) for name, ids in pool.items() if ids}
    # With a `pool`, each of a participant's places needs several items behind it.
    room = {name: ((len(pool[name]) + 1) * count - 1) // drawn for name in of}
    shares = spread(count, room, of, rng)
    if shares.total() < count:
        eligible = sum(map(len, pool.values()))
        raise UserError(
            f"The study needs {drawn} items and only {eligible} are eligible."
            if eligible < drawn
            else "The strata are too small to fill `pool` in the proportions of `count`.",
            file=file,
            place="items.count",
            remedy="Lower `count` or `pool`, loosen the filters, or add items.",
        )
    order, blocks = [name for name in pool if shares[name]], max(t.blocks for t in design.tasks)
    if bundle.group_sets and blocks > 1 and (len(order) % blocks or count % len(order)):
        rng.shuffle(order)
        shares = spread_by_block(count, {name: room[name] for name in order}, blocks, of, rng)
    return {name: shares[name] for name in order}


def _spare_items(
    design: Design, bundle: Bundle, pool: _Pool, drawn: set[str], file: str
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

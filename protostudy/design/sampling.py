"""Drawing a study's items from a bundle's pool."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from protostudy.bundle import Bundle, Item, Method
from protostudy.design import Design
from protostudy.design.balance import spread, spread_by_block
from protostudy.design.dealing import better_deal
from protostudy.design.fit import mismatches
from protostudy.design.pool import Pool, pool_of
from protostudy.design.sample import BINARY_STRATA, Sample, Stratum, traits
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.formats.pinned import PROVENANCE, pinned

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
        if _terms(drawn_for) == _terms(design) and _still_in(design, bundle, sample):
            return sample
    pool = pool_of(design, bundle, file)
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
        bundle=_subset(design, bundle, drawn | set(spare)),
        positive=design.positive or bundle.positive,
        strata=strata,
        spare=spare,
        model=design.only_model,
    )
    deals = {task.name: dealt for task in design.tasks if (dealt := better_deal(sample, task, rng))}
    return sample.model_copy(update={"deals": deals})


def _terms(design: Design) -> object:
    """All of a design that a draw depends on."""
    tasks = [(t.name, t.blocks, t.unscored_items, t.variant.shows_original) for t in design.tasks]
    checks = [check.kind for check in design.checks].count("instruction")
    return (
        design.seed,
        design.items,
        design.positive,
        design.methods,
        design.only_model,
        tasks,
        checks,
    )


def _still_in(design: Design, bundle: Bundle, sample: Sample) -> bool:
    """Whether the bundle has the sample's items and their advice, unchanged."""
    now = _subset(design, bundle, {*sample.spare, *(item.id for item in sample.scored())})
    one, other = (
        pinned(part, "sample.bundle", defaults=False, without=[PROVENANCE])
        for part in (now, sample.bundle)
    )
    return one == other


def _strata(
    design: Design, bundle: Bundle, pool: Pool, rng: Random, file: str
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
    design: Design, bundle: Bundle, pool: Pool, rng: Random, file: str
) -> dict[str, int]:
    """Share `count` as evenly as it goes. Only the four binary strata must be equally full."""
    count, drawn = design.items.count, design.items.pool or design.items.count
    if tuple(pool) == BINARY_STRATA:
        shares = Counter((["TP", "FP", "TN", "FN"] * count)[:count])
        return {name: shares[name] for name in pool if shares[name]}
    model = design.only_model
    items = {item.id: item.judged_by(model) for item in bundle.items}
    of = {name: traits(name, [items[i] for i in ids], bundle) for name, ids in pool.items() if ids}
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
    design: Design, bundle: Bundle, pool: Pool, drawn: set[str], file: str
) -> tuple[str, ...]:
    needed = max(task.unscored_items for task in design.tasks)
    wanted = needed + sum(check.kind == "instruction" for check in design.checks)
    left = [[item for item in ids if item not in drawn] for ids in pool.values()]
    spare = [ids[turn] for turn in range(wanted) for ids in left if turn < len(ids)]
    if len(spare) < needed:
        learning = any(task.unscored_items > task.practice for task in design.tasks)
        what = "Learning and practice need" if learning else "Practice needs"
        raise UserError(
            f"{what} {needed} items besides the scored ones, and {len(spare)} are left.",
            file=file,
            place="tasks",
            remedy=f"Lower `practice` or {'a phase’s `count`' if learning else '`items.count`'}, "
            "or add items.",
        )
    # Any set of groups may come first, so each keeps spare items of its own.
    return tuple(spare if bundle.group_sets else spare[:wanted])


def _subset(design: Design, bundle: Bundle, ids: set[str]) -> Bundle:
    """What the design shows of these items, so that nothing else can start a new version."""
    edits = any(task.variant.shows_original for task in design.tasks)
    originals = {item.original for item in bundle.items if edits and item.id in ids}
    items = [item for item in bundle.items if item.id in ids or item.id in originals]
    truths, shown = {item.truth for item in items}, {item.id for item in items}
    sets = {name: groups for name, groups in bundle.group_sets.items() if truths & set(groups)}
    conditions = design.conditions.values()
    models = {condition.model for condition in conditions}
    needs = {key for c in conditions for _, kind in c.panels if kind for key in kind.needs}

    def of_item(item: Item) -> Item:
        used = {
            "confidence": item.confidence if "confidence" in needs else None,
            "models": {name: output for name, output in item.models.items() if name in models},
            "original": item.original if edits and item.id in ids else None,
        }
        return item.model_copy(update=used)

    def of_method(method: Method) -> Method:
        candidates = {label: of_method(part) for label, part in method.candidates.items()}
        return Method(
            kind=method.kind,
            description=method.description,
            rows={i: rows for i, rows in method.rows.items() if i in shown},
            items={i: p for i, p in method.items.items() if i in shown},
            groups={g: d for g, d in method.groups.items() if any(g in s for s in sets.values())},
            candidates={label: p for label, p in candidates.items() if p.items or p.rows},
        )

    methods = {name: of_method(bundle.methods[name]) for name in sorted(design.methods)}
    examples = {pick.example for method in methods.values() for pick in method.picks()}
    return bundle.model_copy(
        update={
            "items": tuple(map(of_item, items)),
            "examples": {key: bundle.examples[key] for key in sorted(examples)},
            "methods": methods,
            "group_sets": sets,
        }
    )

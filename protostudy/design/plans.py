"""Trial plans: a study's arms, and which items a participant meets under which condition."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from random import Random

from protostudy.design.phases import Phase, new_items, source_of
from protostudy.design.sample import Sample
from protostudy.design.settings import Design
from protostudy.design.tasks import Task
from protostudy.helpers.balance import deal
from protostudy.sources.base import shared_traits


@dataclass(frozen=True)
class Arm:
    """What one participant is assigned to: a condition, or a row of a Latin square."""

    name: str
    task: Task
    conditions: tuple[str, ...]
    wanted: int


@dataclass(frozen=True)
class Block:
    """A participant's scored items under one condition, in a random order."""

    condition: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    """The trials of one phase, each a condition and an item, in the order shown."""

    phase: Phase
    trials: tuple[tuple[str, str], ...]


def latin_square(size: int) -> list[list[int]]:
    """Williams' square: each value is as often in each position, and after each other value."""
    first = [(index + 1) // 2 if index % 2 else -(index // 2) % size for index in range(size)]
    rows = [[(value + shift) % size for value in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def arms(design: Design) -> list[Arm]:
    found = []
    for task in design.tasks:
        if task.design == "between":
            found += [Arm(name, task, (name,), design.per_condition) for name in task.conditions]
            continue
        rows = latin_square(task.blocks)
        wanted = ceil(design.per_condition / len(rows))
        orders = [tuple(names[at] for at in row) for names in task.met_together for row in rows]
        found += [
            Arm(f"{task.name}/{number}", task, order, wanted)
            for number, order in enumerate(orders, start=1)
        ]
    return found


def plan_parts(
    arm: Arm, sample: Sample, rng: Random, pool_rng: Random | None = None
) -> list[list[Run]]:
    """All of one participant's trials. A part has each phase once, for one condition or for all.

    Participants with the same `pool_rng` get the same items of a pool.
    """
    task = arm.task
    blocks = plan_blocks(arm, sample, rng, pool_rng)
    lessons = _deal_lessons(task, sample, rng)
    parts = [_runs(b, task, own, sample, rng) for b, own in zip(blocks, lessons, strict=True)]
    if task.order == "blocked":
        return parts
    pooled = [[trial for run in runs for trial in run.trials] for runs in zip(*parts, strict=True)]
    shuffled = (tuple(rng.sample(trials, len(trials))) for trials in pooled)
    return [list(map(Run, task.procedure, shuffled))]


def plan_blocks(
    arm: Arm, sample: Sample, rng: Random, pool_rng: Random | None = None
) -> list[Block]:
    """One participant's scored trials.

    The study's items are dealt to the blocks in a fixed way, so the Latin square brings each item
    under each condition equally often.
    """
    blocks: list[list[list[str]]] = [[] for _ in arm.conditions]
    turns = iter(sample.deal(arm.task))
    for stratum in sample.strata.values():
        items = list(stratum.items)
        if stratum.count < len(items):
            items = (pool_rng or rng).sample(items, stratum.count)
        for hand in arm.task.variant.source.hands(items):
            blocks[next(turns)].append(rng.sample(hand, len(hand)))
    return [
        Block(condition, tuple(item for hand in rng.sample(hands, len(hands)) for item in hand))
        for condition, hands in zip(arm.conditions, blocks, strict=True)
    ]


def _deal_lessons(task: Task, sample: Sample, rng: Random) -> list[dict[str, list[str]]]:
    """For each block, by phase, the items that are only learnt from, balanced like the others."""
    blocks: list[dict[str, list[str]]] = [{} for _ in range(task.blocks)]
    spare = iter(sample.spare[task.practice :])
    for phase, count in new_items(task.phases, scored=False).items():
        ids = set(islice(spare, count))
        items = [item.judged_by(sample.model) for item in sample.bundle.items if item.id in ids]
        of = {item.id: shared_traits(item.id, [item]) for item in items}
        for block, dealt in zip(blocks, deal(Counter(list(of)), task.blocks, of, rng), strict=True):
            block[phase] = list(dealt.elements())
    return blocks


def _runs(
    block: Block, task: Task, lessons: dict[str, list[str]], sample: Sample, rng: Random
) -> list[Run]:
    if not task.phases:
        return [Run(task.last_test, tuple((block.condition, item) for item in block.items))]
    items = lessons | _share(block.items, new_items(task.phases, scored=True), sample, rng)
    runs = []
    for phase in task.phases:
        own = items[source_of(phase, task.phases).name]
        runs += [Run(phase, tuple((block.condition, item) for item in rng.sample(own, len(own))))]
    return runs


def _share(
    items: Sequence[str], counts: Mapping[str, int], sample: Sample, rng: Random
) -> dict[str, list[str]]:
    """Share items out in proportion to `counts`, stratum by stratum, and anew for each person.

    So the phases get similar strata, and differ in their items by chance alone.
    """
    strata = [set(stratum.items) for stratum in sample.strata.values()]
    in_order = [item for own in rng.sample(strata, len(strata)) for item in items if item in own]
    sizes = {name: ceil(len(items) * n / sum(counts.values())) for name, n in counts.items()}
    turns = sorted(
        ((turn + 0.5) / size, rng.random(), name)
        for name, size in sizes.items()
        for turn in range(size)
    )
    shares: dict[str, list[str]] = {name: [] for name in counts}
    for item, (*_, name) in zip(in_order, turns, strict=False):
        shares[name].append(item)
    return shares

"""Trial plans: a study's arms, and which items a participant meets under which condition."""

from dataclasses import dataclass
from math import ceil
from random import Random

from protostudy.design import Design, Task
from protostudy.design.sample import Sample


@dataclass(frozen=True)
class Arm:
    """What one participant is assigned to: a condition, or a row of a Latin square."""

    name: str
    task: Task
    conditions: tuple[str, ...]
    wanted: int


@dataclass(frozen=True)
class Block:
    """A run of trials under one condition, in the order shown."""

    condition: str
    items: tuple[str, ...]


def latin_square(size: int) -> list[list[int]]:
    """Williams' square: each value is as often in each place, and as often after each other."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) % size for place in range(size)]
    rows = [[(value + shift) % size for value in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def arms(design: Design) -> list[Arm]:
    found = []
    for task in design.tasks:
        names = list(task.conditions)
        if task.design == "between":
            found += [Arm(name, task, (name,), design.per_condition) for name in names]
            continue
        rows = latin_square(len(names))
        wanted = ceil(design.per_condition / len(rows))
        found += [
            Arm(f"{task.name}/{number}", task, tuple(names[index] for index in row), wanted)
            for number, row in enumerate(rows, start=1)
        ]
    return found


def plan_blocks(arm: Arm, sample: Sample, rng: Random) -> list[Block]:
    """One participant's scored trials.

    The study's items are dealt to the blocks in a fixed way, so the Latin square brings each item
    under each condition equally often. A set of groups stays whole, in one block.
    """
    blocks: list[list[list[str]]] = [[] for _ in arm.conditions]
    deal = iter(sample.deal(arm.task))
    for stratum in sample.strata.values():
        items = list(stratum.items)
        if stratum.count < len(items):
            items = rng.sample(items, stratum.count)
        for hand in [items] if arm.task.variant.has_groups else [[item] for item in items]:
            blocks[next(deal)].append(rng.sample(hand, len(hand)))
    return [
        Block(condition, tuple(item for hand in rng.sample(hands, len(hands)) for item in hand))
        for condition, hands in zip(arm.conditions, blocks, strict=True)
    ]

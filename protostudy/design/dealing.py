"""Dealing a sample's items to the blocks of a task within subjects."""

from random import Random

from protostudy.design import Task
from protostudy.design.balance import deal
from protostudy.design.sample import Sample


def better_deal(sample: Sample, task: Task, rng: Random) -> tuple[int, ...] | None:
    """A block for each hand, if that is more even than what `sample` has."""
    if task.blocks == 1:
        return None
    dealt = (
        _by_size(sample, task, rng) if task.variant.has_groups else _by_traits(sample, task, rng)
    )
    other = sample.model_copy(update={"deals": {task.name: dealt}})
    return dealt if _widest_gap(sample, task) > max(1, _widest_gap(other, task)) else None


def _by_traits(sample: Sample, task: Task, rng: Random) -> tuple[int, ...]:
    counts = {name: stratum.count for name, stratum in sample.strata.items()}
    blocks = rng.sample(deal(counts, task.blocks, sample.traits(), rng), task.blocks)
    dealt = [[n for n, block in enumerate(blocks) for _ in range(block[name])] for name in counts]
    return tuple(block for numbers in dealt for block in rng.sample(numbers, len(numbers)))


def _by_size(sample: Sample, task: Task, rng: Random) -> tuple[int, ...]:
    """The largest set first, each to the block that has least."""
    hands, sizes, dealt = sample.hands(task), [0] * task.blocks, {}
    for name, size in sorted(rng.sample(hands, len(hands)), key=lambda hand: -hand[1]):
        dealt[name] = sizes.index(min(sizes))
        sizes[dealt[name]] += size
    return tuple(dealt[name] for name, _ in hands)


def _widest_gap(sample: Sample, task: Task) -> int:
    """The most by which two blocks differ, in size or in a trait that can be dealt."""
    tallies = [] if task.variant.has_groups else sample.tallies(task)
    counts = [[each[trait] for each in tallies] for trait in set().union(*tallies)]
    return max(max(row) - min(row) for row in [list(map(len, sample.blocks(task))), *counts])

"""A study's sample: its items by stratum, and how they are dealt to a participant's blocks."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from protostudy.bundle import Bundle, Item
from protostudy.design import Task
from protostudy.design.balance import Trait, Traits, tally
from protostudy.helpers.schema import Immutable

BINARY_STRATA = ("TP", "FN", "TN", "FP")


class Stratum(Immutable):
    items: tuple[str, ...]
    """The ids of the study's items in this stratum."""
    count: int
    """How many of them each participant judges."""


class Sample(Immutable):
    """The items that a study uses, and the part of the bundle that it needs for them."""

    bundle: Bundle
    positive: str | None = None
    """Of two labels, the one that "yes" means."""
    strata: dict[str, Stratum]
    spare: tuple[str, ...] = ()
    """Unscored items, for practice, learning and attention checks, in that order."""
    deals: dict[str, tuple[int, ...]] = {}
    """By task, the block that gets each of its `hands`, where taking turns would be uneven."""
    model: str | None = None
    """The further model whose predictions the strata follow, in place of the items' own."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bundle.positive_first(self.positive)

    def scored(self) -> list[Item]:
        ids = {item for stratum in self.strata.values() for item in stratum.items}
        return [item for item in self.bundle.items if item.id in ids]

    def traits(self) -> dict[str, Traits]:
        items = {item.id: item.judged_by(self.model) for item in self.bundle.items}
        return {
            name: traits(name, [items[key] for key in stratum.items], self.bundle)
            for name, stratum in self.strata.items()
        }

    def model_wrong(self, model: str | None = None) -> float | None:
        """The share of a participant's items that a model gets wrong, if it judges them all."""
        items = {item.id: item.judged_by(model) for item in self.scored()}
        if any(item.prediction is None for item in items.values()):
            return None
        wrong = sum(
            stratum.count * fmean(items[i].prediction != items[i].truth for i in stratum.items)
            for stratum in self.strata.values()
        )
        return wrong / sum(stratum.count for stratum in self.strata.values())

    def hands(self, task: Task) -> list[tuple[str, int]]:
        """What is dealt to one block, as a stratum and a size: an item, or a set's items."""
        if task.variant.has_groups:
            return [(name, stratum.count) for name, stratum in self.strata.items()]
        return [(name, 1) for name, stratum in self.strata.items() for _ in range(stratum.count)]

    def deal(self, task: Task) -> tuple[int, ...]:
        turns = range(len(self.hands(task)))
        return self.deals.get(task.name) or tuple(turn % task.blocks for turn in turns)

    def blocks(self, task: Task) -> list[list[str]]:
        """For each of a participant's blocks, its items' strata."""
        blocks: list[list[str]] = [[] for _ in range(task.blocks)]
        for (name, size), block in zip(self.hands(task), self.deal(task), strict=True):
            blocks[block] += [name] * size
        return blocks

    def tallies(self, task: Task) -> list[Counter[Trait]]:
        """For each of a participant's blocks, how many of its items have each trait."""
        traits = self.traits()
        return [tally(block, traits) for block in self.blocks(task)]


def traits(stratum: str, items: Sequence[Item], bundle: Bundle) -> Traits:
    """What a stratum's items share. One that mixes classes counts as a class of its own."""
    if bundle.group_sets:
        # Groups that are clusters of one class are named like `tulips/2`.
        return Traits(items[0].truth.rpartition("/")[0])
    truths = {item.truth for item in items}
    right = {None if item.prediction is None else item.prediction == item.truth for item in items}
    return Traits(
        truths.pop() if len(truths) == 1 else stratum, right.pop() if len(right) == 1 else None
    )

"""A study's sample: its items by stratum, and how they are dealt to a participant's blocks."""

from collections import Counter

from protostudy.design import Task
from protostudy.design.balance import Trait, Traits, tally
from protostudy.formats.bundle import Bundle, Item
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
    deals: dict[str, tuple[int, ...]] = {}
    """By task, the block that gets each of its `hands`, where taking turns would be uneven."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bundle.positive_first(self.positive)

    @property
    def has_predictions(self) -> bool:
        return all(item.prediction is not None for item in self.scored())

    def scored(self) -> list[Item]:
        return [item for item in self.bundle.items if item.id not in self.spare]

    def traits(self) -> dict[str, Traits]:
        items = {item.id: item for item in self.bundle.items}
        return {name: traits(items[s.items[0]], self.bundle) for name, s in self.strata.items()}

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


def stratum(truth: str, prediction: str | None, positive: str | None) -> str:
    """TP, FN, TN or FP where one of two labels is positive; else class × model right or wrong."""
    if prediction is None:
        return truth
    if positive is None:
        return f"{truth} {'right' if prediction == truth else 'wrong'}"
    return ("T" if prediction == truth else "F") + ("P" if prediction == positive else "N")


def traits(item: Item, bundle: Bundle) -> Traits:
    if bundle.group_sets:
        # Groups that are clusters of one class are named like `tulips/2`.
        return Traits(item.truth.rpartition("/")[0])
    return Traits(item.truth, None if item.prediction is None else item.prediction == item.truth)

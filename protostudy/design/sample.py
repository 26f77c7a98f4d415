"""A study's sample: its items by stratum, and how they are dealt to a participant's blocks."""

from collections import Counter
from statistics import fmean

from protostudy.bundle import Bundle, Item
from protostudy.design.tasks import Task
from protostudy.helpers.balance import Trait, Traits
from protostudy.helpers.schema import Immutable
from protostudy.scorers import SCORERS
from protostudy.sources.base import shared_traits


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
            name: shared_traits(name, [items[key] for key in stratum.items])
            for name, stratum in self.strata.items()
        }

    def model_wrong(self, task: Task, model: str | None = None) -> float | None:
        """The share of a participant's items that a model gets wrong, if it judges them all."""
        items = {item.id: item.judged_by(model) for item in self.scored()}
        # The server does not score a widget's answer, but the model's is a label all the same.
        scorer = SCORERS[task.variant.scorer] if task.scorer.name == "unscored" else task.scorer
        if scorer.no_bonus or any(item.prediction is None for item in items.values()):
            return None
        scores = {key: scorer.score(item.prediction, item.truth) for key, item in items.items()}
        right = {key for key, score in scores.items() if score and score.correct}
        wrong = sum(
            stratum.count * fmean(key not in right for key in stratum.items)
            for stratum in self.strata.values()
        )
        return wrong / sum(stratum.count for stratum in self.strata.values())

    def hands(self, task: Task) -> list[list[str]]:
        """The strata of one participant's items, in the hands that are dealt whole to blocks."""
        strata = ([name] * stratum.count for name, stratum in self.strata.items())
        return [hand for items in strata for hand in task.variant.source.hands(items)]

    def deal(self, task: Task) -> tuple[int, ...]:
        turns = range(len(self.hands(task)))
        return self.deals.get(task.name) or tuple(turn % task.blocks for turn in turns)

    def blocks(self, task: Task) -> list[list[str]]:
        """For each of a participant's blocks, its items' strata."""
        blocks: list[list[str]] = [[] for _ in range(task.blocks)]
        for hand, block in zip(self.hands(task), self.deal(task), strict=True):
            blocks[block] += hand
        return blocks

    def tallies(self, task: Task) -> list[Counter[Trait]]:
        """For each of a participant's blocks, how many of its items have each trait."""
        traits = self.traits()
        return [task.variant.source.tally(block, traits) for block in self.blocks(task)]

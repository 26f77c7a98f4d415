"""Assigning the item to one of several unnamed groups, each shown by its advice."""

from collections.abc import Iterator
from random import Random
from typing import TYPE_CHECKING

from protostudy.answers.choice import Choice
from protostudy.bundle import Bundle
from protostudy.helpers.text import fill
from protostudy.tasks.base import TaskKind
from protostudy.trial import Essential, Trial, TrialWords
from protostudy.trial.fields import Choices

if TYPE_CHECKING:
    from protostudy.design import Task


class GroupingWords(TrialWords):
    group: Essential = "Group {{ number }}"


class Grouping(TaskKind):
    words = GroupingWords
    action = "choose a group for"
    scoring = "pick the item’s own group"
    further_findings = ("seconds", "condition_rating")
    model_role = None
    has_groups = True

    def usual_answer(self, bundle: Bundle) -> Choice:
        return Choice(kind="choice", unsure=False)

    def candidates(self, bundle: Bundle, rng: Random) -> dict[str, tuple[str, ...]]:
        """A set's groups keep one order for a participant."""
        orders = [tuple(rng.sample(groups, len(groups))) for groups in bundle.group_sets.values()]
        order_of = {group: order for order in orders for group in order}
        return {item.id: order_of.get(item.truth, ()) for item in bundle.items}

    def choices(self, trial: Trial[GroupingWords]) -> Choices:
        numbered = enumerate(trial.candidates, start=1)
        return Choices({group: fill(trial.words.group, number=n) for n, group in numbered})

    def check(self, task: "Task") -> Iterator[str]:
        yield from self.refuse_prediction(task, "which would name a group")
        yield from self.refuse_hidden_advice(task, "group")
        if task.phases or task.order == "interleaved":
            key = "phases" if task.phases else "order"
            yield f"A set of groups is met in one run of trials. Remove `{key}`."

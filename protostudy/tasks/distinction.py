"""Picking the true label among unnamed candidates, each shown by its advice."""

from collections.abc import Iterator
from random import Random
from typing import TYPE_CHECKING

from protostudy.answers.choice import Choice
from protostudy.bundle import Bundle, Item
from protostudy.helpers.text import fill
from protostudy.tasks.base import Misfit, TaskKind
from protostudy.trial import Essential, Trial, TrialWords
from protostudy.trial.fields import Choices

if TYPE_CHECKING:
    from protostudy.design import Task


class DistinctionWords(TrialWords):
    candidate: Essential = "Candidate {{ number }}"
    for_candidate: str = "For this candidate"
    against_candidate: str = "Against this candidate"


class Distinction(TaskKind):
    words = DistinctionWords
    action = "pick one of several unnamed candidate labels for"
    has_candidates = True

    def usual_answer(self, bundle: Bundle) -> Choice:
        return Choice(kind="choice", unsure=False)

    def candidates(self, bundle: Bundle, rng: Random) -> dict[str, tuple[str, ...]]:
        """They are shuffled for each item, so a place on the page says nothing."""
        labels = {item.id: _labels(item, bundle) for item in bundle.items}
        return {item: tuple(rng.sample(own, len(own))) for item, own in labels.items()}

    def choices(self, trial: Trial[DistinctionWords]) -> Choices:
        numbered = enumerate(trial.candidates, start=1)
        return Choices({label: fill(trial.words.candidate, number=n) for n, label in numbered})

    def sides(self, words: DistinctionWords) -> tuple[str, str]:
        return words.for_candidate, words.against_candidate

    def check(self, task: "Task") -> Iterator[str]:
        yield from self.refuse_hidden_advice(task, "candidate")
        for name, condition in task.conditions.items():
            for source in (source for source, built_in in condition.panels if built_in):
                yield f"Condition {name!r} shows `{source}`, which is of no candidate. Remove it."
        for phase in task.phases:
            if not phase.advice:
                yield f"In phase {phase.name!r}, the candidates would be empty. Remove `advice`."

    def misfits(self, task: "Task", bundle: Bundle) -> Iterator[Misfit]:
        shown = {name: bundle.methods[name] for name in task.methods if name in bundle.methods}
        for item in bundle.items:
            own = {name: method.candidates_of(item) for name, method in shown.items()}
            if not (own and all(own.values())):
                continue  # It is never drawn.
            wanted = dict.fromkeys([item.truth, *_labels(item, bundle)])
            lacking = [(name, label) for name in own for label in wanted if label not in own[name]]
            if lacking or len(wanted) < 2:
                what = "Method {!r} lacks its candidate {!r}".format(*lacking[0]) if lacking else ""
                cause = f"Item {item.id!r}: {what or 'It has one candidate only'}."
                yield "kind", cause, "Give every method rows for the truth and the same others."
                return


def _labels(item: Item, bundle: Bundle) -> list[str]:
    explained = (label for m in bundle.methods.values() for label in m.candidates_of(item))
    return sorted({*(item.options or explained)})

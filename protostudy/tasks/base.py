"""The interface that every kind of task implements. Its defaults ask for the item's label."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from protostudy.answers.base import AnswerFormat
from protostudy.answers.choice import Choice
from protostudy.answers.five_point import FivePoint
from protostudy.bundle import Bundle, Item
from protostudy.sources import SOURCES
from protostudy.sources.base import Misfit, Source
from protostudy.trial import Trial, TrialPart
from protostudy.trial.fields import Choices


class TaskKind(TrialPart):
    """Its template, if it has one, replaces `study/trial.html`."""

    action: ClassVar[str]
    """Completes "Each participant is asked to … 20 items"."""
    scoring: ClassVar[str] = "equal the true label"
    """Completes "The share of answers that …"."""
    source: ClassVar[Source] = SOURCES["plain"]
    """How its items are drawn, and what its advice is about."""
    scorer: ClassVar[str] = "right_or_wrong"
    """How the responses of its usual answer are scored."""
    has_truth: ClassVar[bool] = True
    """Its items have right answers."""
    always_shows: ClassVar[str | None] = None
    """Any advice that is part of its stimulus, and so in every condition, as a noun phrase."""
    main_outcome: ClassVar[str] = "accuracy"
    further_findings: ClassVar[tuple[str, ...]] = ()
    """Outcomes that the report's findings cover besides the main one."""
    model_role: ClassVar[Literal["adviser", "target"] | None] = "adviser"
    """Whether people can rely on the model, or are asked about it. Outcomes follow from this."""
    needs_prediction: ClassVar[bool] = False
    """Without the model's prediction, no answer can be scored."""
    typed: ClassVar[bool] = False
    """Its usual answer is free text."""
    forced_choice: ClassVar[bool] = False
    """Its usual answer is a button for each option, without "no idea"."""

    def responses(self, labels: Sequence[str]) -> Sequence[str]:
        """Every response that can be stored besides "no idea", given the study's labels."""
        return labels

    def response_for(self, label: str, prediction: str | None) -> str:
        """The response of someone who takes the item to be `label`."""
        return label

    def target(self, truth: str, prediction: str | None) -> str:
        """The right response."""
        return self.response_for(truth, prediction)

    def target_of(self, trial: Trial) -> str:
        """What a response is measured against, if anything."""
        return self.target(trial.item.truth, trial.item.prediction) if self.has_truth else ""

    def scorer_for(self, answer: type[AnswerFormat]) -> str | None:
        """How that format's responses are scored, if this kind takes it."""
        return answer.scorer if answer.scorer in (self.scorer, "unscored") else None

    def has_advice_to_follow(self, *, in_panels: bool) -> bool:
        """Whether people can rely on the model, given whether any panel shows its advice."""
        return self.model_role == "adviser" and (in_panels or bool(self.always_shows))

    def stratum(self, item: Item, original: Item | None) -> str | None:
        """The item's stratum, if this kind needs other strata than its source makes."""
        return None

    def usual_answer(self, bundle: Bundle) -> AnswerFormat:
        if self.forced_choice:
            return Choice(kind="choice", unsure=False)
        return FivePoint(kind="five_point") if len(bundle.labels) == 2 else Choice(kind="choice")

    def choices(self, trial: Trial) -> Choices:
        labels = trial.item.options or trial.bundle.labels
        return Choices({label: trial.label(label) for label in labels}, trial.positive)

    def sides(self, words: Any) -> tuple[str, str] | None:
        """What positive and negative scores in advice mean, unless for and against the model."""
        return None

    def show(self, trial: Trial) -> object | None:
        """What the browser may see besides the item and the advice, as the template's `shown`."""
        return None

    def teach(self, trial: Trial) -> Iterator[str]:
        """Sentences that are shown wherever the right response is."""
        yield from ()

    def refuse_prediction(self, *, while_asking: bool) -> str | None:
        """Completes "The condition shows the prediction, …", if no condition may."""
        return None

    def refuse_answer(self, answer: AnswerFormat, bundle: Bundle) -> str | None:
        """Why this format cannot take the task's responses, if it cannot."""
        responses = self.responses(bundle.labels)
        if self.has_truth and answer.responses(responses) != responses:
            return "Only an opinion task can have `options` of its own."
        return answer.refusal(responses)

    def check_items(self, items: Sequence[Item]) -> Iterator[Misfit]:
        """Each way in which the bundle's items do not suit this kind."""
        if self.needs_prediction and (ids := [i.id for i in items if i.prediction is None]):
            lacking = f"the bundle has none for item {ids[0]!r}"
            cause = f"A {self.name} task needs the model's predictions, and {lacking}."
            yield "kind", cause, "Change the kind, or build another bundle."

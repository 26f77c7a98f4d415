"""Editing the item's draft or, if it has none, the text of the condition's first method."""

from protostudy.answers.base import AnswerFormat
from protostudy.answers.text import Text
from protostudy.bundle import Bundle, Item
from protostudy.tasks.base import TaskKind
from protostudy.trial import Trial
from protostudy.trial.fields import Choices


class Editing(TaskKind):
    action = "edit a draft for"
    scorer = main_outcome = "edit_distance"
    further_findings = ("unchanged",)
    has_truth = False
    typed = True
    model_role = None

    def scorer_for(self, answer: type[AnswerFormat]) -> str | None:
        return self.scorer if answer is Text else None

    def usual_answer(self, bundle: Bundle) -> Text:
        return Text(kind="text")

    def works_on_model_text(self, item: Item) -> bool:
        return not item.draft

    def target_of(self, trial: Trial) -> str:
        return trial.item.draft or (trial.model_text.text if trial.model_text else "")

    def choices(self, trial: Trial) -> Choices:
        return Choices({}, draft=self.target_of(trial))

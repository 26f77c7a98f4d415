"""Picking the better of two methods' advice, which stand side by side and unnamed."""

from collections.abc import Sequence

from protostudy.answers.base import AnswerFormat
from protostudy.answers.preference import Preference
from protostudy.bundle import TIE, Bundle
from protostudy.sources import SOURCES
from protostudy.tasks.base import TaskKind
from protostudy.trial import Trial, TrialWords
from protostudy.trial.fields import Choices


class ComparisonWords(TrialWords):
    sides: tuple[str, str] = ("A", "B")
    """In a comparison, the names of the left and the right side."""


class Comparison(TaskKind):
    words = ComparisonWords
    action = "compare two unnamed methods’ outputs for"
    scorer = main_outcome = "preference"
    has_truth = False
    model_role = None
    source = SOURCES["pairs"]

    def responses(self, labels: Sequence[str]) -> Sequence[str]:
        """They are the names of the methods on the page."""
        return ()

    def scorer_for(self, answer: type[AnswerFormat]) -> str | None:
        return self.scorer if answer is Preference else None

    def usual_answer(self, bundle: Bundle) -> Preference:
        return Preference.model_validate({"kind": "preference"})

    def refuse_answer(self, answer: AnswerFormat, bundle: Bundle) -> str | None:
        return (
            f"A method is named {TIE!r}, which stands for a tie." if TIE in bundle.methods else None
        )

    def choices(self, trial: Trial[ComparisonWords]) -> Choices:
        return Choices(dict(zip(trial.candidates, trial.words.sides, strict=False)))

    def show(self, trial: Trial[ComparisonWords]) -> tuple[str, str]:
        return trial.words.sides

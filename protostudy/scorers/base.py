"""The interface that every way of scoring implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from protostudy.bundle import Item
from protostudy.helpers.variants import Variant


class Score(NamedTuple):
    """It is worked out once, and stored with the answer."""

    value: float
    correct: bool | None = None
    """None where an answer is neither right nor wrong."""


class Scorer(Variant, ABC):
    heading: ClassVar[str | None] = None
    """What /admin calls the mean score, if there is one."""
    pattern: ClassVar[str] = "{:,.2f}"
    """How /admin writes it."""
    no_bonus: ClassVar[str | None] = "None of these answers is counted as correct."
    """Why no answer can earn `bonus_per_correct`, if none can."""
    feedback_words: ClassVar[tuple[str, ...]] = ()
    """The keys of `[words]` that its feedback can use, with the usual sentence first."""
    has_classes: ClassVar[bool] = False
    """Its truths are classes, by which items are drawn."""
    columns: ClassVar[Mapping[str, str]] = {}
    """What each of its further columns of `responses.csv` means. Outcomes can read them all."""
    texts: ClassVar[tuple[str, ...]] = ()
    """Those of its `columns` that are not numbers."""
    fills: ClassVar[tuple[str, ...]] = ()
    """The usual columns that it always fills. With `columns`, they identify it in a bare table."""
    score_column: ClassVar[str | None] = None
    """The column that the report takes the score from, since an archive may lack the response."""
    target_column: ClassVar[str] = "truth"
    """What a table's responses are measured against, where its `score_column` is empty."""

    def score(self, response: Any, target: str) -> Score | None:
        """`target` is what the response is measured against, such as the right one."""
        return None

    def export(self, response: Any, target: str) -> Mapping[str, object]:
        """Its `columns`, with which an archive gives the report without the typed text."""
        return {}

    def compare(
        self, response: Any, first: Any, target: str, prediction: str | None
    ) -> Mapping[str, object]:
        """Those of its `columns` that set the response beside any first one and the model's."""
        return {}

    def matches(self, label: str, truth: str) -> bool:
        """Whether a model that predicts `label` is right."""
        return label == truth

    def main_outcome(self, of_kind: str) -> str | None:
        """The outcome that its responses give, given the task kind's. None if they give none."""
        return of_kind

    def stratum(self, item: Item) -> str:
        """Unless it `has_classes`."""
        return "all"

    def right_answer(self, target: str) -> str:
        """As feedback gives it."""
        return target

    def options(self, responses: Sequence[str]) -> Sequence[str]:
        """Those of the task kind's `responses` that an answer is picked from, if any."""
        return ()

    @abstractmethod
    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        """Completes "The main outcome is …", from the task kind's `main_outcome` and `scoring`."""

    def feedback(self, score: Score | None, words: Any) -> str:
        """The sentence that gives the right `answer`, and perhaps the `given` one."""
        return str(getattr(words, self.feedback_words[0]))

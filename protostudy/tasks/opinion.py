"""Rating, choosing or writing about an item or its advice, where no answer is the right one."""

from protostudy.answers.base import AnswerFormat
from protostudy.answers.rating import Rating
from protostudy.bundle import Bundle
from protostudy.tasks.base import TaskKind


class Opinion(TaskKind):
    action = "give an opinion on"
    scorer = main_outcome = "rating"
    has_truth = False
    model_role = None

    def scorer_for(self, answer: type[AnswerFormat]) -> str | None:
        return answer.opinion_scorer

    def usual_answer(self, bundle: Bundle) -> Rating:
        return Rating(kind="rating")

    def refuse_answer(self, answer: AnswerFormat, bundle: Bundle) -> str | None:
        """The bundle's labels matter only to a format that offers them."""
        return answer.refusal(bundle.labels if answer.opinion_scorer == "shares" else ())

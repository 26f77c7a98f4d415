"""From a step to the page that it stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from protostudy.design import Question
from protostudy.helpers.text import fill
from protostudy.trial.fields import Field, Option
from study.definition.snapshot import Snapshot
from study.pages.steps import PageKind, Step
from study.pages.trials import (
    TrialView,
    answer_field,
    is_correct,
    target_text,
    trial_at,
    view_trial,
)

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Page:
    heading: str
    notice: str = ""
    prose: Markup | None = None
    trial: TrialView | None = None
    fields: Sequence[Field] = ()
    instructions: Markup | None = None
    """Folded away at the foot of the page."""
    button: str | None = None
    progress: float | None = None


def build_page(snapshot: Snapshot, step: Step, previous: Content | None = None) -> Page:
    """`previous` is the answer to the page before, which some pages refer to."""
    return _BUILDERS[step.page](snapshot, step, previous or {})


def _instructions(snapshot: Snapshot, step: Step, _: Content) -> Page:
    prose = snapshot.prose(snapshot.pages["instructions"])
    return Page(snapshot.settings.words.instructions, prose=prose)


def _quiz(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    fields = [
        Field(
            f"q{number}",
            "choice",
            asked.question,
            [_graded(text, f"q{number}", text == asked.answer) for text in asked.options],
        )
        for number, asked in enumerate(snapshot.settings.quiz, start=1)
    ]
    tries = _counted(words.quiz_tries, step)
    return Page(
        words.quiz,
        notice=f"{words.quiz_wrong} {tries}" if step.number > 1 else tries,
        fields=fields,
        instructions=snapshot.prose(snapshot.pages["instructions"]),
    )


def _questionnaire(snapshot: Snapshot, step: Step, _: Content) -> Page:
    questions = [question for question in snapshot.settings.questions if question.when == step.page]
    fields = [_question(f"q{number}", q) for number, q in enumerate(questions, start=1)]
    return Page(snapshot.settings.words.questions, fields=fields)


def _question(name: str, asked: Question) -> Field:
    options = [Option(text, {asked.name: text}) for text in asked.options]
    return Field(
        name,
        asked.kind,
        asked.question,
        _numbered(asked.name, asked.options) if asked.kind == "scale" else options,
        key=asked.name,
        required=asked.required,
        min=asked.min,
        max=asked.max,
    )


def _briefing(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    heading = _counted(words.part, step) if step.total > 1 else words.your_task
    return Page(heading, prose=snapshot.prose(*_own_instructions(snapshot, step)))


def _trial(snapshot: Snapshot, step: Step, previous: Content) -> Page:
    words, (task, trial) = snapshot.settings.words, trial_at(snapshot, step)
    fields = [answer := answer_field(task, trial)]
    if task.confidence and step.page != "first":
        scale = _numbered("confidence", words.confidence_scale)
        fields += [Field("confidence", "scale", words.confidence, scale)]
    first = answer.chosen(previous) if step.page == "trial" else None
    return replace(
        _among_trials(snapshot, step, fields),
        trial=view_trial(snapshot, step),
        notice=fill(words.first_answer, answer=first.text) if first else "",
    )


def _feedback(snapshot: Snapshot, step: Step, previous: Content) -> Page:
    words = snapshot.settings.words
    right = "response" in previous and is_correct(snapshot, step, previous["response"])
    verdict = words.feedback_right if right else words.feedback_wrong
    notice = fill(verdict, answer=target_text(*trial_at(snapshot, step)))
    return replace(_trial(snapshot, step, {}), notice=notice, fields=())


def _check(snapshot: Snapshot, step: Step, _: Content) -> Page:
    page, (task, trial) = _trial(snapshot, step, {}), trial_at(snapshot, step)
    usual, *others = page.fields
    check, asked = task.answer_format(trial.bundle).attention_check(usual, step.asked)
    question = fill(snapshot.settings.words.check, option=asked)
    return replace(page, fields=[replace(check, question=question), *others])


def _statement(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    question = fill(words.statement, statement=snapshot.settings.checks[step.check - 1].statement)
    options = [_graded(text, "passed", place < 2) for place, text in enumerate(words.agreement)]
    return _among_trials(snapshot, step, [Field("answer", "scale", question, options)])


def _pause(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    return Page(words.pause, prose=snapshot.prose(words.pause_text))


def _rating(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    fields = [
        Field("rating", "scale", words.rating, _numbered("rating", words.rating_scale)),
        Field("comment", "text", words.comment, key="comment", required=False),
    ]
    return Page(words.questions, fields=fields)


def _debrief(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    return Page(words.debrief, prose=snapshot.prose(snapshot.pages["debrief"]), button=words.finish)


def _among_trials(snapshot: Snapshot, step: Step, fields: Sequence[Field]) -> Page:
    words = snapshot.settings.words
    practising = step.page in ("practice", "feedback")
    return Page(
        _counted(words.practice if practising else words.progress, step),
        fields=fields,
        instructions=snapshot.prose(
            snapshot.pages["instructions"], *_own_instructions(snapshot, step)
        ),
        progress=0 if practising or not step.total else (step.number - 1) / step.total,
    )


def _own_instructions(snapshot: Snapshot, step: Step) -> tuple[str, str]:
    task = snapshot.settings.task_of(str(step.condition))
    return task.instructions, task.conditions[str(step.condition)].instructions


def _counted(text: str, step: Step) -> str:
    return fill(text, number=step.number, total=step.total)


def _graded(text: str, key: str, passes: bool) -> Option:
    """Only whether the option was right is stored."""
    return Option(text, {key: passes}, passes)


def _numbered(key: str, texts: Sequence[str]) -> list[Option]:
    return [Option(text, {key: number}) for number, text in enumerate(texts, start=1)]


_BUILDERS: dict[PageKind, Callable[[Snapshot, Step, Content], Page]] = {
    "instructions": _instructions,
    "quiz": _quiz,
    "before": _questionnaire,
    "briefing": _briefing,
    "practice": _trial,
    "feedback": _feedback,
    "first": _trial,
    "trial": _trial,
    "check": _check,
    "statement": _statement,
    "pause": _pause,
    "rating": _rating,
    "after": _questionnaire,
    "debrief": _debrief,
}

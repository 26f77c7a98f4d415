"""From a step to the page that it stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from protostudy.design import TrialQuestion
from protostudy.helpers.markdown import Html
from protostudy.helpers.text import fill
from protostudy.trial.fields import Field, Option
from study.definition.snapshot import Snapshot
from study.pages.feedback import Verdict, feedback, true_label, verdict_on
from study.pages.steps import PageKind, Step
from study.pages.trials import (
    TrialView,
    answer_field,
    target_text,
    trial_at,
    view_trial,
)

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Page:
    heading: str
    notice: str = ""
    verdict: Verdict | None = None
    """What `notice` says of their answer."""
    prose: Html | None = None
    trial: TrialView | None = None
    fields: Sequence[Field] = ()
    grid: bool = False
    """The fields share their options, and `lead` stands above them."""
    lead: str = ""
    answer: tuple[str, str] | None = None
    """Where nothing is asked: what the answer is called, and the answer."""
    instructions: Html | None = None
    """Folded away at the foot of the page."""
    button: str | None = None
    progress: bool = False
    """It has the bar that shows how far they are."""
    credited: bool = False
    """It links to the pictures' credits."""


def build_page(snapshot: Snapshot, step: Step, previous: Content | None = None) -> Page:
    """`previous` is the answer to the page before, which some pages refer to."""
    return (_scale if step.scale else _BUILDERS[step.page])(snapshot, step, previous or {})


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
    fields = [_question(number, q, q.name) for number, q in enumerate(questions, start=1)]
    return Page(snapshot.settings.words.questions, fields=fields)


def _question(number: int, asked: TrialQuestion, key: str) -> Field:
    options = [Option(text, {key: text}) for text in asked.options]
    return Field(
        f"q{number}",
        asked.kind,
        asked.question,
        _numbered(key, asked.options) if asked.kind == "scale" else options,
        key=key,
        required=asked.required,
        min=asked.min,
        max=asked.max,
    )


def _scale(snapshot: Snapshot, step: Step, _: Content) -> Page:
    scale = snapshot.settings.scale(str(step.scale))
    fields = [
        Field(f"q{number}", "scale", statement, _numbered(key, scale.options))
        for number, (key, statement) in enumerate(zip(scale.keys, scale.statements, strict=True), 1)
    ]
    return Page(snapshot.settings.words.questions, fields=fields, grid=True, lead=scale.question)


def _briefing(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words = snapshot.settings.words
    heading = _counted(words.part, step) if step.total > 1 else words.your_task
    own = _own_instructions(snapshot, step)
    return Page(heading, prose=snapshot.prose(*own, condition=step.condition))


def _phase(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words, task = snapshot.settings.words, snapshot.settings.task_of(str(step.condition))
    names = [phase.name for phase in task.phases]
    number, total = names.index(step.phase) + 1, len(names)
    # Where there are blocks, those are the parts.
    if task.blocks > 1 and task.order == "blocked":
        heading = f"{words.your_task} ({number}/{total})"
    else:
        heading = fill(words.part, number=number, total=total)
    prose = snapshot.prose(_own_instructions(snapshot, step)[-1], condition=step.condition)
    # A translated study that is running had no need of `words.part`.
    return Page(heading if total > 1 and snapshot.format > 2 else words.your_task, prose=prose)


def _lesson(snapshot: Snapshot, step: Step, _: Content) -> Page:
    words, (task, trial) = snapshot.settings.words, trial_at(snapshot, step)
    whose = words.lesson_model if task.variant.model_role == "target" else words.lesson_answer
    return replace(
        _trial(snapshot, step, {}),
        heading=_counted(words.lesson, step),
        notice=" ".join(true_label(snapshot, step)),
        fields=(),
        answer=(whose, target_text(task, trial)),
    )


def _trial(snapshot: Snapshot, step: Step, previous: Content) -> Page:
    words, (task, trial) = snapshot.settings.words, trial_at(snapshot, step)
    fields, final = [answer := answer_field(task, trial)], step.page != "first"
    if task.confidence if final else snapshot.settings.asks_first_confidence(str(step.condition)):
        scale = _numbered("confidence", words.confidence_scale)
        fields += [Field("confidence", "scale", words.confidence, scale)]
    for number, asked in enumerate(task.questions if final else (), start=1):
        fields += [_question(number, asked, asked.column)]
    first = answer.chosen(previous) if step.page == "trial" else None
    return replace(
        _among_trials(snapshot, step, () if step.reveal == "after_wait" else fields),
        trial=view_trial(snapshot, step),
        credited=bool(snapshot.credits),
        notice=fill(words.first_answer, answer=first.text) if first else "",
    )


def _feedback(snapshot: Snapshot, step: Step, previous: Content) -> Page:
    notice = " ".join(feedback(snapshot, step, previous))
    unopened = step.reveal == "on_demand" and not previous.get("opened")
    as_answered = step.replace(reveal="never") if unopened else step.revealed()
    verdict = verdict_on(snapshot, step, previous)
    return replace(_trial(snapshot, as_answered, {}), notice=notice, verdict=verdict, fields=())


def _check(snapshot: Snapshot, step: Step, _: Content) -> Page:
    page, (task, trial) = _trial(snapshot, step, {}), trial_at(snapshot, step)
    usual, *others = page.fields
    check = task.answer_format(trial.bundle).attention_check(usual, step.asked, trial)
    return replace(page, fields=[check, *others])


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
    prose = snapshot.prose(snapshot.pages["debrief"])
    return Page(words.debrief, prose=prose, button=words.finish, credited=bool(snapshot.credits))


def _among_trials(snapshot: Snapshot, step: Step, fields: Sequence[Field]) -> Page:
    words = snapshot.settings.words
    return Page(
        _counted(words.practice if step.practises else words.progress, step),
        fields=fields,
        instructions=snapshot.prose(
            snapshot.pages["instructions"],
            *_own_instructions(snapshot, step),
            condition=step.condition,
        ),
        progress=True,
    )


def _own_instructions(snapshot: Snapshot, step: Step) -> list[str]:
    """The task's, the condition's and, within a phase, the phase's."""
    task = snapshot.settings.task_of(str(step.condition))
    of_phase = (phase.instructions for phase in task.phases if phase.name == step.phase)
    return [task.instructions, task.conditions[str(step.condition)].instructions, *of_phase]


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
    "phase": _phase,
    "lesson": _lesson,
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

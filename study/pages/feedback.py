"""What a participant is told of the answer that they have just given."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from protostudy.helpers.text import fill
from study.definition.snapshot import Snapshot
from study.pages.steps import Step
from study.pages.trials import answer_field, is_correct, target_text, trial_at

Verdict = Literal["right", "wrong"]


def verdict_on(snapshot: Snapshot, step: Step, given: Mapping[str, Any]) -> Verdict | None:
    if snapshot.settings.task_of(str(step.condition)).variant.numeric:
        return None
    return "right" if is_correct(snapshot, step, str(given.get("response", ""))) else "wrong"


def true_label(snapshot: Snapshot, step: Step) -> Iterator[str]:
    """Where the right answer does not name it. A study that is running teaches what it did."""
    task, trial = trial_at(snapshot, step)
    if snapshot.format > 2:
        yield from task.variant.teach(trial)


def feedback(snapshot: Snapshot, step: Step, given: Mapping[str, Any]) -> Iterator[str]:
    words, (task, trial) = snapshot.settings.words, trial_at(snapshot, step)
    response, answer = str(given.get("response", "")), target_text(task, trial)
    said = {
        "right": words.feedback_right,
        "wrong": words.feedback_wrong,
        None: words.feedback_number,
    }
    yield fill(said[verdict_on(snapshot, step, given)], answer=answer, given=trial.label(response))
    yield from true_label(snapshot, step)
    if snapshot.format == 1:
        return  # Feedback is training, which an upgrade must not change under a running study.
    if task.variant.model_role == "target":
        yield words.feedback_model
    field = answer_field(task, trial)
    if not (field.options and (chosen := field.chosen(given))):
        return
    yield fill(words.feedback_given, given=chosen.text)
    right = [o.text for o in field.options if is_correct(snapshot, step, o.meaning["response"])]
    if len(right) > 1:
        yield fill(words.feedback_options, option=right[0], other=right[-1])
    elif right and right[0] not in (answer, chosen.text):
        yield fill(words.feedback_option, option=right[0])

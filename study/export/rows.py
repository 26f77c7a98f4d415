"""One participant's answers as rows of the export's tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from study.definition.snapshot import Snapshot
from study.pages.steps import Step
from study.pages.trials import advice_at, trial_at
from study.storage.tables import Answer, Participant

Row = dict[str, Any]


def answer_rows(
    participant: Participant, answers: Sequence[Answer], snapshot: Snapshot
) -> Iterator[tuple[str, Row]]:
    """Each row after its table's name."""
    first: Answer | None = None
    position = 0
    for answer in answers:
        step, content = Step(**participant.plan[answer.position]), answer.content
        match step.page:
            case "first":
                first = answer
            case "trial":
                position += 1
                row = _response(snapshot, step, answer) | _marks([*filter(None, [first]), answer])
                yield "responses", row | (_first(first) if first else {}) | {"position": position}
                first = None
            case "quiz":
                passed = all(content.values())
                yield "checks", {"kind": "quiz", "number": step.number, "passed": passed}
            case "check" | "statement":
                kind = snapshot.settings.checks[step.check - 1].kind
                yield "checks", {"kind": kind, "number": step.check, "passed": content["passed"]}
            case "before" | "rating" | "after":
                yield from (("questionnaires", row) for row in _questions(snapshot, step, answer))
                if step.scale:
                    yield "scales", _scale(snapshot, step, answer, str(participant.arm))


def _first(answer: Answer) -> Row:
    given = {f"first_{key}": value for key, value in answer.content.items()}
    return given | {"first_seconds": round(answer.seconds, 3)}


def _marks(pages: Sequence[Answer]) -> Row:
    """What went wrong on any of a trial's pages."""
    missing = [page.missing_pictures for page in pages if page.missing_pictures is not None]
    return {
        "reloaded": any(page.reloaded for page in pages),
        "missing_pictures": max(missing, default=None),
    }


def _questions(snapshot: Snapshot, step: Step, answer: Answer) -> Iterator[Row]:
    when, kinds = "condition", {"comment": "text"}
    if step.page != "rating":
        when, kinds = step.page, {asked.name: asked.kind for asked in snapshot.settings.questions}
    for name, value in answer.content.items():
        about = {"question": name, "when": when, "condition": step.condition}
        yield about | {"kind": kinds.get(name, "scale"), "answer": value}


def _scale(snapshot: Snapshot, step: Step, answer: Answer, arm: str) -> Row:
    first, *others = snapshot.arms[arm].conditions
    return {
        "condition": step.condition or (None if others else first),
        "scale": step.scale,
        "score": round(snapshot.settings.scale(str(step.scale)).score(answer.content), 6),
    }


def _response(snapshot: Snapshot, step: Step, answer: Answer) -> Row:
    task, trial = trial_at(snapshot, step)
    kind, item, response = task.variant, trial.item, str(answer.content["response"])
    factors = task.conditions[str(step.condition)].factors
    row: Row = (
        {"clicks": 0}
        | answer.content
        | {
            "item": item.id,
            "condition": step.condition,
            "truth": item.truth,
            "model_prediction": item.prediction,
            "model_confidence": item.confidence,
            "task": task.name,
            "kind": task.kind,
            "phase": step.phase,
            "stratum": snapshot.strata[item.id],
            "seconds": round(answer.seconds, 3),
            "clock": "server" if answer.browser_seconds is None else "browser",
            "example_labels": [],
            "target": kind.target(item.truth, item.prediction),
        }
    )
    if not kind.numeric:
        row["options"] = len(step.groups or kind.choices(trial).texts)
        row["correct"] = kind.is_correct(response, item.truth, item.prediction)
    if original := trial.original:
        row |= {"original": original.id, "original_prediction": original.prediction}
        row["original_confidence"] = original.confidence
    row |= {f"factor:{factor}": level for factor, level in factors.items()}
    row |= {f"meta:{name}": value for name, value in item.meta.items()}
    shown, advised = advice_at(step.revealed() if row.get("opened", True) else step, task, trial)
    for advice in shown:
        for column, values in advice.export(advised.item).items():
            row[column] = [*row.get(column, ()), *values]
    return row

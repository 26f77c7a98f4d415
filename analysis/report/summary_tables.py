"""Tables that describe: participants, outcomes by condition, items and questionnaires."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from analysis.outcomes import OUTCOMES
from analysis.report import wording
from analysis.report.table import Cell, Table
from analysis.results import Estimate, Flow, Inference, OutcomeResult, Scale, TaskDetails
from protostudy.design import Question
from protostudy.tasks.base import TaskKind

_UNITS = {"share": ", %", "log": ", median s", "points": "", "amount": ""}


def flow_table(flow: Flow) -> Table:
    columns = {
        "Assigned": [arm.assigned for arm in flow.arms],
        "Under way": [arm.under_way for arm in flow.arms],
        "Dropped out": [arm.dropped_out for arm in flow.arms],
        "Withdrew": [arm.withdrew for arm in flow.arms],
        "Finished": [arm.finished for arm in flow.arms],
        "Excluded": [arm.finished - arm.analysed for arm in flow.arms],
        "Analysed": [arm.analysed for arm in flow.arms],
    }
    for rare in ("Under way", "Withdrew"):
        if not any(columns[rare]):
            del columns[rare]
    rows: list[list[str | Cell]] = []
    for arm, *counts in zip(flow.arms, *columns.values(), strict=True):
        reasons = "; ".join(f"{reason} ({count})" for reason, count in arm.excluded.items())
        rows.append([arm.task, arm.arm, *map(_count, counts), reasons])
    return Table(
        "participants",
        "Participants by arm",
        "Those who dropped out let their place lapse. Whoever withdrew is counted only as that, "
        "even if they had finished.",
        ["Task", "Arm", *columns, "Why excluded"],
        rows,
    )


def unassigned_table(flow: Flow) -> Table:
    early = flow.before_assignment
    counts = [early.under_way, early.dropped_out, flow.screened_out, early.withdrew]
    return Table(
        "before-assignment",
        "Before assignment",
        "Those who consented and have no arm.",
        ["Under way", "Dropped out", "Failed the quiz", "Withdrew"],
        [list(map(_count, counts))] if any(counts) else [],
    )


def rulings_table(flow: Flow) -> Table:
    return Table(
        "rulings",
        "A researcher’s own decisions",
        "Each overrides the exclusion rules. A participant’s last one holds.",
        ["Participant", "Decision", "Reason", "By the rules"],
        [[r.participant, r.decision, r.reason, r.by_rules or "usable"] for r in flow.rulings],
    )


def exclusions_table(people: pd.DataFrame) -> Table:
    excluded = people[people["excluded"] & (people["state"] == "finished")]
    rows = excluded[["task", "arm", "participant", "exclusion_reason"]].to_numpy().tolist()
    caption = "Those who finished and whose answers are left out."
    header = ["Task", "Arm", "Participant", "Reason"]
    return Table("excluded", "Who was excluded", caption, header, sorted(rows))


def conditions_table(
    name: str,
    title: str,
    outcomes: Mapping[str, OutcomeResult],
    inference: Inference,
    references: Mapping[str, Mapping[str, float]],
) -> Table:
    """`references` are rates to read the first outcome against, and go directly below it."""
    main = next(iter(outcomes.values()))
    first = main.conditions
    rows: list[list[str | Cell]] = [
        [
            wording.heading(outcome) + _UNITS[result.scale],
            *(_estimate(estimate, result.scale) for estimate in result.conditions.values()),
        ]
        for outcome, result in outcomes.items()
    ]
    rows[1:1] = [
        [label + _UNITS[main.scale], *(_rate(rates.get(name), main.scale) for name in first)]
        for label, rates in references.items()
        if rates
    ]
    rows.append(["Participants", *(_count(estimate.participants) for estimate in first.values())])
    rows.append(["Answers", *(_count(estimate.responses) for estimate in first.values())])
    caption = f"Means with {wording.intervals(inference)}."
    if "seconds" in outcomes:
        caption += " Times are medians with quartiles."
    return Table(name, title, caption, ["Outcome", *first], rows)


def phases_table(name: str, outcome: str, details: TaskDetails, inference: Inference) -> Table:
    scale = OUTCOMES[outcome].scale
    return Table(
        name,
        f"{wording.heading(outcome)} by phase{_UNITS[scale]}",
        f"Means with {wording.intervals(inference)}. The other tables are of the last phase.",
        ["Phase", *next(iter(details.phases.values()), ())],
        [
            [phase, *(_estimate(estimate, scale) for estimate in conditions.values())]
            for phase, conditions in details.phases.items()
        ],
    )


def reweighted_table(name: str, details: TaskDetails, inference: Inference) -> Table:
    return Table(
        name,
        "Accuracy reweighted to other model accuracies",
        f"In %, with {wording.intervals(inference)}. People met a model at one accuracy only.",
        ["Model accuracy, %", *(details.reweighted[0].conditions if details.reweighted else ())],
        [
            [
                _rate(point.model_accuracy),
                *(_estimate(e, "share") for e in point.conditions.values()),
            ]
            for point in details.reweighted
        ],
    )


def items_table(name: str, outcome: str, conditions: Sequence[str], details: TaskDetails) -> Table:
    scale = OUTCOMES[outcome].scale
    return Table(
        name,
        f"{wording.heading(outcome)} by item",
        f"{'In %' if scale == 'share' else 'The mean'} of each item’s usable answers.",
        ["Item", "Stratum", "Truth", "Model", *conditions, "Answers"],
        [
            [
                *(item.item, item.stratum, item.truth, item.model_prediction),
                *(_rate(item.conditions.get(condition), scale) for condition in conditions),
                _count(item.responses),
            ]
            for item in details.items
        ],
    )


def questionnaire_table(questions: Sequence[Question], answers: pd.DataFrame) -> Table:
    def rows() -> Iterator[list[str | Cell]]:
        for question in questions:
            given = answers.loc[answers["question"] == question.name, "answer"]
            if question.kind == "number" and len(
                numbers := pd.to_numeric(given, "coerce").dropna()
            ):
                low, median, high = numbers.quantile([0.25, 0.5, 0.75])
                summary = f"median {median:g}, quartiles {low:g} and {high:g}"
                yield [question.question, summary, _count(len(numbers)), Cell()]
            for number, option in enumerate(question.options if len(given) else (), start=1):
                times = int((given == (str(number) if question.kind == "scale" else option)).sum())
                yield [question.question, option, _count(times), _rate(times / len(given))]

    header = ["Question", "Answer", "Participants", "%"]
    return Table("questionnaire", "Questionnaire", "Usable participants.", header, list(rows()))


def meanings(outcomes: Sequence[str], kind: TaskKind, columns: Mapping[str, str]) -> dict[str, str]:
    """`columns` has this study's own meaning of any outcome that is a column of the export."""
    return {
        wording.heading(outcome): columns.get(outcome)
        or OUTCOMES[outcome].meaning.format(scoring=kind.scoring)
        for outcome in outcomes
    }


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", count)


def _rate(rate: float | None, scale: Scale = "share") -> Cell:
    return Cell() if rate is None else _estimate(Estimate(mean=rate), scale)


def _estimate(estimate: Estimate, scale: Scale) -> Cell:
    value, ends = (
        (estimate.median, estimate.quartiles) if scale == "log" else (estimate.mean, estimate.ci)
    )
    if value is None:
        return Cell()
    shown = wording.shown_level(value, scale)
    if ends is None:
        return Cell(wording.number(shown, scale), shown)
    low, high = (wording.shown_level(end, scale) for end in ends)
    between = f"[{wording.number(low, scale)}, {wording.number(high, scale)}]"
    return Cell(wording.number(shown, scale), shown, (low, high), between)

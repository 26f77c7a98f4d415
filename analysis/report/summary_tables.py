"""Tables that describe: participants, outcomes by condition, items and questionnaires."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from analysis.report import wording
from analysis.report.table import Cell, Table
from analysis.results import (
    Answered,
    Estimate,
    Flow,
    Inference,
    OutcomeResult,
    QuestionResult,
    Scale,
    TaskDetails,
)

ITEMS_ON_THE_PAGE = 100

_UNITS = {"share": ", %", "log": ", median s", "points": "", "amount": ""}


def flow_table(flow: Flow) -> Table:
    columns = {
        "Assigned": [arm.assigned for arm in flow.arms],
        "Under way": [arm.under_way for arm in flow.arms],
        "Dropped out": [arm.dropped_out for arm in flow.arms],
        "Withdrew": [arm.withdrew for arm in flow.arms],
        "Returned": [arm.returned for arm in flow.arms],
        "Finished": [arm.finished for arm in flow.arms],
        "Excluded": [arm.finished - arm.analysed for arm in flow.arms],
        "Analysed": [arm.analysed for arm in flow.arms],
        "Of them flagged": [arm.flagged for arm in flow.arms],
    }
    for rare in ("Under way", "Withdrew", "Returned", "Of them flagged"):
        if not any(columns[rare]):
            del columns[rare]
    rows: list[list[str | Cell]] = []
    for arm, *counts in zip(flow.arms, *columns.values(), strict=True):
        reasons = "; ".join(f"{reason} ({count})" for reason, count in arm.excluded.items())
        rows.append([arm.task, arm.arm, *map(_count, counts), reasons])
    return Table(
        "participants",
        "Participants by arm",
        "Those who dropped out let their place lapse. Whoever withdrew, or returned their "
        "submission, is counted only as that, even if they had finished.",
        ["Task", "Arm", *columns, "Why excluded"],
        rows,
        heads=2,
        page_columns=range(2 + len(columns) + any(arm.excluded for arm in flow.arms)),
    )


def unassigned_table(flow: Flow) -> Table:
    early = flow.before_assignment
    counts = {
        "Under way": early.under_way,
        "Dropped out": early.dropped_out,
        "Failed the quiz": flow.screened_out,
        "Withdrew": early.withdrew,
    } | ({"Returned": early.returned} if early.returned else {})
    return Table(
        "before-assignment",
        "Before assignment",
        "Those who consented and have no arm.",
        list(counts),
        [list(map(_count, counts.values()))] if any(counts.values()) else [],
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
    folded: Collection[str] = (),
) -> Table:
    """`references` are rates to read the first outcome against, and go directly below it. The
    `folded` outcomes are in the files, and elsewhere on the page."""
    main = next(iter(outcomes.values()))
    first = main.conditions
    rows: list[list[str | Cell]] = [
        [
            wording.heading(result) + _UNITS[result.scale],
            *(_estimate(estimate, result.scale) for estimate in result.conditions.values()),
        ]
        for result in outcomes.values()
    ]
    added: list[list[str | Cell]] = [
        [label + _UNITS[main.scale], *(_rate(rates.get(name), main.scale) for name in first)]
        for label, rates in references.items()
        if rates
    ]
    rows[1:1] = added
    hidden = {at + len(added) for at, outcome in enumerate(outcomes) if outcome in folded}
    rows.append(["Participants", *(_count(estimate.participants) for estimate in first.values())])
    rows.append(["Answers", *(_count(estimate.responses) for estimate in first.values())])
    caption = f"Means with {wording.intervals(inference)}."
    if "seconds" in outcomes:
        caption += " Times are medians with quartiles."
    caption = " ".join([caption, *(result.note for result in outcomes.values() if result.note)])
    shown = [row for row in range(len(rows)) if row not in hidden]
    return Table(name, title, caption, ["Outcome", *first], rows, page_rows=shown)


def scales_table(name: str, details: TaskDetails) -> Table:
    def number(value: float | None) -> Cell:
        return Cell() if value is None else Cell(wording.number(value, "points"), value)

    return Table(
        name,
        "Scales",
        "Over all conditions. A score is the mean of the statements, after any reversal.",
        ["Scale", "Statements", "Cronbach’s α", "Mean", "SD", "Participants"],
        [
            [
                scale,
                _count(s.statements),
                *map(number, (s.alpha, s.mean, s.sd)),
                _count(s.participants),
            ]
            for scale, s in details.scales.items()
        ],
    )


def phases_table(
    name: str, outcome: OutcomeResult, details: TaskDetails, inference: Inference
) -> Table:
    scale = outcome.scale
    return Table(
        name,
        f"{wording.heading(outcome)} by phase{_UNITS[scale]}",
        f"Means with {wording.intervals(inference)}. Conditions are compared in the last phase.",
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


def items_table(name: str, outcome: OutcomeResult, details: TaskDetails) -> Table:
    scale, conditions = outcome.scale, outcome.conditions
    facts = [[item.stratum, item.truth, item.model_prediction] for item in details.items]
    known = [place for place, cells in enumerate(zip(*facts, strict=True), start=1) if any(cells)]

    def score(mean: float | None) -> Cell:
        return replace(_rate(mean, scale), shade=mean if scale == "share" else None)

    return Table(
        name,
        f"{wording.heading(outcome)} by item",
        f"{'In %' if scale == 'share' else 'The mean'} of each item’s usable answers.",
        ["Item", "Stratum", "Truth", "Model", *conditions, "Answers"],
        [
            [
                *(item.item, item.stratum, item.truth, item.model_prediction),
                *(score(item.conditions.get(condition)) for condition in conditions),
                _count(item.responses),
            ]
            for item in details.items
        ],
        page_rows=range(min(len(details.items), ITEMS_ON_THE_PAGE)),
        page_columns=[0, *known, *range(4, 5 + len(conditions))],
    )


def questionnaire_table(questions: Sequence[QuestionResult]) -> Table:
    conditions = list(dict.fromkeys(name for each in questions for name in each.conditions))

    def share(answered: Answered | None, option: str) -> Cell:
        return _rate(answered.options[option] / answered.count) if answered else Cell()

    def median(answered: Answered | None) -> Cell:
        if not (answered and answered.quartiles):
            return Cell()
        low, middle, high = answered.quartiles
        return Cell(f"{middle:g}", middle, bounds_text=f"[{low:g}, {high:g}]")

    def rows(question: QuestionResult) -> Iterator[list[str | Cell]]:
        everyone, each = question.everyone, list(map(question.conditions.get, conditions))
        if everyone.quartiles:
            summary = "median {1:g}, quartiles {0:g} and {2:g}".format(*everyone.quartiles)
            yield [question.question, summary, _count(everyone.count), Cell(), *map(median, each)]
        for option, times in everyone.options.items():
            shares = (share(answered, option) for answered in (everyone, *each))
            yield [question.question, option, _count(times), *shares]

    return Table(
        "questionnaire",
        "Questionnaire",
        "Usable participants. A question that was asked on each trial counts answers."
        + " Under each condition are its %, or its median with quartiles." * bool(conditions),
        ["Question", "Answer", "Participants", "%", *conditions],
        [row for question in questions for row in rows(question)],
        heads=2,
    )


def meanings(outcomes: Mapping[str, OutcomeResult], columns: Mapping[str, str]) -> dict[str, str]:
    """`columns` has this study's own meaning of any outcome that is a column of the export."""
    return {wording.heading(r): columns.get(name) or r.meaning for name, r in outcomes.items()}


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

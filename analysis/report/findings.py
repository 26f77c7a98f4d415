"""The findings, in plain sentences. Each claims no more than its test shows."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.inference import TESTS
from analysis.outcomes import OUTCOMES
from analysis.report import wording
from analysis.results import Comparison, Inference, OutcomeResult, Results, Scale, TaskDetails, Test
from protostudy.helpers.text import counted, listed

_MOST_EXPLORATORY = 3


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str


def overview(task: str, results: Results) -> str:
    details = results.details[task]
    main = details.variant.main_outcome
    if not details.responses:
        return "There are no usable answers yet."
    levels = {name: _levels(result) for name, result in results.tasks[task].items()}
    timed = "seconds" in details.variant.further_findings and levels.get("seconds")
    start = wording.heading(main)
    if details.phase:
        start = f"In the last scored phase, “{details.phase}”, {OUTCOMES[main].label}"
    return (
        f"{start} was {levels[main]}, over {counted(details.responses, 'answer')} from "
        f"{counted(details.participants, 'participant')}.{_references(details)}"
    ) + (f" The median answer took {timed}." if timed else "")


def planned(task: str, results: Results) -> list[Finding]:
    return [
        _finding(outcome, result, contrast, results.inference)
        for outcome, result in results.tasks[task].items()
        for contrast in result.planned
    ]


def exploratory(task: str, results: Results) -> list[Finding]:
    """The largest unplanned differences in the main outcome and the task kind's further ones."""
    outcomes, kind = results.tasks[task], results.details[task].variant
    names = [kind.main_outcome, *kind.further_findings]
    return [
        finding
        for name in names
        if name in outcomes
        for finding in _largest(name, outcomes[name], results.inference)
    ]


def robustness(task: str, results: Results) -> str:
    """Whether the conclusions on planned contrasts, or else the main outcome, need exclusions."""
    usable, everyone = results.tasks[task], results.nobody_excluded[task]
    main = results.details[task].variant.main_outcome
    if all(usable[name].conditions == result.conditions for name, result in everyone.items()):
        return ""
    changed = [
        f"{wording.pair(before)} in {OUTCOMES[name].label}"
        for name in _headline(usable, main)
        for before, after in zip(usable[name].contrasts, everyone[name].contrasts, strict=True)
        if _conclusion(before, results.inference) != _conclusion(after, results.inference)
    ]
    if changed:
        return f"With nobody excluded, the conclusion changes for {listed(changed)}."
    return "With nobody excluded, no conclusion about these contrasts changes."


def _levels(result: OutcomeResult) -> str:
    known = {name: e for name, e in result.conditions.items() if e.mean is not None}
    return listed([f"{wording.typical(e, result.scale)} under {n}" for n, e in known.items()])


def _headline(outcomes: Mapping[str, OutcomeResult], main: str) -> list[str]:
    return [name for name, result in outcomes.items() if result.planned] or [main]


def _conclusion(contrast: Comparison, inference: Inference) -> tuple[bool | None, bool]:
    direction = (contrast.difference or 0) > 0 if inference.finds(contrast) else None
    return direction, _equivalent(contrast.by(inference.test), inference)


def _equivalent(test: Test, inference: Inference) -> bool:
    return test.equivalence is not None and (test.equivalence.p_adjusted or 0) < inference.alpha


def _references(details: TaskDetails) -> str:
    if details.chance is not None:
        return f" Guessing would score {details.chance:.0%}{_other_references(details)}."
    errors = sorted(details.model_alone.values())
    span = dict.fromkeys(wording.number(error, "amount") for error in errors[:1] + errors[-1:])
    return f" The model alone was off by {' to '.join(span)}." if errors else ""


def _other_references(details: TaskDetails) -> str:
    if details.variant.model_role == "target" and details.copying_labels:
        scores = [f"{score:.0%} under {name}" for name, score in details.copying_labels.items()]
        return f", and copying the examples’ commonest label {listed(scores)}"
    if details.model_alone:
        scores = [f"{extreme(details.model_alone.values()):.0%}" for extreme in (min, max)]
        return f", and the model alone {' to '.join(dict.fromkeys(scores))}"
    return ""


def _largest(outcome: str, result: OutcomeResult, inference: Inference) -> list[Finding]:
    by_size = sorted(result.exploratory, key=lambda contrast: -abs(contrast.difference or 0))
    found = [contrast for contrast in by_size if inference.finds(contrast)]
    tested = [contrast for contrast in by_size if contrast.by(inference.test).ci]
    shown = found[:_MOST_EXPLORATORY] or ([] if result.planned else (tested or by_size)[:1])
    findings = [_finding(outcome, result, contrast, inference) for contrast in shown]
    if findings and len(tested) > len(findings):
        rest = (
            f" Of {len(tested)} unplanned contrasts, {len(found)} showed a difference."
            if found
            else f" That is the largest of {len(tested)} unplanned contrasts."
        )
        findings[-1] = Finding(findings[-1].claim, findings[-1].evidence + rest)
    return findings


def _finding(
    outcome: str, result: OutcomeResult, contrast: Comparison, inference: Inference
) -> Finding:
    label, scale, test = OUTCOMES[outcome].label, result.scale, contrast.by(inference.test)
    a, b = contrast.a, contrast.b
    if test.ci is None or test.p_adjusted is None or contrast.difference is None:
        name = TESTS[inference.test].label
        return Finding(f"The {name} cannot compare {label} under {b} and {a}.", test.reason or "")
    if inference.finds(contrast):
        words = ("longer", "shorter") if scale == "log" else ("higher", "lower")
        claim = f"{wording.capital(label)} was {words[contrast.difference < 0]} under {b} than {a}."
    elif _equivalent(test, inference):
        claim = f"{wording.capital(label)} was equivalent under {b} and {a}."
    else:
        claim = f"The data do not show a difference in {label} between {b} and {a}."
    levels = [wording.typical(result.conditions[name], scale) for name in (b, a)]
    low, high = (wording.number(wording.shown_difference(end, scale), scale) for end in test.ci)
    evidence = (
        f"{'Medians ' if scale == 'log' else ''}{levels[0]} against {levels[1]}: "
        f"{_size(contrast.difference, scale)} ({wording.coverage(inference.alpha)} CI {low} to "
        f"{high}; adjusted {wording.p_equals(test.p_adjusted)})."
    )
    if test.equivalence:
        margin = test.equivalence.margin
        evidence += (
            f" Equivalence within {_size(margin, scale).replace('+', '±')} was "
            f"{'' if _equivalent(test, inference) else 'not '}shown "
            f"(adjusted {wording.p_equals(test.equivalence.p_adjusted or 0)})."
        )
    return Finding(claim, evidence)


def _size(difference: float, scale: Scale) -> str:
    size = wording.number(wording.shown_difference(difference, scale), scale, signed=True)
    return {"log": f"a ratio of {size}", "amount": size}.get(scale, f"{size} points")

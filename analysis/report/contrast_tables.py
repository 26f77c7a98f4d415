"""Tables of contrasts. Each has every test, side by side."""

from collections.abc import Sequence

from analysis.inference import TESTS
from analysis.outcomes import OUTCOMES
from analysis.report import wording
from analysis.report.table import Cell, Table
from analysis.results import Comparison, Inference, Interval, Scale, Test

OutcomeContrast = tuple[str, Comparison]
"""An outcome's name, and one of its contrasts."""


def contrast_table(
    name: str, title: str, caption: str, rows: Sequence[OutcomeContrast], inference: Inference
) -> Table:
    reasons = list(dict.fromkeys(t.reason for _, c in rows for t in c.tests if t.reason))
    body = []
    for outcome, contrast in rows:
        scale = OUTCOMES[outcome].scale
        cells = _leading(outcome, contrast)
        for test_name, kind in TESTS.items():
            test = contrast.by(test_name)
            why = f"not estimable ({reasons.index(test.reason) + 1})" if test.reason else ""
            cells.append(_interval(test.ci, scale) if test.ci else Cell(why))
            if kind.has_df:
                cells.append(Cell(f"{test.df:.1f}", test.df) if test.df else Cell())
            decides = test_name == inference.test and inference.finds(contrast)
            cells += [_p(test.p), _p(test.p_adjusted, strong=decides)]
        body.append(cells)
    ci = f"{wording.coverage(inference.alpha)} CI"
    columns = [
        (test.title(inference), title)
        for test in TESTS.values()
        for title in (ci, *["df"] * test.has_df, "p", "Holm")
    ]
    notes = [
        caption,
        _units(rows),
        f"Bold marks a Holm-adjusted p below {inference.alpha:g} by the "
        f"{TESTS[inference.test].label}; intervals are not adjusted.",
        *(f"({number}) {reason}" for number, reason in enumerate(reasons, start=1)),
    ]
    return Table(
        name,
        title,
        " ".join(filter(None, notes)),
        header=["Outcome", "Contrast", "Difference", *(title for _, title in columns)],
        groups=["", "", "", *(group for group, _ in columns)],
        rows=body,
    )


def equivalence_table(name: str, rows: Sequence[OutcomeContrast], inference: Inference) -> Table:
    def results(test: Test, scale: Scale, decides: bool) -> list[Cell]:
        if not (found := test.equivalence):
            return [Cell("not estimable"), Cell(), Cell()]
        strong = decides and (found.p_adjusted or 0) < inference.alpha
        return [_interval(found.ci, scale), _p(found.p), _p(found.p_adjusted, strong=strong)]

    rows = [(outcome, c) for outcome, c in rows if any(t.equivalence for t in c.tests)]
    body = []
    for outcome, contrast in rows:
        if found := next((t.equivalence for t in contrast.tests if t.equivalence), None):
            scale = OUTCOMES[outcome].scale
            cells = [*_leading(outcome, contrast), _interval((-found.margin, found.margin), scale)]
            for test in TESTS:
                cells += results(contrast.by(test), scale, test == inference.test)
            body.append(cells)
    ci = f"{wording.coverage(2 * inference.alpha)} CI"
    return Table(
        name,
        "Equivalence",
        f"Two one-sided tests that the difference lies within the planned margins. {_units(rows)} "
        "Bold marks equivalence shown.",
        header=["Outcome", "Contrast", "Difference", "Margins", *[ci, "p", "Holm"] * len(TESTS)],
        groups=[*[""] * 4, *(test.title(inference) for test in TESTS.values() for _ in range(3))],
        rows=body,
    )


def _leading(outcome: str, contrast: Comparison) -> list[str | Cell]:
    scale, difference = OUTCOMES[outcome].scale, Cell()
    if contrast.difference is not None:
        shown = wording.shown_difference(contrast.difference, scale)
        text = wording.number(shown, scale, signed=True)
        difference = Cell(f"×{text}" if scale == "log" else text, shown)
    return [wording.heading(outcome), wording.pair(contrast, scale), difference]


def _interval(interval: Interval, scale: Scale) -> Cell:
    low, high = (wording.shown_difference(end, scale) for end in interval)
    return Cell(f"[{wording.number(low, scale)}, {wording.number(high, scale)}]", None, (low, high))


def _p(p: float | None, *, strong: bool = False) -> Cell:
    return Cell() if p is None else Cell(wording.p_value(p), p, strong=strong)


def _units(rows: Sequence[OutcomeContrast]) -> str:
    units = {
        "share": "Differences of rates are in percentage points.",
        "log": "Times are compared as a ratio of geometric means.",
    }
    scales = {OUTCOMES[outcome].scale for outcome, _ in rows}
    return " ".join(sentence for scale, sentence in units.items() if scale in scales)

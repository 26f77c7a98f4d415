"""Tables of contrasts, effects and gains. Each has every test, side by side."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from analysis.inference import STAND_IN, TESTS
from analysis.inference.base import SignificanceTest
from analysis.report import wording
from analysis.report.table import Cell, Table
from analysis.results import EffectResult, Inference, Interval, OutcomeResult, Scale, Test, Tested
from protostudy.helpers.text import listed

Row = tuple[OutcomeResult, Tested]


@dataclass(frozen=True)
class Contrasts:
    """Makes one task's tables."""

    prefix: str
    inference: Inference
    modelled: bool = True
    """Whether the mixed model applies to its rows."""

    def table(
        self, name: str, title: str, rows: Sequence[Row], caption: str = "", *, brief: bool = False
    ) -> Table:
        """Where `brief`, the page shows only the test that decides."""
        inference = self.inference
        tests = [test for test in TESTS.values() if self.modelled or not test.fits_a_model]
        given = (_result(tested, test).reason for _, tested in rows for test in tests)
        reasons = dict.fromkeys(filter(None, given))
        marks = {reason: f"({number})" for number, reason in enumerate(reasons, start=1)}
        joint = any(test.f is not None for _, each in rows for test in each.tests)
        columns = [(test, key) for test in tests for key in _keys(test, joint=joint)]
        body = []
        for result, tested in rows:
            cells = {t.name: self._cells(t, tested, result.scale, marks) for t in tests}
            body.append([*_leading(result, tested), *(cells[t.name][key] for t, key in columns)])
        ci = f"{wording.coverage(inference.alpha)} CI"
        notes = [
            caption,
            _units(rows, modelled=not brief or TESTS[inference.test].fits_a_model),
            f"Bold marks a Holm-adjusted p below {inference.alpha:g} by the "
            f"{TESTS[inference.test].label}; intervals are not adjusted.",
            "The file has the other tests." * brief,
        ]
        places = sorted(enumerate(columns, start=3), key=lambda c: c[1][0].name != inference.test)
        wanted = [
            place
            for place, (test, key) in places
            if not brief or (test.name == inference.test and key not in ("SE", "df"))
        ]
        shown = [place for place in (2, *wanted) if any(row[place] != Cell() for row in body)]
        several = len({result.label for result, _ in rows}) > 1 or any(
            each.planned for _, each in rows
        )
        return Table(
            f"{self.prefix}-{name}",
            title,
            " ".join(filter(None, notes)),
            header=[
                "Outcome",
                "Contrast",
                "Difference",
                *(k.replace("CI", ci) for _, k in columns),
            ],
            groups=["", "", "", *(test.title(inference) for test, _ in columns)],
            rows=body,
            heads=2,
            page_columns=[*[0] * several, 1, *shown],
            footnotes={mark: reason for reason, mark in marks.items()},
        )

    def equivalence(self, rows: Sequence[Row]) -> Table:
        inference = self.inference
        rows = [(result, each) for result, each in rows if any(t.equivalence for t in each.tests)]
        tests = [name for name in TESTS if any(each.by(name).equivalence for _, each in rows)]
        judge = inference.test if inference.test in tests else STAND_IN

        def results(test: Test, scale: Scale, decides: bool) -> list[Cell]:
            if not (found := test.equivalence):
                return [Cell("not estimable"), Cell(), Cell()]
            strong = decides and (found.p_adjusted or 0) < inference.alpha
            return [_interval(found.ci, scale), _p(found.p), _p(found.p_adjusted, strong=strong)]

        body = []
        for result, tested in rows:
            margin = next(test.equivalence.margin for test in tested.tests if test.equivalence)
            cells = [*_leading(result, tested), _interval((-margin, margin), result.scale)]
            for test in tests:
                cells += results(tested.by(test), result.scale, test == judge)
            body.append(cells)
        ci = f"{wording.coverage(2 * inference.alpha)} CI"
        return Table(
            f"{self.prefix}-equivalence",
            "Equivalence",
            "Two one-sided tests that the difference lies within the planned margins. "
            f"{_units(rows, modelled=False)} Bold marks equivalence shown.",
            header=[
                "Outcome",
                "Contrast",
                "Difference",
                "Margins",
                *[ci, "p", "Holm"] * len(tests),
            ],
            groups=[*[""] * 4, *(TESTS[test].title(inference) for test in tests for _ in range(3))],
            rows=body,
            heads=2,
        )

    def models(self, outcomes: Mapping[str, OutcomeResult], minor: Collection[str]) -> Table:
        rows: list[list[str | Cell]] = []
        shown = []
        for name, result in outcomes.items():
            for compared, model in result.models.items():
                singular = model.singular and f"Singular fit: {listed(model.singular)}."
                shown += [len(rows)] * (name not in minor)
                sds = (f"{term} {wording.number(sd, 'points')}" for term, sd in model.sds.items())
                formula = wording.formula(name, model, by_phase=compared == "phases")
                rows.append(
                    [
                        wording.heading(result),
                        f"{wording.capital(model.family)}: {formula}",
                        Cell(f"{model.responses:,}", model.responses),
                        ", ".join(sds),
                        " ".join(filter(None, [model.reason, singular or None, *model.notes])),
                    ]
                )
        return Table(
            f"{self.prefix}-models",
            "The mixed models",
            "analysis.R refits them with lme4. In a singular fit, the variance of the term named "
            "is about zero, and the estimates are those of the model without it.",
            ["Outcome", "Model", "Answers", "SDs", "Notes"],
            rows,
            page_rows=shown,
        )

    def _cells(
        self, kind: SignificanceTest, tested: Tested, scale: Scale, marks: Mapping[str, str]
    ) -> dict[str, Cell]:
        test, in_log_odds = _result(tested, kind), kind.fits_a_model and scale == "share"
        ci = _interval(test.ci, scale, in_log_odds=in_log_odds) if test.ci else Cell()
        decides = kind.name == self.inference.test and self.inference.finds(tested)
        why = marks[test.reason] if test.reason else ""
        se_scale: Scale = "amount" if scale == "log" else scale
        f_df = f"on {test.df_effect:.3g} df" if test.df_effect else ""
        return {
            "Estimate": _amount(test.estimate, scale, in_log_odds=in_log_odds),
            "SE": _amount(test.se, se_scale, in_log_odds=in_log_odds, signed=False),
            "CI": Cell("not estimable") if why else ci,
            "F": Cell() if test.f is None else Cell(f"{test.f:.2f}", test.f, bounds_text=f_df),
            "df": Cell(f"{test.df:.1f}", test.df) if test.df else Cell(),
            "p": _p(test.p),
            "Holm": Cell(why) if why else _p(test.p_adjusted, strong=decides),
        }


def _result(tested: Tested, test: SignificanceTest) -> Test:
    """That a test takes no covariates needs no note."""
    is_covariate = isinstance(tested, EffectResult) and not tested.levels
    return Test() if is_covariate and not test.fits_a_model else tested.by(test.name)


def _keys(test: SignificanceTest, *, joint: bool) -> list[str]:
    own = ["Estimate", "SE"] * test.fits_a_model
    return [*own, "CI", *["F"] * (joint and test.has_df), *["df"] * test.has_df, "p", "Holm"]


def _leading(result: OutcomeResult, tested: Tested) -> list[str | Cell]:
    difference = _amount(tested.difference, result.scale)
    return [wording.heading(result), wording.name(tested, result.scale), difference]


def _amount(
    value: float | None, scale: Scale, *, in_log_odds: bool = False, signed: bool = True
) -> Cell:
    if value is None:
        return Cell()
    if in_log_odds:
        return Cell(wording.log_odds(value, signed=signed), value)
    shown = wording.shown_difference(value, scale)
    return Cell("×" * (scale == "log") + wording.number(shown, scale, signed=signed), shown)


def _interval(interval: Interval, scale: Scale, *, in_log_odds: bool = False) -> Cell:
    if in_log_odds:
        return Cell(
            "[{}, {}]".format(*(wording.number(e, "amount") for e in interval)), None, interval
        )
    low, high = (wording.shown_difference(end, scale) for end in interval)
    return Cell(f"[{wording.number(low, scale)}, {wording.number(high, scale)}]", None, (low, high))


def _p(p: float | None, *, strong: bool = False) -> Cell:
    return Cell() if p is None else Cell(wording.p_value(p), p, strong=strong)


def _units(rows: Sequence[Row], *, modelled: bool) -> str:
    log_odds = ", and the mixed model’s in log-odds" * modelled
    units = {
        "share": f"Differences of rates are in percentage points{log_odds}.",
        "log": "Times are compared as a ratio of geometric means.",
    }
    scales = {result.scale for result, _ in rows}
    return " ".join(sentence for scale, sentence in units.items() if scale in scales)

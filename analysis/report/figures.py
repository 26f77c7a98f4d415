"""The report's figures. Each is a column wide, and tells its series apart by more than colour."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from analysis.inference import TESTS
from analysis.output.lettering import short
from analysis.output.style import COLOURS, FAINT, INK, MUTED, new_figure, series
from analysis.report import wording
from analysis.results import Comparison, Estimate, Inference, OutcomeResult, Scale, TaskDetails

_CROWDED = 100


def by_condition(result: OutcomeResult, details: TaskDetails) -> Figure:
    """The main outcome, beside what guessing, copying or the model alone would score."""
    (figure, axes), scale = _rows(list(result.conditions)), result.scale
    for row, estimate in enumerate(result.conditions.values()):
        _point(axes, row, estimate, scale, color=COLOURS[0], marker="o")
        if estimate.mean is not None:
            _label(axes, row, wording.typical(estimate, scale))
    if details.chance is not None:
        axes.axvline(100 * details.chance, color=MUTED, linestyle=":", linewidth=1, label="Chance")
    marks = [
        (details.model_alone, "Model alone", INK, "|"),
        (
            details.copying_labels if details.variant.model_role == "target" else {},
            "Copying",
            COLOURS[1],
            "x",
        ),
    ]
    for rates, label, colour, marker in marks:
        rows = [row for row, name in enumerate(result.conditions) if name in rates]
        if rows:
            scores = [wording.shown_level(rate, scale) for rate in rates.values()]
            size = 10 if marker == "|" else 5
            axes.plot(scores, rows, marker, color=colour, ms=size, label=label, clip_on=False)
    top, unit = (100, " (%)") if scale == "share" else (None, "")
    axes.set(xlim=(0, top), xlabel=_axis(wording.heading(result) + unit))
    return _with_legend(figure, axes)


def contrasts(outcome: OutcomeResult, inference: Inference) -> Figure:
    """By each test whose estimates are in the outcome's own unit."""
    rows, scale = outcome.contrasts, outcome.scale
    figure, axes = _rows([_pair(contrast) for contrast in rows], width=None)
    tests = {n: test for n, test in TESTS.items() if not (test.fits_a_model and scale == "share")}
    for number, (name, kind) in enumerate(tests.items()):
        look = series(number) | {"linestyle": ""}
        axes.plot([], [], label=kind.legend(inference), **look)  # type: ignore[arg-type]
        offset = 0.6 * (number + 0.5) / len(tests) - 0.3
        for row, contrast in enumerate(rows):
            test = contrast.by(name)
            estimate = Estimate(mean=test.estimate, ci=test.ci)
            _point(axes, row + offset, estimate, scale, **look)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_xlabel(_axis(f"Difference in {outcome.label}" + " (points)" * (scale == "share")))
    return _with_legend(figure, axes)


def reweighted(details: TaskDetails) -> Figure:
    figure = new_figure(2.7)
    axes = figure.subplots()
    shares = np.array([100 * point.model_accuracy for point in details.reweighted])
    names = list(details.reweighted[0].conditions)
    axes.plot([0, 100], [0, 100], color=MUTED, linewidth=0.7, label="Model alone")
    for number, name in enumerate(names):
        estimates = [point.conditions[name] for point in details.reweighted]
        places = shares + (number - (len(names) - 1) / 2) * min(1.8, 8 / len(names))
        look: dict[str, Any] = series(number)
        axes.plot(places, [100 * (e.mean or 0) for e in estimates], label=_key(name), **look)
        for place, estimate in zip(places, estimates, strict=True):
            if estimate.ci:
                ends = np.multiply(100, estimate.ci)
                axes.plot([place, place], ends, color=look["color"], linewidth=0.7)
    axes.set(xticks=range(0, 101, 25), ylim=(0, 100))
    axes.set(xlabel="Model accuracy, reweighted (%)", ylabel="People’s accuracy (%)")
    axes.grid(axis="y")
    return _with_legend(figure, axes)


def lines(
    outcome: OutcomeResult, across: str, points: Mapping[str, Mapping[str, Estimate]], key: str = ""
) -> Figure:
    """An interaction plot: for each line, its estimates at the levels of `across`."""
    figure, scale = new_figure(2.6), outcome.scale
    axes, levels = figure.subplots(), list(dict.fromkeys(x for own in points.values() for x in own))
    for number, (name, own) in enumerate(points.items()):
        look: dict[str, Any] = series(number)
        shift = (number - (len(points) - 1) / 2) * min(0.06, 0.3 / len(points))
        known = [
            (levels.index(x) + shift, e.mean, e.ci) for x, e in own.items() if e.mean is not None
        ]
        means = [wording.shown_level(mean, scale) for _, mean, _ in known]
        axes.plot([place for place, *_ in known], means, label=_key(name), **look)
        for place, _, ci in known:
            ends = [wording.shown_level(end, scale) for end in ci or ()]
            axes.plot([place] * len(ends), ends, color=look["color"], linewidth=0.7)
    axes.set_xticks(range(len(levels)), [short(level, 40 // len(levels)) for level in levels])
    unit = {"share": " (%)", "log": " (s)"}.get(scale, "")
    axes.set(xlim=(-0.4, len(levels) - 0.6), xlabel=short(across, 44))
    axes.set_ylabel(_axis(wording.heading(outcome) + unit))
    axes.grid(axis="y")
    return _with_legend(figure, axes, title=key) if len(points) > 1 else figure


def side_by_side(results: Mapping[str, OutcomeResult], axis: str) -> Figure:
    """A few outcomes of one scale, where measured. Times are drawn as medians with quartiles."""
    first = next(iter(results.values()))
    names = [
        name
        for name in first.conditions
        if any(result.conditions[name].mean is not None for result in results.values())
    ]
    figure, axes = _rows(names or list(first.conditions))
    for number, (label, result) in enumerate(results.items()):
        look = series(number) | {"linestyle": ""}
        axes.plot([], [], label=short(label, 44), **look)  # type: ignore[arg-type]
        offset = 0.3 * (number - (len(results) - 1) / 2)
        for row, estimate in enumerate(result.conditions[name] for name in names):
            if len(results) == 1 and estimate.mean is not None:
                _label(axes, row, wording.typical(estimate, result.scale))
            if result.scale == "log":
                estimate = Estimate(mean=estimate.median, ci=estimate.quartiles)
            _point(axes, row + offset, estimate, result.scale, **look)
    low, high = axes.get_xlim()
    limits = {"share": (0, 100), "points": (min(1, low), max(5, high))}
    axes.set(xlim=limits.get(first.scale, (min(0, low), max(0, high))), xlabel=_axis(axis))
    return _with_legend(figure, axes) if len(results) > 1 else figure


def answer_shares(shares: Mapping[tuple[str, str], tuple[float, float]]) -> Figure:
    """For each (condition, subset of items), the shares of right and of "no idea" answers."""
    figure, axes = _rows(
        [short(f"{name}: {subset}", 28) for name, subset in shares], width=None, step=0.2
    )
    right, unsure = 100 * np.array(list(shares.values())).T
    parts = [
        ("Predicted", right, COLOURS[0], "white"),
        ("No idea", unsure, FAINT, INK),
        ("Mistaken", 100 - right - unsure, COLOURS[4], INK),
    ]
    left = np.zeros(len(shares))
    for label, widths, colour, ink in parts:
        if not widths.any():
            continue
        bars = axes.barh(range(len(shares)), widths, 0.75, left, color=colour, label=label)
        texts = [f"{width:.0f}" if width >= 4 else "" for width in widths]
        axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=6.5)
        left += widths
    axes.set(xlim=(0, 100), xlabel="Share of answers (%)")
    axes.grid(visible=False)
    return _with_legend(figure, axes)


def by_item(outcome: OutcomeResult, details: TaskDetails) -> Figure:
    """A dot for each item, so that a few items cannot hide behind a mean."""
    conditions, scale = list(outcome.conditions), outcome.scale
    figure, axes = _rows(conditions, step=0.36)
    kinds: dict[str, list[tuple[float, int]]] = {"Model right": [], "Model wrong": [], "Item": []}
    for item in details.items:
        kind = "Model right" if item.model_prediction == item.truth else "Model wrong"
        known = item.model_prediction and details.variant.model_role and scale == "share"
        kinds[kind if known else "Item"] += [
            (wording.shown_level(score, scale), conditions.index(name))
            for name, score in item.conditions.items()
        ]
    kinds = {label: points for label, points in kinds.items() if points}
    rng, crowded = np.random.default_rng(0), len(details.items) > _CROWDED
    for number, (label, points) in enumerate(kinds.items()):
        # Each kind has a band of the row to itself, so that none is drawn over another.
        scores, rows = np.transpose(points)
        rows += 0.8 * (number + rng.uniform(0.15, 0.85, len(rows))) / len(kinds) - 0.4
        scores += (crowded and scale == "share") * rng.uniform(-2, 2, len(rows))
        look: dict[str, Any] = series(number) | {"linestyle": "", "markeredgewidth": 0}
        look |= {"markersize": 1.5 if crowded else 3, "rasterized": crowded}
        axes.plot(scores, rows, label=label, alpha=0.7, **look)
    for row in range(1, len(conditions)):
        axes.axhline(row - 0.5, color=MUTED, linewidth=0.4)
    limits, unit = ((-3, 103), " (%)") if scale == "share" else ((0, None), "")
    axes.set(xlim=limits, xlabel=_axis(f"{wording.heading(outcome)} on each item{unit}"))
    return _with_legend(figure, axes, scale=2.5 if crowded else 1.3)


def _rows(labels: Sequence[str], width: int | None = 16, step: float = 0.28) -> tuple[Figure, Axes]:
    """With no `width`, the labels have their line breaks already."""
    names = [short(label, width) if width else label for label in labels]
    lines = 1 + max(name.count("\n") for name in names)
    figure = new_figure(0.95 + max(0.7, len(labels) * max(step, 0.125 * lines + 0.06)))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), names)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    return figure, axes


def _pair(contrast: Comparison) -> str:
    whole = short(wording.name(contrast), 24)
    # The mark keeps the minus on the left of a name that is written from the right.
    minus = "−" if contrast.a.isascii() else "\u200e−"
    return (
        whole if "\n" not in whole else f"{short(contrast.b, 24)}\n{minus} {short(contrast.a, 24)}"
    )


def _axis(label: str) -> str:
    return short(label, 30)


def _point(axes: Axes, row: float, estimate: Estimate, scale: Scale, **look: Any) -> None:
    if estimate.ci:
        ends = [wording.shown_level(end, scale) for end in estimate.ci]
        axes.plot(ends, [row, row], color=look["color"])
    if estimate.mean is not None:
        axes.plot(wording.shown_level(estimate.mean, scale), row, clip_on=False, **look)


def _label(axes: Axes, row: int, text: str) -> None:
    axes.text(1.04, row, text, transform=axes.get_yaxis_transform(), va="center")


def _key(name: str) -> str:
    """A legend skips labels that start with an underscore."""
    return " " * name.startswith("_") + short(name, 24)


def _with_legend(figure: Figure, axes: Axes, scale: float = 1, title: str = "") -> Figure:
    handles, labels = axes.get_legend_handles_labels()
    written = [line for label in labels for line in label.splitlines()]
    columns = max(1, min(3, 56 // (max(map(cell_len, written), default=1) + 6)))
    rows = max(len(written) - 1, 0) // columns + bool(title)
    figure.set_figheight(figure.get_figheight() + 0.14 * rows)
    figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=columns,
        columnspacing=1.4,
        markerscale=scale,
        title=short(title, 44) or None,
    )
    return figure

"""The paper's Figures 2 to 4, and the training curves."""

import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.models.prototex_scores import NAMES
from analysis.output.lettering import short
from analysis.output.style import COLOURS, MUTED, PAGE_INCHES, new_figure, series
from protostudy.formats.evaluation import Evaluation

MAX_TAGS, MAX_PROTOTYPES = 30, 20
_ROW_INCHES = 0.17
_LABEL_LETTERS = 30


def tag_figure(scores: pd.DataFrame) -> Figure:
    scores = scores.nlargest(MAX_TAGS, "texts").sort_values("F1", kind="stable")
    figure = new_figure(0.6 + _ROW_INCHES * len(scores), PAGE_INCHES)
    axes, rows = figure.subplots(), range(len(scores))
    axes.barh(rows, scores["F1"], height=0.7)
    axes.set_yticks(rows, list(map(_tick, scores["tag"])))
    axes.set(xlim=(0, 1), ylim=(-0.6, len(scores) - 0.4), xlabel="F1")
    axes.grid(axis="x")
    counts = axes.secondary_yaxis("right")
    counts.set_yticks(rows, [f"n = {count:,}" for count in scores["texts"]], color=MUTED)
    counts.spines["right"].set_visible(False)
    for side in (axes, counts):
        side.tick_params(axis="y", length=0)
    return figure


def association_figure(shares: pd.DataFrame) -> Figure:
    shares = shares.head(MAX_TAGS)
    shares = shares.loc[:, shares.sum().rank(method="first", ascending=False) <= MAX_PROTOTYPES]
    figure = new_figure(0.9 + _ROW_INCHES * len(shares), PAGE_INCHES)
    axes = figure.subplots()
    cells = axes.pcolormesh(
        shares.to_numpy(), cmap="Blues", norm=PowerNorm(0.5, 0, 1), edgecolors="white", lw=0.5
    )
    axes.set_xticks([n + 0.5 for n in range(shares.shape[1])], list(map(str, shares.columns)))
    axes.set_yticks([n + 0.5 for n in range(len(shares))], list(map(_tick, shares.index)))
    axes.set_xlabel("Nearest prototype")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(cells, ticks=[0, 0.1, 0.5, 1], format=PercentFormatter(1), pad=0.02)
    return figure


def segregation_figure(table: pd.DataFrame) -> Figure:
    figure = new_figure(0.85 + 0.35 * len(table))
    axes, rows = figure.subplots(), range(len(table))
    alone, distinct = (table[count] / table["nearest"] for count in ("unshared", "distinct"))
    axes.barh(rows, alone, 0.6, color=COLOURS[0], label="Near one prototype")
    ends = axes.barh(rows, distinct - alone, 0.6, alone, color=COLOURS[4], label="Near several")
    axes.bar_label(ends, [f"{share:.0%}" for share in distinct], padding=2)
    axes.set_yticks(rows, list(map(short, table["model"])))
    axes.set(xlim=(0, 1.15), xlabel="Distinct texts among the nearest")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def curve_figure(evaluation: Evaluation) -> Figure:
    figure = new_figure(2.2, PAGE_INCHES)
    loss, score = figure.subplots(1, 2, sharex=True)
    curves = {NAMES[name]: model.curve for name, model in evaluation.models.items() if model.curve}
    for number, (name, curve) in enumerate(curves.items()):
        iterations = range(1, len(curve) + 1)
        loss.plot(iterations, [point.loss for point in curve], label=name, **series(number))
        score.plot(iterations, [point.dev_f1 for point in curve], **series(number))
    for axes, label in ((loss, "Training cross-entropy"), (score, "Dev macro-F1")):
        axes.set(xlabel="Iteration", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(axis="y")
    figure.legend(loc="outside upper center", ncols=len(curves))
    return figure


def _tick(tag: str) -> str:
    words = " ".join(tag.replace("_", " ").split())
    return words if len(words) <= _LABEL_LETTERS else f"{words[: _LABEL_LETTERS - 1]}…"

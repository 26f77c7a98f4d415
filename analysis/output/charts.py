"""The few kinds of chart that every figure is made from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from rich.cells import cell_len, chop_cells

from analysis.output.style import COLOURS, FAINT, INK, new_figure, series
from analysis.output.table import Value
from protostudy.helpers.text import in_reading_order

_WORD = re.compile(r"[^\s_/-]+[\s_/-]*|[\s_/-]+")
_MOST_LINES, _LONGEST_WORD = 5, 26


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure


def short(label: str, width: int = 18) -> str:
    """Users' text in a few lines, broken between words. Both ends stay, as names differ there."""
    text, lines = in_reading_order(" ".join(label.split())), [""]
    for word in _WORD.findall(text):
        # Scripts with wide letters have no spaces, and may break anywhere.
        whole = cell_len(word) <= len(word) <= _LONGEST_WORD
        for piece in [word] if whole else chop_cells(word, width):
            # A contrast that needs two lines breaks between its two names.
            needed = text if piece == "− " else lines[-1] + piece.rstrip()
            if lines[-1] and cell_len(needed) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > _MOST_LINES:
        lines[2:-2] = ["…"]
    # Without the mark, a line that starts in Arabic or Hebrew is laid out wholly from the right.
    return "\n".join("\u200e" * ("\u200e" in text) + line.rstrip() for line in lines)


def rows(labels: Iterable[str], axis: str, width: int = 16, inches: float = 0.28) -> Axes:
    """An empty chart with a row for each label, of `width` letters and at least `inches` high."""
    names = [short(label, width) for label in labels]
    inches = max(inches, 0.125 * max(name.count("\n") + 1 for name in names) + 0.06)
    axes = new_figure(0.95 + max(0.7, len(names) * inches)).subplots()
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=short(axis, 30))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    return axes


def dots(axes: Axes, values: Mapping[str, Sequence[Value]]) -> None:
    """In each row, a dot with its interval for each series. A lone series has its numbers too."""
    for number, (name, own) in enumerate(values.items()):
        middles, lows, highs = _numbers(own)
        at = np.arange(len(own)) + 0.6 * (number + 0.5) / len(values) - 0.3
        look = series(number, linestyle="")
        axes.plot(middles, at, label=key(name) if len(values) > 1 else "", clip_on=False, **look)
        axes.hlines(at, lows, highs, color=look["color"])
        for row, value in enumerate(own if len(values) == 1 else ()):
            axes.text(1.04, row, value.text, transform=axes.get_yaxis_transform(), va="center")


def lines(axes: Axes, values: Mapping[str, Mapping[float, Value]], spread: float = 0) -> None:
    """A line for each series. Shifting them within `spread` keeps their intervals apart."""
    for number, (name, own) in enumerate(values.items()):
        middles, lows, highs = _numbers(own.values())
        at = np.array(list(own)) + spread * ((number + 0.5) / len(values) - 0.5)
        look = series(number)
        axes.plot(at, middles, label=key(name), clip_on=False, **look)
        axes.vlines(at, lows, highs, color=look["color"], linewidth=0.7)
    axes.grid(axis="y")


def stacked(axes: Axes, shares: Mapping[str, Sequence[float]]) -> None:
    """In each row, a bar of up to three shares. One that is zero throughout is left out."""
    left = np.zeros(1)
    looks = [(COLOURS[0], "white"), (FAINT, INK), (COLOURS[4], INK)]
    for (name, own), (colour, ink) in zip(shares.items(), looks, strict=False):
        if (widths := 100 * np.array(own)).any():
            bars = axes.barh(range(len(own)), widths, 0.75, left, color=colour, label=name)
            texts = [f"{width:.0f}" if width >= 4 else "" for width in widths]
            axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=6.5)
            left = left + widths
    axes.set_xlim(0, 100)
    axes.grid(visible=False)


def with_legend(axes: Axes, title: str = "") -> Figure:
    """The finished figure, with any legend below it."""
    figure = axes.get_figure(root=True)
    assert figure
    handles, labels = axes.get_legend_handles_labels()
    if written := [line for label in labels for line in label.splitlines()]:
        columns = max(1, min(3, 56 // (max(map(cell_len, written)) + 6)))
        further_rows = (len(written) - 1) // columns + bool(title)
        figure.set_figheight(figure.get_figheight() + 0.14 * further_rows)
        title = short(title, 44)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, title=title)
    return figure


def _numbers(values: Iterable[Value]) -> NDArray[np.float64]:
    """The values, their lower bounds and their upper bounds. What is unknown is NaN."""
    return np.array([[each.value, *(each.bounds or (None, None))] for each in values], float).T


def key(name: str) -> str:
    """A legend skips labels that start with an underscore."""
    return " " * name.startswith("_") + short(name, 30)

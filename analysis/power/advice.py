"""What a forecast means, in sentences, figures and a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from analysis.output.folder import file_prefixes, publishing
from analysis.output.pages import render_page
from analysis.output.style import MUTED, new_figure, save_figure, series, styled
from analysis.power.forecast import Forecast, Powers, Size
from analysis.report import wording
from analysis.report.plots import Plot
from analysis.report.table import Cell, Table
from protostudy.design import Design

NOTICE = "Simulated power: only as good as its assumptions"


def advice(forecast: Forecast, task: str, design: Design, target: float) -> list[list[str]]:
    """A lead and its sentences, for each question that may set the size that the study needs."""
    return [list(_advice(forecast, task, at, design, target)) for at in _decisive(forecast, task)]


def _decisive(forecast: Forecast, task: str) -> list[int]:
    """The places in `Powers.of` of the smallest contrast, and of each effect."""
    first = forecast.sizes[0]
    contrasts = len(first.tasks[task])
    return [*[0] * bool(contrasts), *range(contrasts, len(first.of(task)))]


def _advice(forecast: Forecast, task: str, at: int, design: Design, target: float) -> Iterator[str]:
    def power(size: Powers) -> float:
        return size.of(task)[at].power

    def described(size: Size) -> str:
        return (
            f"{size.per_condition:,} a condition with {size.items} items gives "
            f"{power(size):.0%} power, and costs {size.cost}"
        )

    question, items = forecast.sizes[0].of(task)[at], design.items.per_participant
    gap = wording.number(100 * question.difference, "share", signed=True)
    yield f"For {question.name}, assumed to be {gap} points:"
    for size in forecast.sizes:
        if (size.per_condition, size.items) == (design.per_condition, items):
            yield f"As designed, {described(size)}."
    if enough := [size for size in forecast.sizes if power(size) >= target]:
        cheapest = min(enough, key=lambda size: (size.cost.amount, -power(size)))
        yield f"The cheapest size tried that reaches {target:.0%}: {described(cheapest)}."
    else:
        yield f"No size tried reaches {target:.0%}. Try larger --participants and --items."
    ceiling = min(forecast.ceilings, key=lambda ceiling: abs(ceiling.items - items))
    # Simulation is noisy, so a size in the table can come out above the ceiling.
    tried = [size for size in forecast.sizes if size.items == ceiling.items]
    most = max(map(power, (ceiling, *tried)))
    if round(most, 2) < target:
        yield (
            f"With {ceiling.items} items, more people raise power to about {most:.0%} and no "
            f"further. Reaching {target:.0%} takes more items."
        )


def write_forecast(
    forecast: Forecast, design: Design, assumptions: list[str], target: float, out: Path
) -> Path:
    names = list(forecast.sizes[0].tasks)
    with publishing(out, "power") as new, styled():
        tasks = []
        for name, prefix in zip(names, file_prefixes(names), strict=True):
            table = power_table(forecast, name, prefix, target)
            table.save(new / "tables", NOTICE)
            plots = [
                (plot, save_figure(plot.figure, new / "figures" / plot.name, NOTICE))
                for plot in _plots(forecast, name, prefix, target)
            ]
            advised = advice(forecast, name, design, target)
            tasks.append({"name": name, "advice": advised, "plots": plots, "table": table})
        page = render_page(
            "power.html", title=forecast.title, notice=NOTICE, tasks=tasks, assumptions=assumptions
        )
        (new / "power.html").write_text(page, "utf-8")
        (new / "power.json").write_text(forecast.model_dump_json(indent=1) + "\n", "utf-8")
    return out / "power.html"


def power_table(forecast: Forecast, task: str, prefix: str, target: float) -> Table:
    def powers(size: Powers) -> list[Cell]:
        return [
            Cell(f"{100 * c.power:.0f}", 100 * c.power, strong=c.power >= target)
            for c in size.of(task)
        ]

    rows: list[list[str | Cell]] = []
    for ceiling in forecast.ceilings:
        items = Cell(str(ceiling.items), ceiling.items)
        for size in (size for size in forecast.sizes if size.items == ceiling.items):
            counts = [size.per_condition, size.participants]
            cost = Cell(f"{size.cost.amount:,.0f}", float(size.cost.amount))
            rows.append([items, *(Cell(f"{n:,}", n) for n in counts), cost, *powers(size)])
        rows.append([items, Cell("unlimited"), Cell(), Cell(), *powers(ceiling)])
    first = forecast.sizes[0]
    contrasts = [question.name.removeprefix("the ") for question in first.of(task)]
    return Table(
        f"{prefix}-power",
        "Power and cost",
        f"Bold marks {target:.0%} or more. Participants and cost are the whole study’s.",
        ["Items", "Per condition", "Participants", f"Cost, {first.cost.currency}", *contrasts],
        rows,
        groups=[*[""] * 4, *["Power, %"] * len(contrasts)],
        heads=2,
    )


def _plots(forecast: Forecast, task: str, prefix: str, target: float) -> Iterator[Plot]:
    for number, at in enumerate(_decisive(forecast, task), start=1):
        about = f"For {forecast.sizes[0].of(task)[at].name}. The grey line is the target."
        for name, title in {"participants": "Power by size", "cost": "Power by cost"}.items():
            figure = _curves(forecast, task, at, target, by_cost=name == "cost")
            yield Plot(
                f"{prefix}-power-by-{name}{f'-{number}' * (number > 1)}", title, about, figure
            )


def _curves(forecast: Forecast, task: str, at: int, target: float, *, by_cost: bool) -> Figure:
    figure = new_figure(2.6)
    axes = figure.subplots()
    by_cost = by_cost and all(size.cost.amount for size in forecast.sizes)
    for number, ceiling in enumerate(forecast.ceilings):
        sizes = [size for size in forecast.sizes if size.items == ceiling.items]
        places = [float(size.cost.amount) if by_cost else size.per_condition for size in sizes]
        powers = [100 * size.of(task)[at].power for size in sizes]
        look: dict[str, Any] = series(number)
        axes.plot(places, powers, label=f"{ceiling.items} items", clip_on=False, **look)
    axes.axhline(100 * target, color=MUTED, linewidth=0.7, zorder=1)
    axes.set(xscale="log", ylim=(0, 100), ylabel="Power (%)")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_locator(NullLocator())
    if by_cost:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.set_xlabel(f"Cost of the study ({forecast.sizes[0].cost.currency})")
    else:
        axes.set_xticks(sorted({size.per_condition for size in forecast.sizes}))
        axes.set_xlabel("Usable participants in each condition")
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=4, columnspacing=0.9, handletextpad=0.4)
    return figure

"""What a forecast means, in sentences, figures and a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from analysis.output import file_prefixes, publishing
from analysis.pages import render_page
from analysis.power.forecast import ContrastPower, Forecast, Size
from analysis.report import wording
from analysis.report.sections import Plot
from analysis.report.table import Cell, Table
from analysis.style import MUTED, new_figure, save_figure, series, styled
from protostudy.design import Design

NOTICE = "Simulated power: only as good as its assumptions"


def advice(forecast: Forecast, task: str, design: Design, target: float) -> Iterator[str]:
    """On the task's smallest assumed difference, which sets the size that the study needs."""
    hardest, items = forecast.sizes[0].tasks[task][0], design.items.per_participant
    gap = wording.number(100 * hardest.difference, "share", signed=True)
    yield f"For {hardest.b} − {hardest.a}, assumed to be {gap} points:"
    for size in forecast.sizes:
        if (size.per_condition, size.items) == (design.per_condition, items):
            yield f"As designed, {_described(size, task)}."
    enough = [size for size in forecast.sizes if size.tasks[task][0].power >= target]
    if enough:
        cheapest = min(enough, key=lambda size: (size.cost.amount, -size.tasks[task][0].power))
        yield f"The cheapest size tried that reaches {target:.0%}: {_described(cheapest, task)}."
    else:
        yield f"No size tried reaches {target:.0%}. Try larger --participants and --items."
    ceiling = min(forecast.ceilings, key=lambda ceiling: abs(ceiling.items - items))
    # Simulation is noisy, so a size in the table can come out above the ceiling.
    tried = [size.tasks for size in forecast.sizes if size.items == ceiling.items]
    most = max(tasks[task][0].power for tasks in (ceiling.tasks, *tried))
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
            lead, *sentences = advice(forecast, name, design, target)
            tasks.append(
                {"name": name, "lead": lead, "advice": sentences, "plots": plots, "table": table}
            )
        page = render_page(
            "power.html", title=forecast.title, notice=NOTICE, tasks=tasks, assumptions=assumptions
        )
        (new / "power.html").write_text(page, "utf-8")
        (new / "power.json").write_text(forecast.model_dump_json(indent=1) + "\n", "utf-8")
    return out / "power.html"


def power_table(forecast: Forecast, task: str, prefix: str, target: float) -> Table:
    def powers(contrasts: tuple[ContrastPower, ...]) -> list[Cell]:
        return [
            Cell(f"{100 * c.power:.0f}", 100 * c.power, strong=c.power >= target) for c in contrasts
        ]

    rows: list[list[str | Cell]] = []
    for ceiling in forecast.ceilings:
        items = Cell(str(ceiling.items), ceiling.items)
        for size in (size for size in forecast.sizes if size.items == ceiling.items):
            counts = [size.per_condition, size.participants]
            cost = Cell(f"{size.cost.amount:,.0f}", float(size.cost.amount))
            rows.append(
                [items, *(Cell(f"{n:,}", n) for n in counts), cost, *powers(size.tasks[task])]
            )
        rows.append([items, Cell("unlimited"), Cell(), Cell(), *powers(ceiling.tasks[task])])
    first = forecast.sizes[0]
    contrasts = [f"{contrast.b} − {contrast.a}" for contrast in first.tasks[task]]
    return Table(
        f"{prefix}-power",
        "Power and cost",
        f"Bold marks {target:.0%} or more. Participants and cost are the whole study’s.",
        ["Items", "Per condition", "Participants", f"Cost, {first.cost.currency}", *contrasts],
        rows,
        groups=[*[""] * 4, *["Power, %"] * len(contrasts)],
    )


def _described(size: Size, task: str) -> str:
    return (
        f"{size.per_condition:,} a condition with {size.items} items gives "
        f"{size.tasks[task][0].power:.0%} power, and costs {size.cost}"
    )


def _plots(forecast: Forecast, task: str, prefix: str, target: float) -> Iterator[Plot]:
    hardest = forecast.sizes[0].tasks[task][0]
    about = f"For {hardest.b} − {hardest.a}. The grey line is the target."
    for name, title in {"participants": "Power by size", "cost": "Power by cost"}.items():
        figure = _curves(forecast, task, target, by_cost=name == "cost")
        yield Plot(f"{prefix}-power-by-{name}", title, about, figure)


def _curves(forecast: Forecast, task: str, target: float, *, by_cost: bool) -> Figure:
    figure = new_figure(2.6)
    axes = figure.subplots()
    by_cost = by_cost and all(size.cost.amount for size in forecast.sizes)
    for number, ceiling in enumerate(forecast.ceilings):
        sizes = [size for size in forecast.sizes if size.items == ceiling.items]
        places = [float(size.cost.amount) if by_cost else size.per_condition for size in sizes]
        powers = [100 * size.tasks[task][0].power for size in sizes]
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

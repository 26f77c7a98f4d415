"""A grouping build's page: the test by nearest prototype, and a contact sheet of every group."""

from base64 import b64encode
from mimetypes import guess_type
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from analysis.output.pages import render_page
from analysis.output.style import MUTED, new_figure, save_figure, series, styled
from protostudy.bundle import Example, read_bundle, require_same_build
from protostudy.folders import StudyFolder
from protostudy.formats.group_run import NearestPrototype, group_run_file, read_group_run
from protostudy.helpers.tables import write_table


def draw_groups(folder: StudyFolder, out: Path) -> Path:
    """Write the page, its figure and its table into `out`, and return the page."""
    run, bundle = read_group_run(folder), read_bundle(folder)
    remedy = f"Run `protostudy build {folder.name}`."
    require_same_build(bundle, run.provenance, group_run_file(folder), remedy)

    def source(example: Example) -> str:
        file = folder.bundle / "images" / str(example.image)
        return f"data:{guess_type(file)[0]};base64,{b64encode(file.read_bytes()).decode()}"

    test = run.nearest_prototype
    with styled():
        figure = save_figure(error_figure(test), out / "nearest-prototype")
    means = {way: np.mean(runs, axis=0) for way, runs in test.errors.items()}
    errors = pd.DataFrame(means, index=list(test.counts))
    write_table(out / "nearest-prototype.csv", errors.round(6).reset_index(names="prototypes"))
    page = out / "groups.html"
    page.write_text(
        render_page(
            "groups.html",
            title=f"The groups of {folder.name}",
            run=run,
            bundle=bundle,
            figure=figure,
            errors=errors,
            source=source,
        ),
        "utf-8",
    )
    return page


def error_figure(test: NearestPrototype) -> Figure:
    figure = new_figure(2.4)
    axes = figure.subplots()
    for number, (way, runs) in enumerate(test.errors.items()):
        look: dict[str, Any] = series(number)
        axes.plot(test.counts, np.mean(runs, axis=0), label=way, **look)
        if len(runs) > 1:
            low, high = np.percentile(runs, [25, 75], axis=0)
            axes.fill_between(test.counts, low, high, color=look["color"], alpha=0.15, linewidth=0)
    axes.axhline(test.error_with_all, color=MUTED, linewidth=0.8, label=f"all {test.train:,}")
    axes.set(xscale="log", xlabel="Prototypes", ylabel="Error of the nearest prototype")
    axes.set_ylim(bottom=0)
    axes.set_xticks(test.counts, [f"{count:,}" for count in test.counts])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend()
    return figure

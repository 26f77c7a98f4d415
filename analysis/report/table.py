"""One table, written three ways: for the page, for LaTeX and for a spreadsheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import pandas as pd

from protostudy.helpers.tables import write_table

_LATEX = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # After a row's closing \\, a bracket or a star would be read as its argument.
        **{letter: f"{{{letter}}}" for letter in "[]*"},
        **dict.fromkeys([*map(chr, range(32)), "\x7f"], " "),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
        "÷": r"$\div$",
        "±": r"$\pm$",
        "α": r"$\alpha$",
    }
)


@dataclass(frozen=True)
class Cell:
    """A number as it is printed, and unrounded for the CSV file."""

    text: str = ""
    value: float | None = None
    bounds: tuple[float, float] | None = None
    bounds_text: str = ""
    strong: bool = False
    shade: float | None = None
    """From 0 to 1, on the page."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    groups: Sequence[str] = ()
    """For each column, a heading above its own. Neighbours with the same one share it."""
    heads: int = 1
    """The first columns say what a row is, and are repeated where the page splits the table."""
    page_rows: Sequence[int] | None = None
    page_columns: Sequence[int] | None = None
    """Where the page shows only some. The files have all."""
    footnotes: Mapping[str, str] = field(default_factory=dict)
    """By the mark that a cell bears."""

    def on_page(self) -> "Table":
        shown = self.part(self.page_rows, self.page_columns or range(len(self.header)))
        return replace(shown, caption=self._caption_over(shown.rows))

    def _caption_over(self, rows: Sequence[Sequence[str | Cell]]) -> str:
        marks = {cell.text for row in rows for cell in row if isinstance(cell, Cell)}
        notes = (f"{mark} {note}" for mark, note in self.footnotes.items() if mark in marks)
        return " ".join([self.caption, *notes])

    def part(self, rows: Sequence[int] | None, columns: Sequence[int]) -> "Table":
        kept = self.rows if rows is None else [self.rows[row] for row in rows]
        return Table(
            self.name,
            self.title,
            self.caption,
            header=[self.header[column] for column in columns],
            rows=[[row[column] for column in columns] for row in kept],
            groups=[self.groups[column] for column in columns] if self.groups else (),
            heads=sum(column < self.heads for column in columns),
        )

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[column], Cell) for row in self.rows) for column in columns]

    @property
    def spans(self) -> list[tuple[str, int]]:
        return [(group, len(list(columns))) for group, columns in groupby(self.groups)]

    def save(self, folder: Path, notice: str | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.name}.tex").write_text(self._latex(notice), "utf-8")
        frame = self._frame()
        if notice:
            frame.insert(frame.shape[1], "Notice", notice, allow_duplicates=True)
        write_table(folder / f"{self.name}.csv", frame)

    def _frame(self) -> pd.DataFrame:
        names, columns = [], []
        for index, title in enumerate(self.header):
            title = (
                f"{self.groups[index]}: {title}" if self.groups and self.groups[index] else title
            )
            cells = [row[index] for row in self.rows]
            bounds = [cell.bounds if isinstance(cell, Cell) else None for cell in cells]
            values = [cell.value if isinstance(cell, Cell) else cell for cell in cells]
            parts = {title: values} if not any(bounds) or set(values) != {None} else {}
            for end, word in enumerate(["low", "high"] if any(bounds) else []):
                parts[f"{title}, {word}"] = [pair[end] if pair else None for pair in bounds]
            names += list(parts)
            columns += [
                [f"{cell:.10g}" if isinstance(cell, float) else cell for cell in part]
                for part in parts.values()
            ]
        return pd.DataFrame(list(zip(*columns, strict=True)), columns=names, dtype=object)

    def _latex(self, notice: str | None) -> str:
        warning = rf"\textbf{{{latex(notice)}.}} " if notice else ""
        caption = self._caption_over(self.rows)
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{warning}{latex(self.title)}. {latex(caption)}}}",
            rf"\label{{tab:{self.name}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in self.numeric)}}}",
            r"\toprule",
            *self._latex_groups(),
            _latex_row(self.header),
            r"\midrule",
            *map(_latex_row, self.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _latex_groups(self) -> list[str]:
        titles, rules, column = [], "", 1
        for group, width in self.spans:
            titles.append(rf"\multicolumn{{{width}}}{{c}}{{{latex(group)}}}")
            rules += rf"\cmidrule(lr){{{column}-{column + width - 1}}}" if group else ""
            column += width
        return [" & ".join(titles) + r" \\", rules] if titles else []


def latex(text: str) -> str:
    return text.translate(_LATEX)


def _latex_row(cells: Sequence[str | Cell]) -> str:
    def written(cell: str | Cell) -> str:
        if isinstance(cell, str):
            return latex(cell)
        text = rf"\textbf{{{latex(cell.text)}}}" if cell.strong else latex(cell.text)
        return f"{text} {latex(cell.bounds_text)}".strip()

    return " & ".join(map(written, cells)) + r" \\"

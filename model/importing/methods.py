"""From the rows of the table of explanations to a bundle's methods."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, get_args

import pandas as pd

from model.data.pictures import PictureStore
from model.data.stimuli import Problems, table_stimuli
from model.importing.advice_table import AS_WRITTEN, EXAMPLES
from protostudy.advice import advice_in_the_making
from protostudy.advice.base import Advice
from protostudy.bundle import Example, Item, Method, Pick, Stimulus
from protostudy.design.pinned import compact_json, pinned
from protostudy.helpers.schema import Immutable
from protostudy.helpers.tables.numbers import read_numbers


@dataclass
class MethodReader:
    """Reads the methods of one table. The table's mistakes are added to `problems`."""

    items: Mapping[str, Item]
    untrimmed: Mapping[str, str]
    """Each item's text as its table has it."""
    store: PictureStore
    problems: Problems
    examples: dict[str, Example] = field(default_factory=dict)
    """Those that the methods show, by key."""

    def methods(self, table: pd.DataFrame) -> dict[str, Method]:
        shown = table["kind"] == EXAMPLES
        stimuli = table_stimuli(table[shown], self.problems.file, self.store, self.problems)
        table = table.assign(stimulus=pd.Series(stimuli, table.index[shown], object))
        # A method has a part for each candidate, or one part, whose candidate is empty.
        parts: dict[str, dict[str, Method]] = defaultdict(dict)
        cells = {("", item): text for item, text in self.untrimmed.items()}
        cells |= zip(
            zip(table["method"], table["item"], strict=True), table[AS_WRITTEN], strict=True
        )
        # Prose is read before the methods that are `of` it.
        for key, rows in table.groupby(["of", "method", "candidate", "kind"]):
            of, name, candidate, kind = map(str, key)
            methods = {name: Method(kind=kind, of=of or None)} | ({of: parts[of][""]} if of else {})
            advice = advice_in_the_making(name, methods)
            parts[name][candidate] = (
                self._of_rows(rows, advice, advice.row, cells)
                if advice.row
                else self._of_examples(rows)
            )
        return {
            name: own.get("") or Method(kind=next(iter(own.values())).kind, candidates=own)
            for name, own in sorted(parts.items())
        }

    def _of_examples(self, table: pd.DataFrame) -> Method:
        for column in ("rank", "score"):
            table[column] = read_numbers(table, column, self.problems.file)
        picks: dict[str, list[Pick]] = defaultdict(list)
        for row in table.sort_values(["rank", "score"], ascending=[True, False]).to_dict("records"):
            example = Example(**dict(row["stimulus"]), label=row["label"] or None)
            # The key is part of a study's version, so every release must give the same one.
            form = pinned(example, "sample.bundle.examples.*", defaults=True)
            key = sha256(compact_json(form).encode()).hexdigest()[:16]
            self.examples[key] = example
            score = None if pd.isna(row["score"]) else row["score"]
            picks[row["item"]].append(Pick(example=key, score=score, note=row["note"] or None))
        return Method(items={item: tuple(picks[item]) for item in self.items if item in picks})

    def _of_rows(
        self,
        table: pd.DataFrame,
        advice: Advice,
        row_type: type[Immutable],
        cells: Mapping[tuple[str, str], str],
    ) -> Method:
        """Advice other than examples. `cells` has each text as written, by any method and item."""
        kind, of, problems = advice.name, advice.method.of, self.problems
        figures = self._figures(table) if "image" in row_type.model_fields else {}
        found: dict[str, dict[Any, Immutable]] = defaultdict(dict)
        for line, values in self._values(table, kind, row_type, figures).items():
            item = str(table.at[line, "item"])
            try:
                if row := problems.validated(line, values, row_type):
                    found[item][line] = advice.from_table(
                        row, self.items[item], cells[of or "", item]
                    )
            except ValueError as error:
                problems.at(line, str(error), "")
        for item, rows in found.items():
            for index, fault in advice.check_rows(list(rows.values()), self.items[item]):
                problems.at(list(rows)[index], fault, "")
        credits = {n: {"credit": f.credit.model_dump()} for n, f in figures.items() if f.credit}
        stored = {
            item: tuple(
                row.model_dump(mode="json", exclude_none=True) | credits.get(line, {})
                for line, row in found[item].items()
            )
            for item in self.items
            if item in found
        }
        return Method(kind=kind, rows=stored, of=of)

    def _figures(self, table: pd.DataFrame) -> dict[Any, Stimulus]:
        """By line, for the rows that name a picture."""
        given = table[table["image"] != ""]
        # A sharper picture than the item's would show the detail to some conditions only.
        beside_pictures = any(self.items[item].image for item in given["item"])
        store = self.store if beside_pictures else self.store.at_full_size()
        stimuli = table_stimuli(given, self.problems.file, store, self.problems)
        return dict(zip(given.index, stimuli, strict=True))

    def _values(
        self,
        table: pd.DataFrame,
        kind: str,
        row_type: type[Immutable],
        figures: Mapping[Any, Stimulus],
    ) -> dict[Any, dict[Any, Any]]:
        """By line, the filled cells of each row that has all the cells that it needs."""
        fields = row_type.model_fields
        cells = table[list(fields)].astype(object).where(table != "")
        for column, declared in fields.items():
            if {int, float} & {declared.annotation, *get_args(declared.annotation)}:
                cells[column] = read_numbers(table, column, self.problems.file)
        required = [column for column, declared in fields.items() if declared.is_required()]
        for column in required:
            lines = cells.index[cells[column].isna()]
            cause = f"The {column} is empty, and every row of {kind} needs one."
            for line in lines[:1] if len(lines) == len(cells) else lines:
                self.problems.at(line, cause, f"Fill in a column named {column!r}.")
        for line, figure in figures.items():
            cells.at[line, "image"] = figure.image
        return {
            line: {column: value for column, value in row.items() if pd.notna(value)}
            for line, row in cells.dropna(subset=required).to_dict("index").items()
        }

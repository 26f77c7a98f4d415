"""Running a study's `outcomes.py` over its export.

Only the researcher's own commands do this. The server never runs a study's Python.
"""

import ast
import json
import math
import runpy
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from protostudy.errors import UserError
from protostudy.export import Export
from protostudy.folders import StudyFolder
from study.definition.outcomes import FILE_NAME, declared_outcomes

Arguments = tuple[dict[Any, Any], list[dict[Any, Any]]]
"""The two arguments of an outcome's function: a row of `responses.csv`, and its events."""

_MOST_FRAMES = 5


def with_outcomes(export: Export) -> Export:
    """The export with a column `outcome:NAME` for each function in its study's `outcomes.py`."""
    file = StudyFolder.named(export.manifest.study).path / FILE_NAME
    if not (declared := declared_outcomes(file)):
        return export
    try:
        defined = runpy.run_path(str(file), run_name=file.stem)
    except (Exception, SystemExit) as error:
        raise _failure(error, file, "Loading the file failed") from None
    trials = list(_trials(export))
    columns = {
        column: [_cell(defined[source.name], trial, source, file) for trial in trials]
        for column, source in declared.items()
    }
    meanings = {
        column: (ast.get_docstring(source) or "").partition("\n")[0].strip()
        for column, source in declared.items()
    }
    return add_outcomes(export, columns, meanings)


def add_outcomes(
    export: Export, columns: Mapping[str, list[str]], meanings: Mapping[str, str]
) -> Export:
    described = {**export.manifest.outcomes, **meanings}
    return replace(
        export,
        responses=export.responses.assign(**columns).astype(dict.fromkeys(columns, str)),
        manifest=export.manifest.model_copy(update={"outcomes": described}),
    )


def _trials(export: Export) -> Iterator[Arguments]:
    events = defaultdict(list)
    for event in export.events.to_dict("records"):
        event["data"] = json.loads(event["data"] or "null")
        event["seconds"] = float(event["seconds"]) if event["seconds"] else None
        events[event["participant"], event["position"]].append(event)
    formats = {task.name: task.answer_format(export.sample.bundle) for task in export.design.tasks}
    for row in export.responses.to_dict("records"):
        row |= {
            key: formats[row["task"]].from_cell(row[key]) for key in ("response", "first_response")
        }
        yield row, events[row["participant"], row["position"]]


def _cell(
    function: Callable[..., object], trial: Arguments, source: ast.FunctionDef, file: Path
) -> str:
    row, _ = trial
    where = f"for participant {row['participant']} and item {row['item']!r}"
    try:
        # A function that sorts a response in place must not change what the next one gets.
        value = function(*deepcopy(trial))
    except (Exception, SystemExit) as error:
        raise _failure(error, file, f"{source.name}() failed {where}", source.lineno) from None
    if value is None:
        return ""
    if not isinstance(value, Real | Decimal | np.bool_) or _is_too_large(value):
        raise UserError(
            f"{source.name}() returned {value!r:.80} {where}.",
            file=file,
            place=f"line {source.lineno}",
            remedy="Return one finite number, or None where the outcome does not apply.",
        )
    return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")


def _is_too_large(value: Any) -> bool:
    try:
        return math.isinf(value)
    except OverflowError:
        return True


def _failure(error: BaseException, file: Path, what: str, line: int | None = None) -> UserError:
    """The error at the researcher's innermost line, with a traceback of their own file only."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == str(file)][-_MOST_FRAMES:]
    line = own[-1].lineno if own else line or getattr(error, "lineno", None)
    trace = "".join(f"\n  line {frame.lineno}, in {frame.name}: {frame.line}" for frame in own)
    return UserError(
        f"{what}, with {type(error).__name__}: {str(error).rstrip('.'):.300}.",
        file=file,
        place=f"line {line}" if line else None,
        remedy=f"Correct the file, and run the command again.{trace}",
    )

"""A record's values as participants see them, and the way back to what its classifier takes."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from protostudy.bundle import Bundle, Provenance
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import Immutable, load_json
from protostudy.helpers.text import finite_number

FIELDS_FILE = "fields.json"

_DIGITS = 6
_MISSING = "–"

Value = bool | int | float | str
_TRUTHS: dict[str, Value] = {"True": True, "False": False}


def as_shown(value: Any) -> str:
    if pd.isna(value):
        return _MISSING
    if isinstance(value, float):
        return np.format_float_positional(value, _DIGITS, fractional=abs(value) >= 1, trim="-")
    return str(value).strip()


class FieldType(Immutable):
    dtype: str
    """As pandas names it."""
    values: dict[str, Value] = {}
    """Those that are shown otherwise than they are, such as " Private". Of a category, all."""
    ordered: bool = False

    def column(self, shown: str) -> "pd.Series[Any]":
        """A column of the one value. Raises `ValueError` if the field cannot hold it."""
        value = self.values.get(shown, np.nan if shown in (_MISSING, "") else shown)
        if self.dtype == "category":
            if shown not in self.values and not pd.isna(value):
                raise ValueError("It is not one of the categories.")
            kind = pd.CategoricalDtype(list(self.values.values()), self.ordered)
            return pd.Series([value], dtype=kind)
        if is_bool_dtype(self.dtype):
            if not isinstance(value := _TRUTHS.get(shown, value), bool | float):
                raise ValueError("It is neither True nor False.")
            return pd.Series([value], dtype=self.dtype if isinstance(value, bool) else "boolean")
        if not is_numeric_dtype(self.dtype):
            return pd.Series([value], dtype=self.dtype)
        if (number := finite_number(value) if isinstance(value, str) else value) is None:
            raise ValueError("It is not a number.")
        # A cast would turn 2.5 into 2, and 300 into 44.
        with np.errstate(all="ignore"):
            fits = not is_integer_dtype(self.dtype) or (
                np.array(number).astype(self.dtype.lower().partition("[")[0]) == number
            )
            return pd.Series([number], dtype=self.dtype if fits else "float64")


class Fields(Immutable):
    """`run/fields.json`"""

    format: int = 1
    provenance: Provenance
    types: dict[str, FieldType]


def field_types(table: pd.DataFrame) -> dict[str, FieldType]:
    return {str(name): _type_of(column) for name, column in table.items()}


def read_field_types(folder: StudyFolder, bundle: Bundle) -> dict[str, FieldType]:
    """As `explain` noted them or, for a bundle from elsewhere, as the items' values suggest."""
    if (file := folder.run / FIELDS_FILE).exists():
        noted = load_json(file, Fields, if_missing="Explain the classifier again.")
        if noted.provenance == bundle.provenance:
            return noted.types
    names = {name: None for item in bundle.items for name in item.record}
    return {n: _guessed({item.record.get(n, "") for item in bundle.items}) for n in names}


def _type_of(column: "pd.Series[Any]") -> FieldType:
    if isinstance(kind := column.dtype, pd.CategoricalDtype):
        values = {as_shown(value): _plain(value) for value in kind.categories}
        return FieldType(dtype="category", values=values, ordered=bool(kind.ordered))
    if is_numeric_dtype(kind):
        return FieldType(dtype=str(kind))
    # Of " a" and "a", which are shown alike, the more common comes last.
    values = {as_shown(v): _plain(v) for v in column.value_counts(ascending=True).index}
    misleading = {k: v for k, v in values.items() if k != v or k in (_MISSING, "")}
    return FieldType(dtype=str(kind), values=misleading)


def _plain(value: Any) -> Value:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Value) and value not in (np.inf, -np.inf) else as_shown(value)


def _guessed(shown: Collection[str]) -> FieldType:
    given = set(shown) - {_MISSING, ""}
    if given and given <= _TRUTHS.keys():
        return FieldType(dtype="bool")
    if all(finite_number(value) is not None for value in given):
        return FieldType(dtype="float64")
    return FieldType(dtype="object")

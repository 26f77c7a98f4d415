"""Values in a user's table that differ only in how they were typed."""

import re
from collections.abc import Iterator
from unicodedata import normalize

import pandas as pd


def loosely(value: str) -> str:
    """One form for spellings that differ in case, spacing, Unicode form, or a last . or .0."""
    return re.sub(r"\.0*$|,0+$", "", " ".join(normalize("NFKC", value).casefold().split()))


def lookalikes(cells: "pd.Series[str]") -> Iterator[str]:
    """A warning for each respelling in a column. It may be meant, as in the letters a and A."""
    first: dict[str, str] = {}
    for line, cell in cells.drop_duplicates().items():
        if (other := first.setdefault(loosely(cell), cell)) != cell:
            yield (
                f"The {cells.name} {cell!r} on line {line} is kept apart from {other!r}. "
                "If they are the same, write them alike."
            )

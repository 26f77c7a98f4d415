"""The form in which settings and stimuli are hashed, which no later release may change.

`format_1.json` has each table of the first release, by its place, with its keys in their order
and their defaults (null where there is none). It is never edited. A later key follows those, in
alphabetical order, and only where it differs from its default. So adding a key, or moving one
within or between classes, changes no hash.
"""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from protostudy.helpers.money import Money

FORMAT_1: dict[str, dict[str, Any]] = json.loads(
    Path(__file__).with_name("format_1.json").read_text("utf-8")
)
PROVENANCE = "sample.bundle.provenance"
"""How a bundle was made, which no participant meets."""

_WORDS = "settings.words"
_UNORDERED = {"settings.words.labels"}


def pinned(
    record: BaseModel, place: str, *, defaults: bool, without: Collection[str] = ()
) -> dict[str, Any]:
    """`record` as plain data, with or without those keys of format 1 that have their `defaults`.

    `place` is the record's in `FORMAT_1`, and `without` has the places to leave out.
    """

    def table(record: BaseModel, place: str) -> dict[str, Any]:
        first, fields, form = FORMAT_1.get(place, {}), type(record).model_fields, {}
        for key in (*first, *sorted(fields.keys() - first.keys())):
            if f"{place}.{key}" in without or key not in fields:
                continue
            given = getattr(record, key)
            built_in = given == fields[key].default
            # Neither a newer file format nor a reworded built-in phrase makes another study.
            unchanged = key in first and (key == "format" or (place == _WORDS and built_in))
            value = first[key] if unchanged else plain(given, f"{place}.{key}")
            if (defaults or value != first[key]) if key in first else not built_in:
                form[key] = value
        return form

    def plain(value: object, place: str) -> Any:
        match value:
            case str() | int() | float() | None:
                return value
            case Money() if value.amount == round(value.amount, 2):
                return f"{value.amount:.2f} {value.currency}"
            case BaseModel():
                return table(value, place)
            case dict():
                keys = sorted(value) if place in _UNORDERED else value
                return {key: plain(value[key], f"{place}.*") for key in keys}
            case tuple() | list():
                return [plain(inner, place) for inner in value]
        return str(value)

    return table(record, place)


def compact_json(form: object) -> str:
    return json.dumps(form, separators=(",", ":"), ensure_ascii=False)

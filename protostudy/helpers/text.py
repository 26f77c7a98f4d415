"""Filling in and joining text."""

import re
from collections.abc import Sequence

VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def fill(text: str, **values: object) -> str:
    """Fill each `{{ name }}` that has a value. Nothing in `text` is evaluated."""
    return VARIABLE.sub(lambda found: str(values.get(found[1], found[0])), text)


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    quoted = ", ".join(map(repr, names[:most]))
    return f"{quoted} and {len(names) - most} more" if len(names) > most else quoted

"""Folders of alternatives, in which adding a file adds a variant."""

import pkgutil
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, ClassVar, TypeVar, cast

from pydantic import BaseModel, GetPydanticSchema, create_model
from pydantic_core import core_schema


class Variant:
    """One of a folder's alternatives. It is named after its file."""

    name: ClassVar[str]
    rank: ClassVar[int] = 50
    """Variants are listed by rank, and then by name."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = cls.__module__.rpartition(".")[2]


V = TypeVar("V", bound=Variant)
M = TypeVar("M", bound=BaseModel)


def discover(package: str, base: type[V]) -> dict[str, type[V]]:
    """By name, the subclass of `base` that each module of `package` but `base*.py` defines."""
    found: list[Any] = [
        value
        for entry in pkgutil.iter_modules(import_module(package).__path__)
        if not entry.name.startswith("base")
        for module in [import_module(f"{package}.{entry.name}")]
        for value in vars(module).values()
        if isinstance(value, type)
        and base in value.__mro__[1:]
        and value.__module__ == module.__name__
    ]
    return {variant.name: variant for variant in sorted(found, key=lambda v: (v.rank, v.name))}


def extended_by(extras: Iterable[type[BaseModel] | None]) -> Callable[[type[M]], type[M]]:
    """Give a table of settings the keys that variants declare, after its own."""

    def extend(table: type[M]) -> type[M]:
        bases: Any = (*reversed(dict.fromkeys(filter(None, extras))), table)
        extended = create_model(
            table.__name__, __base__=bases, __doc__=table.__doc__, __module__=table.__module__
        )
        return cast(type[M], extended)

    return extend


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """Annotates a text setting as a `Literal` would, with names that are known only at run time."""
    known = list(names)
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(known))

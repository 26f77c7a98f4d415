"""The advice in rows that a study's conditions show, and the Markdown in it."""

from collections.abc import Iterable, Iterator

from protostudy.advice.base import Advice
from protostudy.bundle import Bundle, Item
from protostudy.design.conditions import Condition
from protostudy.design.sample import Sample
from protostudy.design.settings import Design


def advice_in_rows(conditions: Iterable[Condition], bundle: Bundle) -> dict[str, Advice]:
    """By method. Lists of examples and the built-in panels have no rows."""
    return {a.source: a for condition in conditions for a in condition.advice(bundle) if a.row}


def every_panel(design: Design, sample: Sample) -> Iterator[tuple[Advice, Item, str | None]]:
    """Each method in rows, with each item and each candidate."""
    for advice in advice_in_rows(design.conditions.values(), sample.bundle).values():
        for item in sample.bundle.items:
            for candidate in (None, *advice.method.candidates):
                yield advice, item, candidate


def advice_in_markdown(design: Design, sample: Sample) -> Iterator[tuple[str, str, str]]:
    """The method, item and content of each Markdown text."""
    for advice, item, candidate in every_panel(design, sample):
        if text := advice.markdown(item, candidate):
            yield advice.source, item.id, text

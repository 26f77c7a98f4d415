"""Edited copies, each shown beside its original. The advice is about the original."""

from collections.abc import Iterator, Sequence

from protostudy.advice.base import Advice
from protostudy.bundle import Bundle, Item, Method
from protostudy.sources.base import Misfit, Source
from protostudy.trial import Trial


class Copies(Source):
    columns = {
        "original": "The id of the item that this one edits. The advice was about that one.",
        "original_prediction": "The model's answer on the original, which was shown.",
        "original_confidence": "Its probability for that answer, if some condition shows it.",
    }

    def check_bundle(self, bundle: Bundle, kind: str, blocks: int) -> Iterator[Misfit]:
        yield from super().check_bundle(bundle, kind, blocks)
        if not any(item.original for item in bundle.items):
            cause = f"A {kind} task needs edited copies, and no item has an original."
            yield "kind", cause, "Import items whose `original` is the id of the item they edit."

    def showable(self, bundle: Bundle, methods: Sequence[Method]) -> set[str]:
        """An original's answer is shown beside its copy, so it cannot also be asked for."""
        explained = super().showable(bundle, methods)
        copies = {item.id for item in bundle.items if item.original in explained}
        return copies - {item.original for item in bundle.items}

    def original(self, item: Item) -> str | None:
        return item.original

    def export(self, trial: Trial, advice: Sequence[Advice]) -> dict[str, object]:
        original = self.advised(trial).item
        values = original.id, original.prediction, original.confidence
        return dict(zip(self.columns, values, strict=True))

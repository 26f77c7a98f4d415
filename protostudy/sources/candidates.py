"""Items whose advice is about each of their candidate labels."""

from collections.abc import Iterator, Sequence
from random import Random

from protostudy.bundle import Bundle, Item, Method
from protostudy.sources.base import Misfit, Share, Source


class Candidates(Source):
    option = "candidate"
    advice_phrase = "{} for each candidate"

    def check_bundle(self, bundle: Bundle, kind: str, blocks: int) -> Iterator[Misfit]:
        yield from super().check_bundle(bundle, kind, blocks)
        for item in bundle.items:
            own = {name: method.candidates_of(item) for name, method in bundle.methods.items()}
            if not (own and all(own.values())):
                continue  # It is never drawn.
            wanted = dict.fromkeys([item.truth, *_labels(item, bundle)])
            lacking = [(name, label) for name in own for label in wanted if label not in own[name]]
            if lacking or len(wanted) < 2:
                what = "Method {!r} lacks its candidate {!r}".format(*lacking[0]) if lacking else ""
                cause = f"Item {item.id!r}: {what or 'It has one candidate only'}."
                yield "kind", cause, "Give every method rows for the truth and the same others."
                return

    def check_method(self, name: str, bundle: Bundle, kind: str) -> Iterator[Misfit]:
        if not bundle.methods[name].candidates:
            cause = f"The method {name!r} explains items, and not their candidates."
            yield "show", cause, "Import its rows with a column `candidate`."

    def showable(self, bundle: Bundle, methods: Sequence[Method]) -> set[str]:
        return {item.id for item in bundle.items if all(m.candidates_of(item) for m in methods)}

    def candidates(self, bundle: Bundle, share: Share, rng: Random) -> dict[str, tuple[str, ...]]:
        """They are shuffled for each item, so a candidate's position says nothing."""
        labels = {item.id: _labels(item, bundle) for item in bundle.items}
        return {item: tuple(rng.sample(own, len(own))) for item, own in labels.items()}


def _labels(item: Item, bundle: Bundle) -> list[str]:
    explained = (label for m in bundle.methods.values() for label in m.candidates_of(item))
    return sorted({*(item.options or explained)})

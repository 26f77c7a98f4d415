"""Items that are each shown with two of a condition's methods, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from random import Random

from protostudy.advice.base import Advice
from protostudy.answers.base import AnswerFormat
from protostudy.bundle import Bundle
from protostudy.sources.base import Misfit, Panels, Share, Source
from protostudy.timings.base import Timing
from protostudy.trial import Trial

Pair = tuple[str, ...]


class Pairs(Source):
    advice_phrase = "{}, shown two at a time, with pairs and sides balanced"
    screen_note = "On a narrow screen, a comparison’s first side is above its second."
    compares_methods = rotates = True
    columns = {
        "left": "The method that was shown first: on the left, above on a narrow screen, and on "
        "the right in a language that is written from there.",
        "right": "The method that was shown second.",
        "left_length": "The characters in the first method's text, if it has one.",
        "right_length": "The characters in the second method's text, if it has one.",
    }

    def check_task(
        self, answer: AnswerFormat | None, advised_phases: Sequence[bool], order: str
    ) -> Iterator[Misfit]:
        if not all(advised_phases):
            cause = "In a phase without advice, there would be nothing to compare."
            yield "phases", cause, "Remove `advice = false`."

    def check_condition(self, panels: Panels, timing: Timing) -> Iterator[Misfit]:
        for name in (name for name, kind in panels if kind):
            yield "show", f"Only the bundle's methods can be compared, not {name!r}.", "Remove it."
        if len(panels) < 2:
            yield "show", "A comparison needs two or more methods.", 'Write `show = ["A", "B"]`.'
        elif timing.name != "at_once":
            yield "reveal", "Nobody can compare two sides before seeing them.", "Remove the key."

    def candidates(self, bundle: Bundle, share: Share, rng: Random) -> dict[str, Pair]:
        """The items take the pairs by turns. An arm's second participant gets the first one's
        pairs with the sides swapped, and the third starts one pair further on."""
        methods = Random(share.seed).sample(share.methods, len(share.methods))
        # The pairs of one sum have no method in common, so any run of them is even in methods.
        indices = sorted(combinations(range(len(methods)), 2), key=lambda p: sum(p) % len(methods))
        pairs = [(methods[one], methods[other]) for one, other in indices]
        start, swapped = divmod(share.draw, 2)
        found: dict[str, Pair] = {}
        for items in (share.scored, share.spare):
            ordered = sorted(items, key=lambda item: Random(f"{share.seed} {item}").random())
            own = _sided([pairs[(start + n) % len(pairs)] for n in range(len(ordered))])
            found |= {i: p[::-1] if swapped else p for i, p in zip(ordered, own, strict=True)}
        return found

    def shown(self, advice: Sequence[Advice], trial: Trial) -> list[Advice]:
        return [each for method in trial.candidates for each in advice if each.source == method]

    def advised(self, trial: Trial) -> Trial:
        """Each side's advice is about the item itself."""
        return replace(trial, candidates=())

    def export(self, trial: Trial, advice: Sequence[Advice]) -> dict[str, object]:
        lengths = (len(each.passage(trial.item)) or None for each in advice)
        return dict(zip(self.columns, (*trial.candidates, *lengths), strict=True))


def _sided(pairs: Sequence[Pair]) -> list[Pair]:
    """Turn the pairs so that each pair, and each method, is on either side equally often, or
    as nearly as an odd number allows."""
    first = {pair: pair for pair in pairs}
    # A pair's trials take turns, so only the pairs with one left over can tip a method's count.
    # Along a path through those, each method is on the right once, and then on the left.
    odd = [pair for pair, times in Counter(pairs).items() if times % 2]
    while odd:
        degrees = Counter(method for pair in odd for method in pair)
        left = max(degrees, key=lambda method: degrees[method] % 2)
        while pair := next((pair for pair in odd if left in pair), None):
            odd.remove(pair)
            first[pair] = pair if pair[0] == left else pair[::-1]
            left = first[pair][1]
    sided = []
    for pair in pairs:
        sided.append(first[pair])
        first[pair] = first[pair][::-1]
    return sided

"""A text whose words can be marked, and the ways to say which: numbers, offsets and phrases."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from html import unescape
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple, Self
from unicodedata import category, normalize

from markupsafe import Markup

from protostudy.helpers.formats import Part, Shown, Wrapped, formatted, visible_words
from protostudy.helpers.markdown import Html
from protostudy.helpers.words import UNSPACED

Offsets = Sequence[Sequence[int]]
"""Each span's start and end, in code points of the text as it is stored."""

_LETTER = rf"[^\W_{UNSPACED}]"
_NO_BREAK = rf"(?!(?<={_LETTER}){_LETTER})"
"""Anywhere but between two letters of a word."""


class Word(NamedTuple):
    start: int
    end: int
    shown: str
    """Without Markdown's signs. A formula or a picture is as it was written."""


class Markable:
    """Its words are numbered from 0."""

    def __init__(self, text: str, format: Shown, pictures: Mapping[str, str]) -> None:
        self.text, self.format, self._pictures = text, format, pictures
        self.words = _words(text, format, tuple(pictures.items()))

    def html(self, wrapper: Callable[[int, Part], Markup], inner: Sequence[Wrapped] = ()) -> Html:
        """`wrapper` gets each word's number, with each part of that word. The `inner` spans, such
        as highlights, are cut where they cross a word's edge."""
        words = [Wrapped(w.start, w.end, partial(wrapper, n)) for n, w in enumerate(self.words)]
        return formatted(self.text, self.format, _nested(inner, words), self._pictures)

    def offsets(self, numbers: Collection[int]) -> list[list[int]]:
        """Words that follow one another make one span."""
        return [[self.words[run[0]].start, self.words[run[-1]].end] for run in _runs(numbers)]

    def touched(self, spans: Offsets) -> frozenset[int]:
        """The words of which any character is in a span."""
        return _touched([word[:2] for word in self.words], spans)

    def phrases(self, numbers: Collection[int]) -> list[str]:
        """One for each span, on one line."""
        return ["".join(self._spaced(run)).lstrip() for run in _runs(numbers)]

    def find(self, phrases: str) -> frozenset[int]:
        """The words of `phrases`, which are separated by |. Raises `ValueError` unless each
        stands in the text exactly once."""
        pieces = [normalize("NFC", piece) for piece in self._spaced(range(len(self.words)))]
        shown, ends = "".join(pieces), accumulate(map(len, pieces))
        places = [(end - len(piece.lstrip()), end) for piece, end in zip(pieces, ends, strict=True)]
        spans = []
        for written in filter(str.strip, phrases.split("|")):
            phrase = " ".join(normalize("NFC", written).split())
            found = list(re.finditer(f"{_NO_BREAK}(?=({re.escape(phrase)}){_NO_BREAK})", shown))
            if len(found) != 1:
                where = f"in the text {len(found)} times" if found else "not in the text"
                raise ValueError(f"{phrase!r:.60} is {where}")
            spans.append(found[0].span(1))
        return _touched(places, spans)

    def _spaced(self, run: Sequence[int]) -> Iterable[str]:
        """Each word, after a space if it has any before it."""
        for number in run:
            start, _, shown = self.words[number]
            gap = self.text[self.words[number - 1].end : start] if number else ""
            yield f" {shown}" if re.search(r"[\s|]", gap) else shown


class Marking(str):
    """The target of marked words. It reads as the reference's spans, and knows their text."""

    text: Markable
    reference: frozenset[int]
    in_words: str
    """The reference, as participants are told it."""

    def __new__(cls, text: Markable, reference: frozenset[int], in_words: str) -> Self:
        target = super().__new__(cls, json.dumps(text.offsets(reference)))
        target.text, target.reference, target.in_words = text, reference, in_words
        return target


@lru_cache(maxsize=256)
def _words(text: str, format: Shown, pictures: tuple[tuple[str, str], ...]) -> Sequence[Word]:
    places = visible_words(text, format, dict(pictures))
    shown = [""] * len(places)

    def note(number: int, part: Part) -> Markup:
        whole = "<" in part.html
        shown[number] += text[slice(*places[number])] if whole else unescape(str(part.html))
        return part.html

    spans = [Wrapped(*place, partial(note, number)) for number, place in enumerate(places)]
    formatted(text, format, spans, dict(pictures))
    return tuple(
        Word(*place, " ".join(word.split()))
        for place, word in zip(places, shown, strict=True)
        # Nobody could mark a lone sign of direction, or a space without width.
        if any(category(sign) not in ("Cf", "Cc", "Mn") for sign in word)
    )


def _nested(*layers: Sequence[Wrapped]) -> Sequence[Wrapped]:
    """Spans that do not overlap, each wrapped as the layers have it. The first is innermost."""
    edges = sorted({edge for layer in layers for span in layer for edge in span[:2]})
    around: dict[tuple[int, int], list[Wrapped]] = defaultdict(list)
    for span in chain(*layers):
        own = edges[bisect_left(edges, span.start) : bisect_right(edges, span.end)]
        for piece in pairwise(own):
            around[piece].append(span)
    begun: set[Wrapped] = set()

    def wrap(start: int, end: int, part: Part) -> Markup:
        html = part.html
        for span in around[start, end]:
            html = span.wrapper(Part(html, span not in begun, part.last and end == span.end))
            begun.add(span)
        return html

    return [Wrapped(*piece, partial(wrap, *piece)) for piece in around]


def _runs(numbers: Collection[int]) -> list[list[int]]:
    together = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in run] for _, run in together]


def _touched(words: Offsets, spans: Offsets) -> frozenset[int]:
    starts, ends = [word[0] for word in words], [word[1] for word in words]
    return frozenset(
        number
        for start, end in spans
        for number in range(bisect_right(ends, start), bisect_left(starts, end))
    )

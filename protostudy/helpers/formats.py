"""A text as participants see it in its format, with any spans of it wrapped."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from protostudy.helpers.markdown import Html, in_runs, render_chat
from protostudy.helpers.source_map import Run
from protostudy.helpers.words import WORD

Format = Literal["text", "markdown"]
"""What a table's `format` column can say."""
Shown = Format | Literal["basic"] | None
"""None is text. Prose without a format is `basic`: Markdown without maths, colours or notes."""


class Part(NamedTuple):
    """As much of a span as lies between two tags."""

    html: Markup
    first: bool
    last: bool


class Wrapped(NamedTuple):
    start: int
    end: int
    wrapper: Callable[[Part], Markup]


def formatted(
    text: str,
    format: Shown,
    spans: Sequence[Wrapped] = (),
    pictures: Mapping[str, str] | None = None,
) -> Html:
    """HTML in which what is visible of each span of `text` is wrapped. Spans must not overlap.

    A formula or a picture is wrapped whole, by the first span that touches it.
    """
    if not spans and format in ("basic", "markdown"):
        return render_chat(text, pictures or {}, full=format == "markdown")
    spans = sorted((span for span in spans if span.start < span.end), key=lambda span: span.start)
    divided = _divided(_runs(text, format, pictures), spans)
    parts = [
        (number, "".join(html for _, html in same))
        for number, same in groupby(divided, key=lambda part: part[0])
    ]
    counts, seen, html = Counter(number for number, _ in parts), Counter[int](), []
    for number, inner in parts:
        if number is None:
            html.append(inner)
        else:
            seen[number] += 1
            part = Part(Markup(inner), seen[number] == 1, seen[number] == counts[number])
            html.append(escape(spans[number].wrapper(part)))
    return Html("".join(html))


def visible_words(
    text: str, format: Shown, pictures: Mapping[str, str] | None = None
) -> list[tuple[int, int]]:
    """The start and end in `text` of each word that is shown, in order. A formula is one word."""
    words, shown, offsets = [], [], list[int]()
    for run in _runs(text, format, pictures):
        if isinstance(run, Run) and not run.whole:
            shown.append(run.shown)
            offsets += range(run.start, run.end)
        elif isinstance(run, Run) or re.search(r"\n|^\s|\s$|<pre", run):
            words += [(run.start, run.end)] if isinstance(run, Run) else []
            shown.append("\n")
            offsets.append(-1)
    found = WORD.finditer("".join(shown))
    return sorted([*words, *((offsets[w.start()], offsets[w.end() - 1] + 1) for w in found)])


def _runs(text: str, format: Shown, pictures: Mapping[str, str] | None) -> Sequence[str | Run]:
    if format in ("basic", "markdown"):
        return in_runs(text, pictures or {}, full=format == "markdown")
    return [Run(0, len(text), text)]


def _divided(
    runs: Sequence[str | Run], spans: Sequence[Wrapped]
) -> Iterator[tuple[int | None, str]]:
    """The HTML in pieces, each with the number of the span that it is in."""
    ends = [span.end for span in spans]
    for run in runs:
        if not isinstance(run, Run):
            yield None, run
            continue
        at, number = run.start, bisect_right(ends, run.start)
        if run.whole:
            touched = number < len(spans) and spans[number].start < run.end
            yield number if touched else None, run.shown
            continue
        while at < run.end:
            start, end, _ = spans[number] if number < len(spans) else (run.end, run.end, None)
            inside, until = start <= at, min(run.end, end if start <= at else start)
            yield number if inside else None, escape(run.shown[at - run.start : until - run.start])
            at, number = max(at, until), number + inside

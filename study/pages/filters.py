"""The filters that the templates of a trial use, in a page and in a document."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markupsafe import Markup

from protostudy.helpers.formats import formatted
from protostudy.helpers.markdown import Html, render_option
from protostudy.helpers.text_layout import direction_of, is_laid_out, mixes_directions


def direction(text: str) -> Markup:
    """The `dir` attribute, unless the page's own is to hold."""
    found = direction_of(text)
    return Markup(' dir="{}"').format(found) if found else Markup()


def written(text: str) -> Markup:
    """The attributes of an element that shows `text` with its own spaces, lines and direction."""
    look = 'class="written laid-out" tabindex="0"' if is_laid_out(text) else 'class="written"'
    return Markup(f" {look}") + direction(text)


def quotes(text: str, options: tuple[str, ...]) -> bool:
    """Whether a text has one of these options in it, with markup to render."""
    return any(html for _, html in with_options(text, options))


def with_options(text: str, options: tuple[str, ...]) -> Iterator[tuple[str, Html | None]]:
    """The parts of a text, with the HTML of each that is one of these Markdown options."""
    pattern = _marked_up(options)
    for number, part in enumerate(pattern.split(text) if pattern else [text]):
        yield part, render_option(part) if number % 2 else None


@lru_cache(maxsize=1024)
def _marked_up(options: tuple[str, ...]) -> re.Pattern[str] | None:
    found = [each for each in options if render_option(each).line.unescape() != each]
    longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    return re.compile(f"({longest_first})") if found else None


_ALL = direction, formatted, mixes_directions, quotes, with_options, written
FILTERS = {each.__name__: each for each in _ALL}

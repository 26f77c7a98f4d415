"""The filters that the templates of a trial use, in a page and in a document."""

from markupsafe import Markup

from protostudy.helpers.formats import formatted
from protostudy.helpers.text_layout import direction_of, is_laid_out, mixes_directions


def direction(text: str) -> Markup:
    """The `dir` attribute, unless the page's own is to hold."""
    found = direction_of(text)
    return Markup(' dir="{}"').format(found) if found else Markup()


def written(text: str) -> Markup:
    """The attributes of an element that shows `text` with its own spaces, lines and direction."""
    look = 'class="written laid-out" tabindex="0"' if is_laid_out(text) else 'class="written"'
    return Markup(f" {look}") + direction(text)


FILTERS = {each.__name__: each for each in (direction, formatted, written, mixes_directions)}

"""Self-contained HTML pages, and the R script, from the templates in `report/`."""

import re

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from analysis.report.panels import breakable, panels
from protostudy import __version__
from protostudy.folders import TEMPLATES
from protostudy.helpers.text import in_reading_order

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES / "report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def _r_string(text: str) -> str:
    """In ASCII, so that it reads the same in any locale, and cannot end its line or its quotes."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda c: f"\\U{{{ord(c[0]) or 0xFFFD:x}}}", text) + '"'


_ENVIRONMENT.filters |= {
    "panels": panels,
    "breakable": breakable,
    "ordered": in_reading_order,
    "r": _r_string,
}


def render_page(template: str, *, title: str, notice: str | None = None, **values: object) -> str:
    """Fill a template. A `notice` stays in view on screen and heads every printed page."""
    page = _ENVIRONMENT.get_template(template)
    return page.render(title=title, notice=notice, version=__version__, **values)

"""Self-contained HTML pages, from the templates that extend `report/base.html`."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from protostudy import __version__
from protostudy.folders import TEMPLATES

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES / "report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render_page(template: str, *, title: str, notice: str | None = None, **values: object) -> str:
    """Fill a template. A `notice` stays in view on screen and heads every printed page."""
    page = _ENVIRONMENT.get_template(template)
    return page.render(title=title, notice=notice, version=__version__, **values)

"""The templates of documents that are written outside a request."""

from jinja2 import Environment, FileSystemLoader, select_autoescape
from markupsafe import Markup

from protostudy.folders import TEMPLATES
from protostudy.helpers.markdown import as_literal
from study.pages.filters import FILTERS

DOCUMENTS = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=select_autoescape(["html"]),
    trim_blocks=True,
    lstrip_blocks=True,
)
DOCUMENTS.filters.update(FILTERS)
MARKDOWN_DOCUMENTS = DOCUMENTS.overlay(
    finalize=lambda value: value if isinstance(value, Markup) else as_literal(str(value))
)
"""Every value is escaped, as in HTML, unless it is marked `safe`."""

"""The templates of documents that are written outside a request."""

from jinja2 import Environment, FileSystemLoader, select_autoescape

from protostudy.folders import TEMPLATES

DOCUMENTS = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=select_autoescape(["html"]),
    trim_blocks=True,
    lstrip_blocks=True,
)

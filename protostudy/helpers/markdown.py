"""Markdown as participants see it: no HTML, links that open a new tab, and only known pictures."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

# A new tab keeps the study open, also when it runs in a recruiter's frame.
_LINK = '<a target="_blank" rel="noreferrer" href='
_PICTURE = re.compile(r'(?<=<img src=")[^"]+')
# What could be markup within a line, and at its start. A lone sign, as in a * b, is none.
_MARKUP = re.compile(r"[\\`\[\]#~$]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|^[>+-]")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)] )")
_HTML = re.compile(r"<(?! )|&(?=#?\w+;)")


class Prose(Markup):
    """Rendered Markdown. Its pictures have names, whose addresses depend on the document."""

    def with_pictures(self, address: Callable[[str], str]) -> Markup:
        return Markup(_PICTURE.sub(lambda name: escape(address(name[0])), str(self)))


def render(markdown: str, pictures: Mapping[str, str]) -> Prose:
    """`pictures` has the stored name for each path that can be shown."""
    return _render(markdown, tuple(pictures.items()))


def as_literal(text: str) -> str:
    """Markdown for one line that says exactly `text`."""
    line = _HTML.sub(lambda sign: str(escape(sign[0])), " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line))


def picture_paths(markdown: str) -> list[str]:
    return [_path(token) for token in _tokens(markdown, "image")] if "![" in markdown else []


def link_addresses(markdown: str) -> list[str]:
    return [str(token.attrs["href"]) for token in _tokens(markdown, "link_open")]


@lru_cache(maxsize=1024)
def _render(markdown: str, pictures: tuple[tuple[str, str], ...]) -> Prose:
    return Prose(_MARKDOWN.render(markdown, {"pictures": pictures}).replace("<a href=", _LINK))


def _image(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    token = tokens[at]
    text = renderer.renderInlineAsText(token.children, options, env)
    if name := dict(env["pictures"]).get(_path(token)):
        return str(Markup('<img src="{}" alt="{}">').format(name, text))
    # No page loads anything from another host.
    return str(Markup('!<a href="{}">{}</a>').format(token.attrs["src"], text))


def _path(image: Token) -> str:
    return unquote(str(image.attrs["src"]))


def _tokens(markdown: str, kind: str) -> Iterator[Token]:
    inline = (token for block in _MARKDOWN.parse(markdown) for token in block.children or ())
    return (token for token in inline if token.type == kind)


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.add_render_rule("image", _image)

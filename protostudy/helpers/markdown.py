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

from protostudy.helpers.chat_markdown import as_in_a_chat

# A new tab keeps the study open, also when it runs in a recruiter's frame.
_LINK = '<a target="_blank" rel="noreferrer" href='
# What is too wide scrolls, also by keyboard. The pages' policy allows no `style`.
_FOR_A_PAGE = {
    "<a href=": _LINK,
    "<pre>": '<pre tabindex="0">',
    "<table": '<div class="wide" tabindex="0"><table',
    "</table>": "</table></div>",
    ' style="text-align:': ' data-align="',
}
_PICTURE = re.compile(r'(?<=<img src=")[^"]+')
# Signs that could be markup within a line or at its start. A lone one, as in a * b, cannot.
_MARKUP = re.compile(r"[\\`\[\]#~$]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|^[>+-]")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)] )")
_HTML = re.compile(r"<(?! )|&(?=#?\w+;)")


class Html(Markup):
    """Rendered Markdown. Its pictures have names, whose addresses depend on the document."""

    def with_pictures(self, address: Callable[[str], str]) -> Markup:
        return Markup(_PICTURE.sub(lambda name: escape(address(name[0])), str(self)))


def render(markdown: str, pictures: Mapping[str, str]) -> Html:
    """A researcher's page. `pictures` has the stored name for each path that can be shown."""
    return _render(_MARKDOWN, markdown, tuple(pictures.items()))


def render_chat(markdown: str, pictures: Mapping[str, str]) -> Html:
    """A language model's text. Every character is shown, except for unmistakable markup."""
    return _render(_CHAT, markdown, tuple(pictures.items()))


def as_literal(text: str) -> str:
    """Markdown for one line that says exactly `text`."""
    line = _HTML.sub(lambda sign: str(escape(sign[0])), " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line))


def as_block(text: str) -> Markup:
    """Markdown for a block of code that says exactly `text`. Nothing in it can end the block."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}text\n{text}\n{fence}")


def picture_paths(markdown: str) -> list[str]:
    images = _tokens(_MARKDOWN, markdown, "image") if "![" in markdown else ()
    return list(map(_path, images))


def link_addresses(markdown: str) -> list[str]:
    """The addresses that `render_chat` links to."""
    return [str(token.attrs["href"]) for token in _tokens(_CHAT, markdown, "link_open")]


@lru_cache(maxsize=1024)
def _render(parser: MarkdownIt, markdown: str, pictures: tuple[tuple[str, str], ...]) -> Html:
    html = parser.render(markdown, {"pictures": pictures})
    for usual, wanted in _FOR_A_PAGE.items():
        html = html.replace(usual, wanted)
    return Html(html)


def _image(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    token = tokens[at]
    text = renderer.renderInlineAsText(token.children, options, env)
    if name := dict(env["pictures"]).get(_path(token)):
        return str(Markup('<img src="{}" alt="{}">').format(name, text))
    # No page loads anything from another host.
    address = token.attrs["src"]
    return str(Markup('!<a href="{}">{}</a>').format(address, text or address))


def _path(image: Token) -> str:
    return unquote(str(image.attrs["src"]))


def _tokens(parser: MarkdownIt, markdown: str, kind: str) -> Iterator[Token]:
    inline = (token for block in parser.parse(markdown) for token in block.children or ())
    return (token for token in inline if token.type == kind)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("image", _image)
    return parser


_MARKDOWN, _CHAT = _parser(), _parser().use(as_in_a_chat)

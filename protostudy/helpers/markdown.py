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
from protostudy.helpers.full_markdown import WEB_ADDRESS, in_full
from protostudy.helpers.source_map import Run, located, noting_ends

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
_NOTE = re.compile(r'(?<= id="note-)|(?<= href="#note-)')
# Signs that could be markup within a line or at its start. A lone one, as in a * b, cannot.
_MARKUP = re.compile(r"[\\`\[\]#~$]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|^[>+-]")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)] )")
_HTML = re.compile(r"<(?! )|&(?=#?\w+;)")


class Html(Markup):
    """Rendered Markdown. Its pictures have names, whose addresses depend on the document."""

    def with_pictures(self, address: Callable[[str], str]) -> Markup:
        html = str(self)
        return Markup(
            _PICTURE.sub(lambda n: escape(address(n[0])), html) if "<img" in html else html
        )

    @property
    def line(self) -> Markup:
        """What is in its paragraph, if that is all that it has."""
        found = re.fullmatch(r"(?s)<p\b[^>]*>(.*)</p>\n", self)
        return Markup(found[1] if found and "</p>" not in found[1] else "")

    def numbered(self, number: int) -> "Html":
        """With ids of its own for its footnotes, in case a page shows one text twice."""
        return Html(_NOTE.sub(f"{number}-", str(self))) if '"footnote"' in self else self


def render(markdown: str, pictures: Mapping[str, str]) -> Html:
    """A researcher's page. `pictures` has the stored name for each path that can be shown."""
    return _render(_MARKDOWN, markdown, tuple(pictures.items()))


def render_chat(markdown: str, pictures: Mapping[str, str], *, full: bool = False) -> Html:
    """A language model's text. Every character is shown, except for unmistakable markup.

    In `full`, it also has maths, coloured code and footnotes.
    """
    return _render(_FULL if full else _CHAT, markdown, tuple(pictures.items()))


@lru_cache(maxsize=4096)
def render_option(markdown: str) -> Html:
    """An option of one line has no blocks, so that "> 5" and "- 5" keep their signs."""
    if "\n" in markdown:
        return render_chat(markdown, {}, full=True)
    return Html(f"<p>{_for_a_page(_FULL.renderInline(markdown, {'pictures': ()}))}</p>\n")


def in_runs(markdown: str, pictures: Mapping[str, str], *, full: bool) -> Sequence[str | Run]:
    """What `render_chat` gives, as markup and visible text that knows its offsets."""
    return _in_runs(_FULL if full else _CHAT, markdown, tuple(pictures.items()))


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


@lru_cache(maxsize=1024)
def link_addresses(markdown: str, *, full: bool = False) -> list[str]:
    """The addresses that `render_chat` links to."""
    if full and not WEB_ADDRESS.search(markdown):
        return []
    links = _tokens(_FULL if full else _CHAT, markdown, "link_open")
    return [str(token.attrs["href"]) for token in links]


@lru_cache(maxsize=1024)
def _render(parser: MarkdownIt, markdown: str, pictures: tuple[tuple[str, str], ...]) -> Html:
    return Html(_for_a_page(parser.render(markdown, {"pictures": pictures})))


@lru_cache(maxsize=256)
def _in_runs(
    parser: MarkdownIt, markdown: str, pictures: tuple[tuple[str, str], ...]
) -> tuple[str | Run, ...]:
    return tuple(filter(None, located(parser, markdown, {"pictures": pictures}, _for_a_page)))


def _for_a_page(html: str) -> str:
    for usual, wanted in _FOR_A_PAGE.items():
        html = html.replace(usual, wanted)
    return html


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


_MARKDOWN, _CHAT = _parser(), _parser().use(as_in_a_chat).use(noting_ends)
_FULL = _parser().use(as_in_a_chat).use(in_full).use(noting_ends)

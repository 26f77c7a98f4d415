"""Where in a Markdown text each visible character of its HTML was written.

The parser tells only a block's lines. But a block's content is what remains of those lines after
their prefixes, and its visible text is what remains of the content after signs and addresses.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from html import unescape
from itertools import groupby
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Offsets = Sequence[int | None]
"""For each character, its offset in the source. A tab's spaces, say, have none."""

_SIGNS = frozenset("*_`\\[< \t\n")
_TEXTS = ("text", "code_inline", "code_block", "fence")
_WHOLE = ("formula", "image")
_EDGE = "\0"
"""The parser lets none through."""


class Run(NamedTuple):
    """Visible text that stands in the source from `start` to `end`."""

    start: int
    end: int
    shown: str
    whole: bool = False
    """It cannot be divided, and `shown` is its HTML."""


def noting_ends(md: MarkdownIt) -> None:
    """A plugin that notes where each link or picture ends, since part of it is not shown."""

    def noting(rule: RuleFuncInlineType) -> RuleFuncInlineType:
        def noted(state: StateInline, silent: bool) -> bool:
            start = state.pos
            if (found := rule(state, silent)) and not silent:
                state.tokens[-1].meta["at"] = start, state.pos
            return found

        return noted

    ruler = md.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name in ("link", "autolink", "image", "picture", "note", "formula"):
            ruler.at(name, noting(rule))


def located(
    parser: MarkdownIt, source: str, env: dict[str, Any], finish: Callable[[str], str]
) -> Iterator[str | Run]:
    """The HTML, once `finish` has had it, as markup and runs in their order."""
    tokens, found = parser.parse(source, env), []
    for siblings, at, offsets in list(_visible(tokens, source.replace(_EDGE, "\ufffd"))):
        token = siblings[at]
        html = parser.renderer.rules[token.type](siblings, at, parser.options, env)  # type: ignore[attr-defined]
        found.append((offsets, token.type in _WHOLE))
        token.type, token.content = "html_inline", f"{_EDGE}{html}{_EDGE}"
    first, *rest = finish(parser.renderer.render(tokens, parser.options, env)).split(_EDGE)
    yield first
    for (offsets, whole), html, after in zip(found, rest[::2], rest[1::2], strict=True):
        yield from (_as_one if whole else _as_runs)(html, offsets)
        yield after


def _visible(tokens: list[Token], source: str) -> Iterator[tuple[list[Token], int, Offsets]]:
    """Each token that shows text, among its siblings, with that text's offsets."""
    lines = [(found.start(), found[1]) for found in re.finditer(r"([^\r\n]*)(\r\n?|\n|\Z)", source)]
    blocks = (
        (token.map[0] + (token.type == "fence"), at)
        for at, token in enumerate(tokens)
        if token.map and token.type in ("inline", *_TEXTS, *_WHOLE)
    )
    # The cells of a table's row share its line.
    for line, sharing in groupby(blocks, key=lambda block: block[0]):
        places = [at for _, at in sharing]
        contents = "".join(tokens[at].content for at in places).split("\n")
        offsets: list[int | None] = []
        for content, (start, written) in zip(
            contents, lines[line : line + len(contents)], strict=False
        ):
            offsets += [*_from_the_end(content, written, start), start + len(written)]
        used = 0
        for at in places:
            token = tokens[at]
            own, used = offsets[used : used + len(token.content)], used + len(token.content)
            if token.children is None:
                yield tokens, at, own
            else:
                yield from _inline(token.children, token.content, own)


def _from_the_end(content: str, line: str, start: int) -> Offsets:
    """Match backwards, since a list's number may look like its text."""
    if line.endswith(content):
        return range(start + len(line) - len(content), start + len(line))
    offsets: list[int | None] = []
    end = len(line)
    for character in reversed(content):
        at = line.rfind(character, max(0, end - 2) if character == " " else 0, end)
        offsets.append(None if at < 0 else start + at)
        end = end if at < 0 else at
    return offsets[::-1]


def _inline(
    children: list[Token], content: str, offsets: Offsets
) -> Iterator[tuple[list[Token], int, Offsets]]:
    cursor = 0
    for at, token in enumerate(children):
        if "at" in token.meta:
            start, cursor = token.meta["at"]
            if token.type in _WHOLE:
                yield children, at, offsets[start:cursor]
        elif token.type in _TEXTS:
            own: list[int | None] = []
            for character in token.content:
                while (next_ := content[cursor : cursor + 1]) != character and next_ in _SIGNS:
                    cursor += 1
                own.append(offsets[cursor] if next_ == character else None)
                cursor += next_ == character
            yield children, at, own


def _as_one(html: str, offsets: Offsets) -> Iterator[str | Run]:
    known = [offset for offset in offsets if offset is not None]
    # What a formula scrolls in stays outside of it.
    before, whole, after = ("", html, "")
    if inside := re.search(r"(?s)<math .*</math>", html):
        before, whole, after = html.partition(inside[0])
    yield from (before, Run(known[0], known[-1] + 1, whole, whole=True) if known else whole, after)


def _as_runs(html: str, offsets: Offsets) -> Iterator[str | Run]:
    left = iter(offsets)
    for part in re.findall(r"<[^>]*>|[^<]+", html):
        if part.startswith("<"):
            yield part
            continue
        text, at = unescape(part), 0
        shifts = (None if (o := next(left, None)) is None else o - n for n in range(len(text)))
        for shift, same in groupby(shifts):
            end = at + sum(1 for _ in same)
            shown = text[at:end]
            yield escapeHtml(shown) if shift is None else Run(at + shift, end + shift, shown)
            at = end

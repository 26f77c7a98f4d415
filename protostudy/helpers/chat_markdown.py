r"""Markdown as a language model writes it, among code and formulas that nobody has escaped.

CommonMark would read 2*3*4 as 234, and drop the backslashes of \(x\). Here a sign is markup only
where it can hardly be anything else. Every other character is shown, with its lines and spaces.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.common.utils import escapeHtml
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.renderer import RendererHTML
from markdown_it.ruler import StateBase
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from protostudy.helpers.text_layout import direction_of, mixes_directions

_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]
# How each block must begin, and which blocks it may interrupt.
_BLOCKS = {
    "fence": (r"(```|~~~.*\n(?s:.*?)^[^\S\n]*~~~)", _INTERRUPTS),
    "blockquote": (r">(\s|$)", _INTERRUPTS),
    "hr": (r"(---+|\*\*\*|\* \* \*) *$", []),
    "list_block": (r"([-+*]|(0|[1-9]\d{0,2})[.)])[ \t]+\S", _INTERRUPTS[:3]),
    "heading": (r"##+ +[^\s#](?!.* #+$)", _INTERRUPTS[:3]),
}
# A single # is a comment, and not a title, if a line of code follows it.
_SENTENCE_OR_MARKUP = r"[A-Z][a-z]*,? \w|[-*\d$\\]|##"
_CODE_LINE = rf"# |import |from |(?!{_SENTENCE_OR_MARKUP}).*(\w\(|=|[;{{]$)"
_TITLE = rf"# +[^\sa-z#](?!.* #+$)(?!.*\n({_CODE_LINE}))"
_DISPLAYED_FORMULA = re.compile(
    r"(\$\$(?s:.+?)\$\$|\\\[(?s:.+?)\\\]|\\begin(?>(\{.+?\}))(?s:.+?)\\end\2) *$", re.MULTILINE
)
_FORMULA = re.compile(
    r"\\\([^`]+?\\\)|\\\[[^`]+?\\\]|\$\$[^`]+?\$\$|(?<!\w)\$(?![\s*])[^$`\n]+(?<![\s*])\$(?!\w)"
)
# A backslash escapes nothing in a path or a pattern, and block signs only at the start of a line.
_ESCAPE = re.compile(r"(?<![:\\])\\(?!\*\.\w)[*_`]|^\\[#>+-](?= )", re.MULTILINE)
_OTHER_BACKSLASH = re.compile(r"\\[^*_`]")
_CODE = re.compile(r"(?<![A-Za-z0-9])(`+)(?!`).+?(?<!`)\1(?!`)")
_INDEXED_CALL = re.compile(r"(?<=[A-Za-z0-9_\])])\[[^\]]*\](\((?!https?:)|\[)|\[\s*\]")
_CITATION = re.compile(r"\[(\d+)\](?!\()")
_DEFINITION = re.compile(r"(\[[^\]]+\]):")
_ADDRESS = re.compile(r"(?i)https?://|mailto:|[^:]*[./][a-z][^:]*$")
_RUN = re.compile(r"(.)\1*")
_SPACES = re.compile(r"(?<=\n)[ \t]+|[ \t]{2,}|\t")

_INSIDE = r"(?P<inside>(?:`[^`\n]*`|(?!\s(?P=mark)\w)[^`\n]){1,2000}?)(?<![\s(\[/\\])"
_WORD_START = (
    r"(?<![^\s(\[\"'*_\-\u2013-\u201e«¿¡\u3000-\u303f\uff01-\uff1f])(?!(?<=[\"'])[*_]+[\"'])"
)
_OPERAND = r"[A-Za-z0-9\u0370-\u03ff)\]}|]"
_EMPHASES = [
    re.compile(pattern)
    for pattern in (
        # Chinese and Korean have no space before or after it.
        rf"(?<!{_OPERAND})(?P<mark>\*\*\*?)(?![\s*/,)=]){_INSIDE}"
        rf"(?!(?<={_OPERAND})\*+[A-Za-z0-9])(?P=mark)(?!\*)",
        rf"{_WORD_START}(?P<mark>\*\*)(?P<inside>[A-Za-z]+)\*\*(?=[a-z])",
        rf"{_WORD_START}(?P<mark>\*)(?![\s*.,;:/)\]=]){_INSIDE}"
        r"(?!(?<=[^*]\*)\*)\*(?![^\W_]|[*(])",
        # __init__ and _private_name_ are names.
        rf"{_WORD_START}(?!__\w+__|_\w+_\w)(?P<mark>__?)(?![\s_.,)]){_INSIDE}(?<!_)(?P=mark)(?!\w)",
    )
]
_TAGS = {1: ["em"], 2: ["strong"], 3: ["em", "strong"]}
_ROW_EFFORT = 100
_RULE = re.compile(r"[-:|][-:| \t]+$", re.MULTILINE)
_CODE_OR_FORMULA = re.compile(r"`[^`]{1,200}`|\\\(.{1,200}?\\\)|\$(?!\s)[^$]{1,200}(?<!\s)\$(?!\d)")
_MASK = "\0"
"""The parser lets none through."""


def as_in_a_chat(md: MarkdownIt) -> None:
    """A plugin for a parser that has CommonMark and tables."""
    md.disable(["lheading", "newline", "entity"])
    md.validateLink = lambda url: bool(_ADDRESS.match(url))  # type: ignore[method-assign]
    blocks, inline = md.block.ruler, md.inline.ruler
    for name, (start, interrupts) in _BLOCKS.items():
        rule = beginning(start, getattr(rules_block, name))
        blocks.at(name.removesuffix("_block"), rule, {"alt": interrupts})
    blocks.after("heading", "title", beginning(_TITLE, rules_block.heading))
    blocks.before("fence", "formula", _displayed_formula, {"alt": ["paragraph"]})
    blocks.at("table", _whole_table, {"alt": _INTERRUPTS[:2]})
    blocks.at("reference", _used_definition)
    blocks.at("code", partial(_indented, rules_block.code, -1))
    blocks.at("paragraph", partial(_indented, rules_block.paragraph, -2))
    inline.before("escape", "formula", _formula)
    inline.at("escape", _escape)
    inline.at("backticks", _code)
    inline.at("emphasis", _emphasis)
    inline.at("link", _link)
    md.core.ruler.push("look", _mark_look)
    md.add_render_rule("text", _render_text)
    md.add_render_rule("formula", render_formula)


def affords(state: StateBase, effort: int) -> bool:
    """Count the characters that a rule may search for the end of its markup.

    Signs that never close would take quadratic time. Once the `effort` that the environment allows
    is used up, such signs are shown as they were written.
    """
    state.env["effort"] = state.env.get("effort", math.inf) - effort
    return bool(state.env["effort"] >= 0)


def ahead(
    pattern: re.Pattern[str], state: StateBlock | StateInline, at: int, until: str = "\n"
) -> re.Match[str] | None:
    """Match a pattern that reads no further than the next `until`."""
    if not affords(state, 0):
        return None
    end = state.posMax if isinstance(state, StateInline) else len(state.src)
    found = pattern.match(state.src, at, end)
    read = found.end() if found else state.src.find(until, at + 1, end)
    affords(state, (end if read < 0 else read) - at)
    return found


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def beginning(start: str, rule: Callable[..., bool]) -> RuleFuncBlockType:
    """The rule, for blocks that begin with the pattern `start`."""
    pattern = re.compile(start, re.MULTILINE)

    def guarded(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        at = _start(state, line)
        if state.src.startswith("~~~", at) and rule is rules_block.fence:
            found = ahead(pattern, state, at, until="\0")
        else:
            found = pattern.match(state.src, at)
        # The parser drops whatever is nested deeper than its limit.
        shallow = state.level + 3 < state.md.options["maxNesting"]
        return shallow and bool(found) and rule(state, line, end, silent)

    return guarded


def _indented(
    rule: RuleFuncBlockType, at: int, state: StateBlock, line: int, end: int, silent: bool
) -> bool:
    """The rule, with the first line's indentation kept in its token at `at`."""
    if found := rule(state, line, end, silent):
        state.tokens[at].content = state.getLines(line, state.line, state.blkIndent, False).rstrip()
    return found


def _displayed_formula(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Keep a formula of several lines together, since a line may begin like a list's item."""
    if not state.src.startswith(("$$", "\\[", "\\begin"), at := _start(state, line)):
        return False
    found = ahead(_DISPLAYED_FORMULA, state, at, until="\0")
    if not found or "\n" not in found[0] or (last := line + found[0].count("\n")) >= end:
        return False
    if len(re.findall(r"\$\$|(?<!\\)\\[\[\]]", found[0])) > 2:
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        formula = state.push("formula", "", 0)
        formula.content = state.getLines(line, last + 1, state.blkIndent, False)
        formula.map = [line, last + 1]
        state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _whole_table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Make no table if a row has more cells than the header, since they would be dropped."""
    ruled = line + 1 < end and _RULE.match(state.src, _start(state, line + 1))
    if not (ruled and affords(state, 0)):
        return False
    last = next((at for at in range(line + 2, end) if state.isEmpty(at)), end)
    places = [(state.bMarks[at], state.eMarks[at]) for at in range(line, last)]
    written, first = state.src, len(state.tokens)
    rows = [written[start:stop] for start, stop in places]
    affords(state, sum(len(row) + _ROW_EFFORT for row in rows))
    columns = _cells(rows[1])
    masked = [_with_bars_masked(row, columns) for row in rows]
    if max(map(_cells, masked)) > columns:
        return False
    for (start, stop), row, own in zip(places, rows, masked, strict=True):
        if own != row and affords(state, len(written) // 100):
            state.src = state.src[:start] + own + state.src[stop:]
    found = affords(state, 0) and rules_block.table(state, line, end, silent)
    state.src = written
    for token in state.tokens[first:]:
        token.content = token.content.replace(_MASK, "|")
    return found


def _cells(row: str) -> int:
    return len(escapedSplit(re.sub(r"^\||\|$", "", row.strip())))


def _with_bars_masked(row: str, columns: int) -> str:
    r"""Hide the bars that part no cells: in \|x\| and, if the row is too long, in P(A|B)."""
    too_long = _cells(row) > columns

    def mask(found: re.Match[str]) -> str:
        if found[0][0] != "`" and found[0].count("\\|") in (2, 4):
            return found[0].replace("|", _MASK)
        return re.sub(r"(?<!\\)\|", _MASK, found[0]) if too_long else found[0]

    return _CODE_OR_FORMULA.sub(mask, row)


def _used_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A link's definition is hidden only if it is the one that a link uses."""
    at = _start(state, line)
    label = state.src.startswith("[", at) and ahead(_DEFINITION, state, at, until="]")
    if not (label and affords(state, len(state.src) // 10)):
        return False
    follows = re.findall(f"(?i){re.escape(label[1])}(:?)", state.src)
    used = follows.count(":") == 1 < len(follows)
    return used and rules_block.reference(state, line, end, silent)


def keep(state: StateInline, silent: bool, text: str, kind: str = "text_special") -> bool:
    if not silent:
        state.push(kind, "", 0).content = text
    state.pos += len(text)
    return True


def _next(pattern: re.Pattern[str], state: StateInline) -> re.Match[str] | None:
    return pattern.match(state.src, state.pos, state.posMax)


def _keep_run(state: StateInline, silent: bool) -> bool:
    run = _next(_RUN, state)
    return bool(run and keep(state, silent, run[0]))


def _formula(state: StateInline, silent: bool) -> bool:
    found = _next(_FORMULA, state)
    return bool(found and keep(state, silent, found[0], "formula"))


def _escape(state: StateInline, silent: bool) -> bool:
    src, at = state.src, state.pos
    if src[at] != "\\":
        return False
    if src[at + 1 : at + 2] in "*_`#>+-.)" and affords(state, 0):
        line_start, line_end = src.rfind("\n", 0, at) + 1, src.find("\n", at)
        before, after = src[line_start:at], src[at : None if line_end < 0 else line_end]
        affords(state, len(before) + len(after))
        word = f"{before}.".rsplit(maxsplit=1)[-1] + after.split(maxsplit=1)[0]
        sign = _next(_ESCAPE, state) and (after[1] in "#>+-" or not _OTHER_BACKSLASH.search(word))
        if sign or (before.isdecimal() and after[1:3] in (". ", ") ")):
            return rules_inline.escape(state, silent)
    return keep(state, silent, src[at : min(at + 2, state.posMax)])


def _code(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "`":
        return False
    closed = ahead(_CODE, state, state.pos)
    return rules_inline.backtick(state, silent) if closed else _keep_run(state, silent)


def _emphasis(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "*_":
        return False
    found = next(filter(None, (ahead(each, state, state.pos) for each in _EMPHASES)), None)
    if silent or not found or state.level + 3 >= state.md.options["maxNesting"]:
        return _keep_run(state, silent)
    tags, end = _TAGS[len(found["mark"])], state.posMax
    for tag in tags:
        state.push(f"{tag}_open", tag, 1)
    state.pos, state.posMax = found.span("inside")
    state.md.inline.tokenize(state)
    state.pos, state.posMax = found.end(), end
    for tag in reversed(tags):
        state.push(f"{tag}_close", tag, -1)
    return True


def _link(state: StateInline, silent: bool) -> bool:
    """A citation keeps its brackets, and handlers[i](self.name) is no link."""
    if state.src[state.pos] != "[":
        return False
    cited = _next(_CITATION, state)
    if not (cited and (source := state.env.get("references", {}).get(cited[1]))):
        indexed = ahead(_INDEXED_CALL, state, state.pos, until="]")
        return not indexed and affords(state, 0) and rules_inline.link(state, silent)
    if silent:
        return keep(state, silent, cited[0])
    state.push("link_open", "a", 1).attrs = {"href": source["href"]}
    keep(state, silent, cited[0])
    state.push("link_close", "a", -1)
    return True


def _mark_look(state: StateCore) -> None:
    """Give the style sheet each list's own signs, each fence's label and each block's direction."""
    mixed, tokens = mixes_directions(state.src), state.tokens
    lines = state.src.split("\n")
    for at, token in enumerate(tokens):
        if token.type == "fence" and token.info.strip():
            token.attrs["data-label"] = token.info.strip()
        elif token.type.endswith("_list_open") and token.markup in "-+)":
            token.attrs["data-sign"] = token.markup
        if token.type == "ordered_list_open":
            _keep_numbers(tokens, at)
        if mixed and token.map and token.nesting == 1 and token.level == 0:
            written = " ".join(lines[slice(*token.map)])
            if direction := direction_of(re.sub(r"`.*?`", "", written)):
                token.attrs["dir"] = direction


def _keep_numbers(tokens: Sequence[Token], start: int) -> None:
    """Keep numbers that skip, which a browser would count anew. 1. 1. 1. is left to count."""
    level = tokens[start].level
    end = next(at for at in range(start + 1, len(tokens)) if tokens[at].level == level)
    items = [each for each in tokens[start:end] if each.level == level + 1 and each.nesting == 1]
    numbers = [int(item.info) for item in items]
    if set(numbers) != {1} and numbers != [numbers[0] + n for n in range(len(numbers))]:
        for item, number in zip(items, numbers, strict=True):
            item.attrs["value"] = number


def _render_text(_: RendererHTML, tokens: Sequence[Token], at: int, *__: Any) -> str:
    # The first line's indentation counts too.
    text = "\n" * (at == 0) + escapeHtml(tokens[at].content)
    spaced = _SPACES.sub(r'<span class="spaces">\g<0></span>', text)
    return spaced[at == 0 :].replace("\n", "<br>\n")


def render_formula(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return f'<bdi dir="ltr">{_render_text(renderer, tokens, at)}</bdi>'

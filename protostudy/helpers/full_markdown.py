"""What `format = "markdown"` adds to a chat's Markdown: maths, coloured code and footnotes."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def

from protostudy.helpers.chat_markdown import ahead, beginning, keep, render_formula
from protostudy.helpers.code_colours import coloured
from protostudy.helpers.maths import formula

WEB_ADDRESS = re.compile(r"(?i)https?://|mailto:")
PICTURE = re.compile(r"!\[([^\[\]\n]{0,500})\]\(([^\s():]{1,500})\)")
"""One that may be in pages/."""

_INSIDE = r"(?:\\.|[^$`\n\\])+"
_GROUP = r"\{(?:[^{}\n]|" * 3 + r"\{[^{}\n]*\}" + r")*\}" * 3
# By how a formula opens: its pattern, and the text past which that does not read.
_FORMULAS = {
    "\\(": (re.compile(r"\\\([^`]+?\\\)"), "`"),
    "\\[": (re.compile(r"(?<!\w)\\\[(?![\d,]+\\\])[^`]+?\\\]"), "`"),
    "\\boxed{": (re.compile(rf"\\boxed{_GROUP}"), "\n"),
    "\\begin{": (re.compile(r"\\begin(\{[a-zA-Z]+\*?\})[^`]+?\\end\1"), "`"),
    "$$": (re.compile(r"\$\$(?!\$)[^`]+?\$\$"), "`"),
    "$ ": (re.compile(rf"(?<![A-Za-z0-9])\$ (?![\d.,]+ \$){_INSIDE}(?<= )\$(?! ?\d|\w)"), "\n"),
    "$": (
        re.compile(
            rf"(?<![A-Za-z0-9$])\$(?![\s*]){_INSIDE}(?<!\s)(?<![^^]\*)\$"
            r"(?!\d|[{(]|(?!(?:th|s)\b)[A-Za-z_])"
            # One that is plainly TeX may touch a word, as in CO$_2$ and $\mu$m.
            r"|\$(?:\\[A-Za-z]{2}|[\^_][\w{\\])[^$`\s]{0,40}\$"
        ),
        "\n",
    ),
}
_DISPLAYED = "$$", "\\[", "\\begin"
_TEX = re.compile(r"[\\^_=]")
# Without a sign of TeX, these are what lies between two prices, or in escaped brackets.
_NO_MATHS = re.compile(
    r"(?<![-+])\s(?!log |mod )[^\W\d]{2,}[\s,.]|[^\W\d]{4,}\s"
    r"|[\u0400-\u1fff\u3000-\uffef]|[-(\[/,:;~\u2013\"]\s*$|\*\*"
)
_PLAINLY = re.compile(
    r"(?m)```\w*(\n|\\n)|\\\(.{1,200}?\\\)|^ *(\$\$|\\\[) *$"
    r"|\$[^$\n]{0,80}(\\[a-z]{2}|\^)[^$\n]{0,80}\$"
)
_NARROW = 16
"""The signs of a formula that fits any line, and so need not scroll."""
_LABEL = r"\[\^([^\s\[\]]{1,40})\]"
_REFERENCE = re.compile(_LABEL)
_EFFORT = 2_000_000, 60
"""What any text may spend on looking ahead, and what each of its characters adds."""


def in_full(md: MarkdownIt) -> None:
    """A plugin to follow `as_in_a_chat`."""
    md.options["highlight"] = coloured
    md.validateLink = lambda url: bool(WEB_ADDRESS.match(url))  # type: ignore[method-assign]
    md.core.ruler.before("block", "effort", _allow_effort)
    # The plugin's other rules would drop a note that nothing refers to, and number the rest anew.
    note = beginning(f"{_LABEL}:", footnote_def)
    md.block.ruler.before("reference", "note", note, {"alt": ["paragraph", "reference"]})
    md.inline.ruler.before("link", "note", _note_mark)
    md.inline.ruler.at("formula", _formula)
    md.inline.ruler.before("formula", "dollar", _dollar)
    md.inline.ruler.before("image", "picture", _picture)
    md.core.ruler.push("lines", _trim_beside_displayed)
    md.core.ruler.push("notes", _link_notes)
    md.add_render_rule("formula", _render_formula)
    md.add_render_rule("note", _render_mark)
    md.add_render_rule("footnote_reference_open", _render_note)
    md.add_render_rule("footnote_reference_close", lambda *_: "</div></div>\n")


def holds_code_or_maths(text: str) -> bool:
    """Whether a text plainly has a fence or a formula."""
    return bool(_PLAINLY.search(text))


def _allow_effort(state: StateCore) -> None:
    state.env["effort"] = _EFFORT[0] + _EFFORT[1] * len(state.src)


def _dollar(state: StateInline, silent: bool) -> bool:
    return state.src.startswith("\\$", state.pos) and rules_inline.escape(state, silent)


def _formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "\\$":
        return False
    opening = next((each for each in _FORMULAS if state.src.startswith(each, state.pos)), None)
    if opening is None:
        return False
    pattern, until = _FORMULAS[opening]
    found = ahead(pattern, state, state.pos, until)
    if not found or (opening != "\\(" and _is_prose(_tex(found[0]))):
        return False
    return keep(state, silent, found[0], "formula")


def _is_prose(tex: str) -> bool:
    return not _TEX.search(tex) and bool(_NO_MATHS.search(tex))


def _tex(written: str) -> str:
    sign = 0 if written.startswith("\\b") else 2 if written.startswith(("\\", "$$")) else 1
    return written[sign : len(written) - sign]


def _trim_beside_displayed(state: StateCore) -> None:
    """Such a formula has a line of its own, so a line's end beside it would add an empty one."""
    for children in filter(None, (token.children for token in state.tokens)):
        for at, token in enumerate(children):
            displayed = token.type == "formula" and token.content.startswith(_DISPLAYED)
            if displayed and formula(_tex(token.content), displayed=True):
                for text in (each for each in children[at + 1 : at + 2] if each.type == "text"):
                    text.content = text.content.lstrip()
                for text in (each for each in children[max(0, at - 1) : at] if each.type == "text"):
                    text.content = text.content.rstrip()


def _render_formula(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    written = tokens[at].content.strip()
    displayed = written.startswith(_DISPLAYED)
    if not (drawn := formula(_tex(written), displayed=displayed)):
        return render_formula(renderer, tokens, at)
    look = "formula displayed" if displayed else "formula"
    focus = ' tabindex="0"' * (drawn.signs > _NARROW)
    return f'<span class="{look}" dir="ltr"{focus}>{drawn.mathml}</span>'


def _picture(state: StateInline, silent: bool) -> bool:
    """A path is a picture only if the study has that file. Any other is shown as written."""
    found = PICTURE.match(state.src, state.pos, state.posMax)
    if not found or unquote(found[2]) not in dict(state.env.get("pictures", ())):
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.attrs, image.children = {"src": found[2]}, [Token("text", "", 0, content=found[1])]
    state.pos = found.end()
    return True


def _note_mark(state: StateInline, silent: bool) -> bool:
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    if not found or f":{found[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    if not silent:
        state.push("note", "", 0).meta["label"] = found[1]
    state.pos = found.end()
    return True


def _link_notes(state: StateCore) -> None:
    """Link each mark to its note, and the note to its first mark. Ids come from the text alone."""
    notes = [token for token in state.tokens if token.type == "footnote_reference_open"]
    if not notes:
        return
    text = sha256(state.src.encode(errors="replace")).hexdigest()[:8]
    first: dict[str, Token] = {}
    for number, note in enumerate(notes):
        note.meta["id"] = f"note-{text}-{number}"
        first.setdefault(note.meta["label"], note)
    for mark in (each for token in state.tokens for each in token.children or ()):
        if mark.type == "note":
            note = first[mark.meta["label"]]
            mark.meta |= {"id": note.meta["id"], "first": "cited" not in note.meta}
            note.meta["cited"] = True


def _render_mark(_: RendererHTML, tokens: Sequence[Token], at: int, *__: Any) -> str:
    mark = tokens[at].meta
    own = f' id="{mark["id"]}-mark"' * mark["first"]
    label = escapeHtml(mark["label"])
    return f'<sup><a role="doc-noteref"{own} href="#{mark["id"]}">[{label}]</a></sup>'


def _render_note(_: RendererHTML, tokens: Sequence[Token], at: int, *__: Any) -> str:
    note, direction = tokens[at].meta, RendererHTML.renderAttrs(tokens[at])
    label = f"[{escapeHtml(note['label'])}]"
    if "cited" in note:
        label = f'<a role="doc-backlink" href="#{note["id"]}-mark">{label}</a>'
    return f'<div class="footnote" id="{note["id"]}"{direction}><span>{label}</span><div>\n'

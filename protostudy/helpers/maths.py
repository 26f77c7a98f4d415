"""TeX as MathML, which a browser draws by itself.

latex2mathml copies some of its input into its output, so only known elements and attributes are
written out, and every text is escaped.
"""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from html import escape, unescape
from typing import NamedTuple
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA, _DEEPEST = 2_000, 50

# What hides or links, and macros, which can grow without end.
_REFUSED = re.compile(
    r"\\(?:[gex]?def|let|(?:re)?new(?:command|environment)|providecommand|DeclareMathOperator"
    r"|href|style|class|unicode)(?![A-Za-z])"
)
_REWRITTEN = {
    # In a model's text, % means per cent, and starts no comment.
    r"(?<!\\)%": r"\\%",
    # It would show a line's spacing and an operator's star, and set a tag like a factor.
    r"\\\\\[-?[\d.]+ ?[a-z]{2}\]": r"\\\\",
    r"\\operatorname\*?\{arg(?:\\,| )?(max|min)\}|\\arg ?\\(max|min)": r"\\arg\1\2",
    r"\\operatorname\*": r"\\operatorname",
    r"\\(arg|sech|csch|tr|rank|diag|sgn|lcm)(?![A-Za-z])": r"\\operatorname{\1}",
    r"\\tag(?=\*?\{)": r"\\qquad\\tag",
    r"\\not *=": r"\\neq ",
    # Without a group of their own, a matrix's brackets would not stretch to its height.
    r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
    r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
    # latex2mathml lacks some of these, and would number the lines of others.
    r"(\\(?:begin|end))\{(?:align(?:ed)?|eqnarray)\*?\}": r"\1{align*}",
    r"(\\(?:begin|end))\{(?:gather(?:ed)?|multline|equation)\*?\}": r"\1{matrix}",
}
_TEXTS = {"mi", "mn", "mo", "mtext"}
_CHILDREN = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
_CHILDREN |= dict.fromkeys(["msubsup", "munderover"], 3)
_ELEMENTS = {
    *_TEXTS,
    *_CHILDREN,
    *("mrow", "msqrt", "mstyle", "mspace", "mpadded", "mphantom", "menclose"),
    *("mtable", "mtr", "mtd"),
}
_LENGTH = r"0|[-+]?\d?(\.\d+)?(em|ex)|\d\d?(\.\d+)?(pt|px)"
_ATTRIBUTES = {
    **dict.fromkeys(["width", "lspace", "rspace", "minsize", "maxsize", "linethickness"], _LENGTH),
    **dict.fromkeys(["stretchy", "fence", "accent", "accentunder", "displaystyle"], "true|false"),
    **dict.fromkeys(["largeop", "movablelimits", "symmetric", "separator"], "true|false"),
    **dict.fromkeys(["mathvariant", "form", "notation", "columnalign"], "[a-z -]{1,40}"),
    "scriptlevel": "[012]",
    "class": "function|(rule-(below|after) ?)+",
}
_VARIANTS = {
    "double-struck": "DOUBLE-STRUCK",
    "script": "SCRIPT",
    "fraktur": "FRAKTUR",
    "sans-serif": "SANS-SERIF",
    "monospace": "MONOSPACE",
}
_TEXT = re.compile(r"\\text\{[^{}]*\}")
_COMMAND = re.compile(r"\\[A-Za-z]")
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]+;")


class Formula(NamedTuple):
    mathml: str
    signs: int
    """How many characters it shows, as a guess at its width."""


@lru_cache(maxsize=4096)
def formula(tex: str, *, displayed: bool) -> Formula | None:
    """None if it cannot be drawn faithfully, or is huge."""
    if len(tex) > LONGEST_FORMULA or _REFUSED.search(tex) or not _balanced(tex):
        return None
    for pattern, wanted in _REWRITTEN.items():
        tex = re.sub(pattern, wanted, tex)
    # Maths within a text, which latex2mathml would show with its dollar signs.
    tex = _TEXT.sub(lambda text: re.sub(r"(?<!\\)\$(.+?)\$", r"}\1\\text{", text[0]), tex)
    display = "block" if displayed else "inline"
    try:
        root = convert_to_element(tex, display=display)
        for parent in root.iter():
            _space_as_tex_does(parent)
            _spell_out_for_chromium(parent)
        inner = "".join(map(_written, root))
    except Exception:  # Bad TeX raises anything from StopIteration to RecursionError.
        return None
    signs = sum(len(_text(element)) for element in root.iter())
    mathml = f'<math dir="ltr" display="{display}">{inner}</math>'
    return Formula(mathml, signs) if signs else None


def _balanced(tex: str) -> bool:
    plain = re.sub(r"\\.", "", tex)
    return plain.count("{") == plain.count("}")


def _text(element: Element) -> str:
    text = _CHARACTER.sub(lambda found: unescape(found[0]), element.text or "")
    return re.sub(r"\\([%$&#_{}])", r"\1", text)


def _space_as_tex_does(parent: Element) -> None:
    before = "="
    for element in parent:
        text = _text(element)
        if element.tag == "mi" and text in ("±", "∓"):
            element.tag = "mo"
        elif element.tag == "mi" and len(text) > 1:
            element.set("class", "function")
        if element.tag == "mo" and text == "|":
            element.attrib |= {"lspace": "0", "rspace": "0"}
        elif element.tag == "mo" and text == "\u2212" and before in set("=<>≤≥≈,([{"):
            element.set("form", "prefix")
        before = text


def _spell_out_for_chromium(element: Element) -> None:
    """It ignores a letter's variant and a table's rules."""
    if (variant := _VARIANTS.get(element.get("mathvariant", ""))) and element.text:
        element.text = "".join(_in_variant(letter, variant) for letter in _text(element))
    if element.tag == "mtable":
        below, after = (element.get(name, "").split() for name in ("rowlines", "columnlines"))
        for y, row in enumerate(element):
            for x, cell in enumerate(row):
                ruled = {"rule-below": below[y : y + 1], "rule-after": after[x : x + 1]}
                cell.set(
                    "class", " ".join(name for name, line in ruled.items() if line == ["solid"])
                )


def _in_variant(letter: str, variant: str) -> str:
    name = unicodedata.name(letter, "").removeprefix("LATIN ").replace("LETTER ", "")
    # The commonest, such as the R of the reals, were in Unicode before the rest.
    for full in (f"MATHEMATICAL {variant} {name}", f"{variant} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(full)
    return letter


def _written(element: Element, depth: int = 0) -> str:
    tag, text = element.tag, _text(element)
    known = tag in _ELEMENTS and len(element) == _CHILDREN.get(tag, len(element))
    if not known or depth > _DEEPEST or _COMMAND.search(text) or (text and tag not in _TEXTS):
        raise ValueError(tag)
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.items()
        if name in _ATTRIBUTES and re.fullmatch(_ATTRIBUTES[name], value)
    )
    inner = "".join(_written(child, depth + 1) for child in element)
    return f"<{tag}{attributes}>{escape(text)}{inner}</{tag}>"

"""Markdown in full, and spans of its source."""

import html
import re

import pytest
from hypothesis import given, settings, strategies
from markupsafe import Markup

from protostudy.helpers import chat_markdown
from protostudy.helpers.formats import Wrapped, formatted, visible_words
from protostudy.helpers.markdown import link_addresses, render_option
from tests.protostudy.test_chat_markdown import PIECES


def shown(text):
    return str(formatted(text, "markdown"))


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


def boxed(text, *spans, format="markdown"):
    wrapped = [Wrapped(*span, lambda part: Markup("⟦{}⟧").format(part.html)) for span in spans]
    return str(formatted(text, format, wrapped))


@pytest.mark.parametrize(
    ("text", "display"),
    [
        ("So $x^2$.", "inline"),
        (r"So \(x^2\).", "inline"),
        ("So $ x^2 $.", "inline"),
        ("设$x^2$为", "inline"),
        ("It is $5, and $x^2$ is $6.", "inline"),
        ("So $$x^2$$ holds.", "block"),
        ("\\[\nx^2\n- 1\n\\]", "block"),
        ("- a\n  $$\n  x^2\n  $$", "block"),
        ("\\begin{aligned}\ny &= x^2 \\\\\n&= 1\n\\end{aligned}", "block"),
    ],
)
def test_maths_becomes_mathml(text, display):
    assert re.findall(r'<math [^>]*display="(\w+)"', shown(text)) == [display]
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in shown(text)


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $6",
        "$5-$6, $5/$6, US$5 or $5, or 6$; $10 ($ per unit)",
        "5 $ and 6 $ then",
        "价格$5或者6$",
        "$$ or $$$",
        "$HOME/$(pwd) and $PATH:$HOME",
        r"\[citation needed\]",
        r"$\unknown{x}$, $\frac{1}$ and $x^{2$",
        r"$\href{https://a.invalid}{x}$ $\style{color:red}{x}$ $\unicode{x3c}$",
        r"$\def\a{\a\a}\a$",
        "$" + "x+" * 1000 + "x$",
        "$" + r"\sqrt" * 399 + "2$ <b>",
        "[a](page.html) ![b](b.png) [c](javascript:alert(1)) and [^a-z]",
    ],
)
def test_money_and_what_cannot_be_drawn_stay_as_written(text):
    assert text_of(shown(text)) == text
    assert set(re.findall(r"<(\w+)", shown(text))) <= {"p", "bdi"}


def test_a_formula_loses_no_sign_and_lets_no_html_through():
    assert text_of(shown(r"$50% + \$5$ or \$6")) == "50%+$5 or $6"
    hostile = shown(r'$\text{<img>&#x3c;} \color{"onclick=x}{a<b} \hspace{"><i>}$')
    assert set(re.findall(r"<(\w+)", hostile)) <= {
        *("p", "span", "math", "mrow", "mtext", "mstyle", "mspace", "mi", "mo")
    }
    assert "&lt;img&gt;&lt;" in hostile and "onclick" not in hostile


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("$$\n\\begin{aligned}\na &= b \\\\[4pt]\n&= c\n\\end{aligned}\n$$", "a=b=c"),
        (r"CO$_2$ in 5 $\mu$m", "CO2 in 5 \u03bcm"),
        (r"$x + xy + y$ is \boxed{\frac{1}{2}}", "x+xy+y is 12"),
        (r"$\mathbb R \mathbb{1} \not= \operatorname*{tr}$", "\u211d\U0001d7d9\u2260tr"),
        (r"See \[1\] and a\[i\].", r"See \[1\] and a\[i\]."),
        ("|$P(A|B)$|b|\n|-|-|\n|`a|b`|$\\|x\\|$|\n|$5|$6|", "P(A|B) b a|b \u2016x\u2016 $5 $6"),
    ],
)
def test_maths_as_models_write_it_keeps_its_meaning(text, drawn):
    assert " ".join(text_of(shown(text)).split()) == drawn


def test_an_array_keeps_its_rules():
    markup = shown(r"$\begin{array}{c|c} 1 & 2 \\ \hline 3 & 4 \end{array}$")
    rules = ["rule-below rule-after", "rule-below", "rule-after"]
    assert re.findall(r'<mtd [^>]*class="(.*?)"', markup) == rules


@pytest.mark.parametrize("option", ["> 5", "- 5", "1. A", "## 2"])
def test_an_option_of_one_line_is_no_block(option):
    assert render_option(option).line.unescape() == option


def test_code_is_coloured_by_class_and_keeps_every_character():
    code = "\n\tif a < '$x$':  # b\n"
    markup = shown(f"```Python\n{code}```")
    assert re.findall(r'class="code-(\w+)">(.*?)<', markup) == [
        ("keyword", "if"),
        ("string", "'$x$'"),
        ("comment", "# b"),
    ]
    assert html.unescape(re.sub(r"<[^>]*>", "", markup)) == f"{code}\n"
    assert "code-" not in shown(f"```unheard-of\n{code}```")


def test_a_footnote_links_both_ways_within_the_page_and_none_is_lost():
    text = "One[^a], two[^a].\n\n[^a]: https://a.invalid\n[^b]: Uncited."
    markup = shown(text)
    ids = re.findall(r' id="(.*?)"', markup)
    assert len(set(ids)) == len(ids) == 3
    assert re.findall(r'href="#(.*?)"', markup) == [ids[1], ids[1], ids[0]]
    assert "Uncited." in markup and "target=" not in markup
    assert link_addresses(text, full=True) == []


def test_prose_without_a_format_has_none_of_this():
    markup = formatted("$x^2$[^1]\n\n```python\nif a\n```\n\n[^1]: b", "basic")
    assert not re.search("<math|code-|footnote", markup)


@pytest.mark.parametrize(
    ("text", "span", "markup"),
    [
        ("a **b c** d", (6, 11), "a <strong>b ⟦c⟧</strong>⟦ d⟧"),
        ("1. 1", (3, 4), "<li>⟦1⟧</li>"),
        ("[a](https://b.invalid) b", (4, 24), ">a</a>⟦ b⟧"),
        ("```if\nif\n```", (3, 8), '"language-if">⟦if⟧\n'),
        ("|a|a|\n|-|-|\n|a\\||a|", (17, 18), "<td>a|</td>\n<td>⟦a⟧</td>"),
        ("> 😀 <b>\r\n> שלום", (4, 13), "😀 ⟦&lt;b&gt;⟧<br>⟦\nשל⟧ום"),
        ("a $x+y$", (4, 5), 'dir="ltr">⟦<math'),
    ],
)
def test_a_span_wraps_what_is_visible_of_it(text, span, markup):
    assert markup in boxed(text, span)


def test_a_wrapper_knows_its_first_and_last_part_and_plain_text_is_escaped():
    parts = []
    formatted("a *b* c", "markdown", [Wrapped(0, 7, lambda part: parts.append(part) or "")])
    assert parts == [("a ", True, False), ("b", False, False), (" c", False, True)]
    assert boxed("<*a*>", (1, 3), (3, 4), format=None) == "&lt;⟦*a⟧⟦*⟧&gt;"


def test_words_are_those_that_are_shown():
    text = "## **A**rt\n\n1. [is](https://a.invalid) $a + b$ 很好\n   ```sh\n   ls -l\n   ```"
    words = [text[start:end] for start, end in visible_words(text, "markdown")]
    assert words == ["A**rt", "is", "$a + b$", "很", "好", "ls", "-l"]
    assert visible_words("- Run:\n  ```\n  ls\n  ```", "markdown") == [(2, 6), (15, 17)]


MORE = ["$$", "\\(", "\\)", "](https://a.invalid)", "\n1. ", "\n[^1]: ", "[^1]", "\r\n", "ж", "ж"]


@settings(max_examples=150)
@given(strategies.lists(strategies.sampled_from([*PIECES, *MORE]), max_size=30))
def test_wrapping_changes_nothing_else_and_finds_each_letter(pieces):
    letters = map(chr, range(0x430, 0x450))
    text = "".join(next(letters) if piece == "ж" else piece for piece in pieces)
    for format in ("basic", "markdown"):
        spans = [found.span() for found in re.finditer("[\u0430-\u044f]", text)]
        markup = boxed(text, *spans, format=format)
        assert re.sub("[⟦⟧]", "", markup) == formatted(text, format)
        for inside in re.findall("(?s)⟦(.*?)⟧", markup):
            assert re.fullmatch("(?s)[\u0430-\u044f]|!?<.*>", inside)


@pytest.mark.parametrize("sign", ["\\(a", "$$ a\n\n", "(*a", "[", "a|b\n-|-\n## h\n", "\\*"])
def test_signs_that_never_close_are_searched_for_only_so_long(sign, monkeypatch):
    efforts, affords = [], chat_markdown.affords
    monkeypatch.setattr(chat_markdown, "affords", lambda s, n: efforts.append(n) or affords(s, n))
    assert text_of(shown(sign * (12_000 // len(sign)) + "\n\nend")).endswith("end")
    assert 2_000_000 < sum(efforts) < 3_000_000

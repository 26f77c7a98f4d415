"""Code with its keywords, strings and comments in classes, which study.css colours."""

from functools import cache
from itertools import groupby

from markdown_it.common.utils import escapeHtml
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# A lexer can be slow on odd input, so only well-tried ones are used, and only on so much.
_LONGEST, _LONGEST_LINE = 10_000, 400
_LANGUAGES = (
    "bash c console cpp csharp css dart diff docker go haskell html ini java javascript json jsx "
    "julia kotlin lua make matlab perl php powershell pycon python r ruby rust scala sql swift tex "
    "toml tsx typescript xml yaml"
)
_CLASSES = {
    token.Comment.Preproc: "keyword",
    token.Comment.PreprocFile: "string",
    token.Comment: "comment",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.Name.Tag: "keyword",
    token.Generic.Deleted: "keyword",
    token.String: "string",
    token.Generic.Inserted: "string",
    token.Number: "number",
    token.Name.Builtin: "name",
    token.Name.Function: "name",
    token.Name.Class: "name",
}


def coloured(code: str, language: str, *_: object) -> str:
    """HTML whose text is exactly `code`, or nothing if it is to stay plain."""
    name = _names().get(language.lower())
    if not name or len(code) > _LONGEST or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return ""
    tokens = list(_lexer(name).get_tokens(code))
    if "".join(text for _, text in tokens) != code:
        return ""
    return "".join(
        f'<span class="code-{kind}">{text}</span>' if kind else text
        for kind, run in groupby(tokens, key=lambda each: _class(each[0]))
        for text in [escapeHtml("".join(text for _, text in run))]
    )


@cache
def _names() -> dict[str, str]:
    known = set(_LANGUAGES.split())
    aliases = (names for _, names, *_ in get_all_lexers(plugins=False) if known & set(names))
    return {alias: names[0] for names in aliases for alias in names}


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, ensurenl=False, startinline=True)


@cache
def _class(kind: tuple[str, ...]) -> str | None:
    return next((name for parent, name in _CLASSES.items() if kind[: len(parent)] == parent), None)

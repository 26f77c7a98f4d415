"""Reading a number as people type it, in any script, and with a decimal point or comma."""

import re
from collections.abc import Callable

from protostudy.helpers.text import finite_number, plain_number

# The languages whose decimal mark is not also their thousands separator in some large country.
# In any other, such as Spanish or Arabic, neither 1,500 nor 1.500 can be read.
DECIMAL_MARKS = {
    ".": "am bn en fil gu he hi ja kn ko ml mr ms my ne pa si sw ta te th ur zh",
    ",": "bg ca cs da de el et fi fr hr hu id it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk vi",
}

_ARABIC_DECIMAL = "\u066b"
_SAME_AS = {
    "-": "\u2212\u2010\u2011\u2012\u2013\ufe63\uff0d\u30fc",
    "+": "\uff0b",
    ".": "\uff0e\u3002",
    ",": "\uff0c\u3001\u060c",
    " ": "\u00a0\u2009\u202f\u3000'\u2019\u066c",  # These only ever separate thousands.
    "": "\u200e\u200f\u061c\u2066\u2067\u2068\u2069",  # Marks of direction, which get copied.
}
_PLAIN = {ord(other): plain for plain, others in _SAME_AS.items() for other in others}
_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)[ ]?
    (?P<whole>[0-9]* | [1-9][0-9]{0,2}(?P<by>[., ])(?:[0-9]{2,3}(?P=by))*[0-9]{3})
    (?:(?!(?P=by))[.,\u066b](?P<fraction>[0-9]*))?
    (?P<exponent>[eE][+-]?[0-9]+)?""",
    re.VERBOSE,
)
_EITHER = re.compile(r"[+-]? ?[1-9][0-9]{0,2}([.,])[0-9]{3}")


class AmbiguousNumberError(ValueError):
    """Like 1,500. Each of its two readings is written so that it has only one."""

    def __init__(self, whole: str, fraction: str) -> None:
        self.whole, self.fraction = whole, fraction


def read_number(
    typed: str, language: str, faults: Callable[[float], int] = lambda _: 0
) -> float | None:
    """None if it is no number. Of two readings it takes that with fewer `faults`, or neither."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), typed.translate(_PLAIN)).strip()
    if either := _EITHER.fullmatch(text):
        mark, own = either[1], decimal_mark(language)
        if mark != own:
            small, large = (float(text.replace(" ", "").replace(mark, to)) for to in (".", ""))
            if faults(small) != faults(large):
                return min(small, large, key=faults)
            fraction = plain_number(small).replace(".", own) if own else unmistakable(small)
            raise AmbiguousNumberError(text.replace(mark, ""), fraction)
        text = text.replace(mark, _ARABIC_DECIMAL)
    if not (parts := _NUMBER.fullmatch(text)):
        return None
    whole, fraction = re.sub(r"\D", "", parts["whole"]), parts["fraction"] or ""
    return finite_number(f"{parts['sign']}{whole}.{fraction}{parts['exponent'] or ''}")


def decimal_mark(language: str) -> str | None:
    code = language.casefold().partition("-")[0]
    return next((mark for mark, codes in DECIMAL_MARKS.items() if code in codes.split()), None)


def unmistakable(number: float) -> str:
    """As it can be typed in any language: 1.125 is 1.1250, which nobody takes for 1125."""
    text = plain_number(number)
    return f"{text}0" if _EITHER.fullmatch(text) else text

"""Where a text's words are. Scripts that have no spaces between words are counted by letter."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
_MARKS = "".join(c for c in map(chr, range(0x3100)) if unicodedata.category(c)[0] == "M")
ATTACHED = rf"(?:[\u17d2\u200d]\S|[{_MARKS}\u0e30-\u0e33\u200c\ufe0f\U0001f3fb-\U0001f3ff])*"
"""What belongs to the sign before it: vowel signs, accents and an emoji's modifiers."""

WORD = re.compile(rf"[\u0e40-\u0e44]?[{UNSPACED}]{ATTACHED}|[^\s{UNSPACED}]+")
"""It reaches from white space to white space, and so has its punctuation."""


def split_words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFC", text))

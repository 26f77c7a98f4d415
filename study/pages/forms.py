"""Reading what a participant sent for a page's fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from protostudy.trial.fields import Field
from study.definition.words import Words

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def as_typed(sent: str) -> str:
    """Without control characters, and so with one character for each line end."""
    return _CONTROL.sub("", sent)


def read_form(
    fields: Sequence[Field], form: Mapping[str, str], words: Words, language: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """What to store, and a message for each field that cannot be accepted."""
    content: dict[str, Any] = {}
    messages = {}
    for field in fields:
        own = {name: as_typed(form[name]).strip() for name in field.controls if name in form}
        try:
            content |= field.read_form(own, words, language)
        except ValueError as error:
            messages[field.name] = str(error)
    return content, messages

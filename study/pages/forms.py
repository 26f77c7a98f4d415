"""Reading what a participant sent for a page's fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from protostudy.helpers.text import fill
from protostudy.trial.fields import LARGEST_NUMBER, Field, on_step
from protostudy.trial.typed_numbers import AmbiguousNumberError, read_number, unmistakable
from study.definition.words import Words

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class InvalidFormError(Exception):
    def __init__(self, messages: dict[str, str]) -> None:
        self.messages = messages


def read_form(
    fields: Sequence[Field], form: Mapping[str, str], words: Words, language: str
) -> dict[str, Any]:
    content: dict[str, Any] = {}
    messages = {}
    for field in fields:
        sent = _CONTROL.sub("", form.get(field.name, "")).strip()
        try:
            content |= _read(field, sent, words, language) if sent or field.required else {}
        except ValueError as error:
            messages[field.name] = str(error)
    if messages:
        raise InvalidFormError(messages)
    return content


def _read(field: Field, sent: str, words: Words, language: str) -> Mapping[str, Any]:
    options = {str(number): option for number, option in enumerate(field.options, start=1)}
    if not sent or (options and sent not in options):
        raise ValueError(words.answer_needed)
    if options:
        return options[sent].meaning
    if field.kind == "number":
        number = _number(field, sent, words, language)
        return {field.key: number if field.expects is None else number == field.expects}
    if len(sent) > field.longest:
        raise ValueError(fill(words.text_too_long, limit=field.longest))
    return {field.key: sent}


def _number(field: Field, sent: str, words: Words, language: str) -> float:
    try:
        number = read_number(sent, language, field.faults)
    except AmbiguousNumberError as either:
        message = fill(words.number_unclear, whole=either.whole, fraction=either.fraction)
        raise ValueError(message) from None
    if number is None:
        raise ValueError(words.number_needed)
    least = -LARGEST_NUMBER if field.min is None else field.min
    most = LARGEST_NUMBER if field.max is None else field.max
    if number < least:
        raise ValueError(fill(words.number_too_low, limit=unmistakable(least)))
    if number > most:
        raise ValueError(fill(words.number_too_high, limit=unmistakable(most)))
    if field.step and (nearest := on_step(number, field.min, field.step)) != number:
        step, example = unmistakable(field.step), unmistakable(nearest)
        raise ValueError(fill(words.number_off_step, step=step, example=example))
    return int(number) if number.is_integer() else number

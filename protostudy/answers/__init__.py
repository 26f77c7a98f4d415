"""How a trial is answered: one file for each format."""

from functools import reduce
from operator import or_
from typing import Annotated

from pydantic import PlainValidator, SerializeAsAny

from protostudy.answers.base import AnswerFormat
from protostudy.errors import suggest
from protostudy.helpers.variants import discover

ANSWER_FORMATS = discover(__name__, AnswerFormat)  # type: ignore[type-abstract]


def _read(written: object) -> AnswerFormat:
    if isinstance(written, AnswerFormat):
        return written
    kind = written.get("kind") if isinstance(written, dict) else None
    if not isinstance(kind, str):
        raise ValueError('Name the format in a table, like `{ kind = "choice" }`.')
    if kind not in ANSWER_FORMATS:
        raise ValueError(f"There is no answer of kind {kind!r}. {suggest(kind, ANSWER_FORMATS)}")
    return ANSWER_FORMATS[kind].model_validate(written)


WrittenAnswer = Annotated[
    AnswerFormat,
    PlainValidator(_read, json_schema_input_type=reduce(or_, ANSWER_FORMATS.values())),
    SerializeAsAny(),
]
"""The table of whichever format its `kind` names."""

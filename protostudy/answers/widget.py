"""A researcher's own widget as the answer, which is any JSON value."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pydantic
from pydantic import JsonValue

from protostudy.answers.base import AnswerFormat
from protostudy.errors import suggest
from protostudy.helpers.parsing import parse_json
from protostudy.helpers.text import fill
from protostudy.trial import Trial
from protostudy.trial.events import LONGEST_VALUE, Event, as_json
from protostudy.trial.fields import Choices, Content, Field, Option, ScaleField, numbered
from protostudy.trial.widgets import ShownWidget, WidgetWords, show_widget

# PostgreSQL cannot look inside JSON that has one. Any other escaped backslash is kept.
_NUL = re.compile(r"(\\\\)|\\u0000")


@dataclass(frozen=True, kw_only=True)
class WidgetField(Field):
    template = "answers/widget.html"

    shown: ShownWidget
    example: JsonValue

    def read(self, sent: str, words: Any, language: str) -> Content:
        """A widget that failed sends `null`, so that the participant can go on."""
        if len(sent) > LONGEST_VALUE:
            raise ValueError(fill(words.text_too_long, limit=LONGEST_VALUE))
        try:
            text = as_json(parse_json(sent))
        except ValueError:
            raise ValueError(words.answer_needed) from None
        return {self.key: parse_json(_NUL.sub(r"\1", text))}

    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        return as_json(self.example)

    def chosen(self, content: Content) -> Option | None:
        if (value := content.get(self.key)) is None:
            return None
        parts = value if isinstance(value, list) else [value]
        text = ", ".join(part if isinstance(part, str) else as_json(part) for part in parts)
        return Option(text, {self.key: value})


class WidgetAnswer(AnswerFormat):
    """One of the study's `[widgets]`. The server does not score its answers; `outcomes.py` can."""

    model_config = pydantic.ConfigDict(serialize_by_alias=True)
    words = WidgetWords
    scripts: ClassVar[tuple[str, ...]] = ("events.js", "widgets.js")
    scorer = opinion_scorer = "unscored"

    kind: Literal["widget"]
    widget_name: str = pydantic.Field(alias="name")
    """The widget's name."""

    @property
    def widget(self) -> str:
        return self.widget_name

    def conflicts(self, shown: Collection[str]) -> Iterator[str]:
        if (name := self.widget) not in self._widgets:
            remedy = suggest(name, self._widgets) if self._widgets else f"Add `[widgets.{name}]`."
            yield f"name: The study has no widget {name!r}. {remedy}"
        elif name in shown:
            yield f"name: The widget {name!r} is the answer. Remove it from `show`."

    def field(self, question: str, choices: Choices, trial: Trial) -> Field:
        widget = self._widgets[self.widget]
        shown = show_widget(self.widget, widget, trial)
        return WidgetField("answer", question, key="response", shown=shown, example=widget.example)

    def describe(self) -> str:
        return f"with the widget “{self.widget}” ({self._widgets[self.widget].phrase})"

    def cell(self, response: Any) -> str | None:
        return None if response is None else as_json(response)

    def from_cell(self, cell: str) -> Any:
        return parse_json(cell or "null")

    def respond(self, event: Event) -> Event:
        return event

    def attention_check(self, field: Field, asked: int, trial: Trial) -> Field:
        """Only the widget knows what can be done in it, so the check offers numbers."""
        numbers = ScaleField("answer", "", numbered("response", ["1", "2", "3", "4", "5"]))
        return super().attention_check(numbers, asked, trial)

    def simulate(self, field: Field, target: str, right: bool, rng: np.random.Generator) -> str:
        return field.simulate(rng, passes=True)

    def simulate_opinion(
        self, field: Field, effect: float, lean: float, rng: np.random.Generator
    ) -> str:
        return field.simulate(rng, passes=True)

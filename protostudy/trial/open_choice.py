"""Choices of several controls: tick boxes, and a last option "Other" with a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from protostudy.helpers.text import fill
from protostudy.trial.fields import ChoiceField, Content, Field, Form, Option, TextField


@dataclass(frozen=True, kw_only=True)
class OpenChoiceField(ChoiceField):
    """Each option's meaning is one value under `key`."""

    template = "fields/open_choice.html"
    several: ClassVar[bool] = False

    box: TextField | None = None
    """It belongs to the last option."""

    def control(self, number: int) -> str:
        """The name under which the option of this number, from 1, sends that number."""
        return self.name

    @property
    def controls(self) -> Sequence[str]:
        own = dict.fromkeys(map(self.control, self._numbered))
        return [*own, *(box.name for box in self.boxes)]

    @property
    def boxes(self) -> Sequence[Field]:
        return [self.box] if self.box else []

    def read_form(self, form: Form, words: Any, language: str) -> Content:
        last, written = len(self.options), dict[str, Any]()
        if self.box:
            text, option = form.get(self.box.name), self.options[-1].text
            if text:
                # Typing chooses the option, also where no script was there to tick it.
                form = {self.control(last): str(last), **form}
                written |= self.box.read(text, words, language)
            if bool(text) != (form.get(self.control(last)) == str(last)):
                message = words.other_not_chosen if text else words.other_needed
                raise ValueError(fill(message, option=option))
        picked = [o for n, o in self._numbered.items() if form.get(self.control(n)) == str(n)]
        if self.required and not picked:
            raise ValueError(words.answer_needed)
        return {**self._stored(picked), **written}

    def fill_form(self, rng: np.random.Generator, *, passes: bool) -> Form:
        last = len(self.options)
        count = rng.integers(self.required, last, endpoint=True) if self.several else 1
        numbers = (rng.choice(last, count, replace=False) + 1).tolist()
        form = {self.control(number): str(number) for number in numbers}
        if self.box and last in numbers:
            form |= self.box.fill_form(rng, passes=passes)
        return form

    def chosen(self, content: Content) -> Option | None:
        given = content.get(self.key, [])
        values = given if isinstance(given, list) else [given]
        texts = [option.text for option in self.options if option.meaning[self.key] in values]
        if not texts:
            return None
        if self.box and (written := self.box.chosen(content)):
            texts[-1] += f": {written.text}"
        return Option("; ".join(texts), {self.key: given})

    @property
    def _numbered(self) -> dict[int, Option]:
        return dict(enumerate(self.options, start=1))

    def _stored(self, picked: Sequence[Option]) -> Content:
        return picked[0].meaning if picked else {}


class MultipleField(OpenChoiceField):
    several = True

    def control(self, number: int) -> str:
        return f"{self.name}.{number}"

    def _stored(self, picked: Sequence[Option]) -> Content:
        return {self.key: [option.meaning[self.key] for option in picked]}

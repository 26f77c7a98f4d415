"""What a page asks. Each kind of field draws itself, reads what was sent, and can be simulated."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from protostudy.helpers.text import fill
from protostudy.trial.widths import row_width

Content = Mapping[str, Any]
"""What is stored of an answer: JSON values, by their keys."""
Form = Mapping[str, str]
"""What a browser sent, by the name of each control."""


@dataclass(frozen=True)
class Choices:
    """The responses that a trial allows, whichever answer format then offers them."""

    texts: Mapping[str, str]
    """What is shown for each response, in order."""
    yes: str | None = None
    """Of two responses to a yes-or-no question, the one that "yes" means."""
    draft: str = ""
    """The text that is to be edited."""


@dataclass(frozen=True)
class Option:
    text: str
    meaning: Content
    """What is stored when it is chosen. The browser only ever sees the option's number."""
    passes: bool | None = None
    """In a quiz or an attention check, whether it is right."""


@dataclass(frozen=True)
class Field(ABC):
    template: ClassVar[str]
    typed: ClassVar[bool] = False
    """It takes free text."""

    name: str
    question: str
    options: Sequence[Option] = ()
    key: str = ""
    """Under what the value of a field without options is stored."""
    required: bool = True
    _: KW_ONLY
    above: bool = False
    """On a trial, it stands above the main answer."""
    holds: Literal["item", "advice"] | None = None
    """It stands around the item or the model's text, which its template draws with `held`."""

    @property
    def controls(self) -> Sequence[str]:
        """Its names in the form. A field with several has its own `read_form` and `fill_form`."""
        return [self.name]

    @property
    def boxes(self) -> Sequence["Field"]:
        """Those of its parts that take free text."""
        return [self] if self.typed else []

    def read_form(self, form: Form, words: Any, language: str) -> Content:
        """`form` is trimmed. A `ValueError` has the message for the participant."""
        if sent := form.get(self.name):
            return self.read(sent, words, language)
        if self.required:
            raise ValueError(words.answer_needed)
        return {}

    def fill_form(self, rng: np.random.Generator, *, passes: bool) -> Form:
        """Its controls as a simulated participant sends them."""
        return {self.name: self.simulate(rng, passes=passes)}

    @abstractmethod
    def read(self, sent: str, words: Any, language: str) -> Content:
        """`sent` is not empty. A `ValueError` has the message for the participant."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        """What a simulated participant sends, who is to pass or fail any check."""

    def chosen(self, content: Content) -> Option | None:
        """What a stored answer says of this field."""
        if self.key not in content:
            return None
        return Option(str(content[self.key]), {self.key: content[self.key]})

    def some_answer(self, truth: str) -> Content:
        """For a document that shows the page which follows an answer."""
        return self.options[0].meaning if self.options else {self.key: truth}


class ChoiceField(Field):
    template = "fields/choice.html"
    in_a_row: ClassVar[bool] = False

    def read(self, sent: str, words: Any, language: str) -> Content:
        numbered = {str(number): option for number, option in enumerate(self.options, start=1)}
        if sent not in numbered:
            raise ValueError(words.answer_needed)
        return numbered[sent].meaning

    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        fitting = [option.passes in (None, passes) for option in self.options]
        return str(rng.choice(np.flatnonzero(fitting)) + 1)

    def chosen(self, content: Content) -> Option | None:
        return next((o for o in self.options if o.meaning.items() <= content.items()), None)


class ScaleField(ChoiceField):
    in_a_row = True

    @property
    def row_width(self) -> int:
        """The rem that its options need side by side."""
        return row_width(tuple(option.text for option in self.options))


class TextField(Field):
    template = "fields/text.html"
    typed = True
    longest: ClassVar[int] = 2000

    def read(self, sent: str, words: Any, language: str) -> Content:
        if len(sent) > self.longest:
            raise ValueError(fill(words.text_too_long, limit=self.longest))
        return {self.key: sent}

    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        return "A simulated answer." if self.required or rng.random() < 0.1 else ""


def numbered(key: str, texts: Sequence[str]) -> list[Option]:
    """Options that are stored as 1, 2, 3 and so on."""
    return [Option(text, {key: number}) for number, text in enumerate(texts, start=1)]


def graded(text: str, key: str, passes: bool) -> Option:
    """An option of which only whether it was right is stored."""
    return Option(text, {key: passes}, passes)

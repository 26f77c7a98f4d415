"""What a page asks, and what can be answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from protostudy.trial.widths import row_width

LARGEST_NUMBER = 1e12
"""No answer is further from zero."""


@dataclass(frozen=True)
class Choices:
    """The responses that a trial allows, whichever answer format then offers them."""

    texts: Mapping[str, str]
    """What is shown for each response, in order."""
    yes: str | None = None
    """Of two responses to a yes-or-no question, the one that "yes" means."""


@dataclass(frozen=True)
class Option:
    text: str
    meaning: Mapping[str, Any]
    """What is stored when it is chosen. The browser only ever sees the option's number."""
    passes: bool | None = None
    """In a quiz or an attention check, whether it is right."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: Literal["choice", "scale", "number", "text"]
    question: str
    options: Sequence[Option] = ()
    key: str = ""
    """Under what a number or a text is stored."""
    required: bool = True
    min: float | None = None
    max: float | None = None
    step: float | None = None
    """A number must be a multiple of this, counted from `min`."""
    unit: str = ""
    slider: bool = False
    expects: float | None = None
    """In an attention check, the number that passes. Only whether it was given is stored."""
    longest: int = 2000
    template: str | None = None
    """Draws the field in place of the usual inputs for its kind."""

    @property
    def row_width(self) -> int:
        """The rem that its options need side by side."""
        return row_width(tuple(option.text for option in self.options))

    def faults(self, number: float) -> int:
        """How badly a number fits: 2 if it is out of range, and 1 if it is only between steps."""
        least = -LARGEST_NUMBER if self.min is None else self.min
        if not least <= number <= (LARGEST_NUMBER if self.max is None else self.max):
            return 2
        return int(on_step(number, self.min, self.step) != number)

    def chosen(self, content: Mapping[str, Any]) -> Option | None:
        """What a stored answer says of this field. A number or a text is its own option."""
        if self.options:
            return next((o for o in self.options if o.meaning.items() <= content.items()), None)
        if self.key not in content:
            return None
        given = content[self.key]
        passes = None if self.expects is None else bool(given)
        return Option(f"{given} {self.unit}".strip(), {self.key: given}, passes)


def on_step(number: float, start: float | None, step: float | None) -> float:
    """The nearest number that is whole steps from `start`, reckoned in decimals as people do."""
    if step is None:
        return number
    given, first, length = (Decimal(str(each)) for each in (number, start or 0, step))
    return float(first + round((given - first) / length) * length)

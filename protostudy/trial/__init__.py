"""What task kinds, advice and answer formats have in common: the trial that they make up."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic

from typing_extensions import TypeVar

from protostudy.folders import STATIC, TEMPLATES
from protostudy.formats.bundle import Bundle, Item
from protostudy.helpers.schema import Settings
from protostudy.helpers.variants import Variant

Five = tuple[str, str, str, str, str]

ESSENTIAL = object()
Essential = Annotated[str, ESSENTIAL]
"""A phrase without whose variables the page cannot be answered."""


class TrialWords(Settings):
    """The words that any part of a trial may use. A variant adds its own in a subclass."""

    labels: dict[str, str] = {}
    """What to show for each of the bundle's labels."""

    item: str = "The item to judge"
    no_idea: str = "I have no idea"


W = TypeVar("W", bound=TrialWords, default=Any)


@dataclass(frozen=True)
class Trial(Generic[W]):
    """All that is known of one trial, hidden or not. Variants get this, and templates never do."""

    item: Item
    bundle: Bundle
    words: W
    positive: str | None = None
    """Of two labels, the one that "yes" means."""
    candidates: tuple[str, ...] = ()
    """Where each label to choose from has advice of its own: those labels, in the order shown."""
    draw: int = 0
    """Which of a method's draws is shown, counting round."""

    def label(self, label: str) -> str:
        return self.words.labels.get(label, label)


class TrialPart(Variant):
    """A task kind, kind of advice or answer format.

    For `advice/x.py`, the files `templates/advice/x.html`, `static/advice/x.css` and
    `static/advice/x.js` are used if they exist.
    """

    words: ClassVar[type[TrialWords] | None] = None
    """The keys that it adds to `[words]`."""

    @classmethod
    def template(cls) -> str | None:
        return _file_of(cls.__module__, TEMPLATES, "html")

    @classmethod
    def assets(cls) -> list[str]:
        """Its style sheet and script, as paths under `static/`."""
        return [
            file for suffix in ("css", "js") if (file := _file_of(cls.__module__, STATIC, suffix))
        ]


@cache
def _file_of(module: str, root: Path, suffix: str) -> str | None:
    *_, folder, name = module.split(".")
    file = f"{folder}/{name}.{suffix}"
    return file if (root / file).is_file() else None

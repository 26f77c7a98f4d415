"""A rationale, a rule or a list of sources, in Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from protostudy.advice.base import Advice
from protostudy.bundle import Item
from protostudy.helpers.markdown import link_addresses, render_chat
from protostudy.helpers.schema import Immutable
from protostudy.trial import Trial, TrialWords
from protostudy.trial.events import Event

_SIMULATED_CLICKS = 0.3
_LONGEST = 10_000
"""Characters for one item, over all its rows."""


class ProseWords(TrialWords):
    prose: str = "What the model says"
    """Heads a panel of prose."""


class Passage(Immutable):
    text: str


@dataclass(frozen=True)
class ShownProse:
    text: str
    rendered: Markup


class Prose(Advice):
    words = ProseWords
    heading = "prose"
    scripts = ("events.js",)
    row = Passage
    most_rows = 20

    def show(self, trial: Trial, candidate: str | None = None) -> ShownProse | None:
        text = self.markdown(trial.item, candidate)
        return ShownProse(text, render_chat(text, trial.pictures)) if text else None

    def describe(self) -> str:
        return f"a text from {self.origin}"

    def markdown(self, item: Item, candidate: str | None = None) -> str:
        return _joined(self.rows(item, candidate))

    def passage(self, item: Item) -> str:
        return _joined(self.rows(item))

    def respond(self, event: Event) -> Event | None:
        """Which link was opened is not stored."""
        return event._replace(data=None) if event.name == "click" else None

    def export(self, trial: Trial) -> dict[str, int]:
        return {"clicks": sum(event.panel == self.source for event in trial.events)}

    def simulate(self, trial: Trial, rng: np.random.Generator) -> list[str]:
        return ["click"] * rng.poisson(_SIMULATED_CLICKS) if self.has_links(trial) else []

    @classmethod
    def check_rows(cls, rows: Sequence[Passage], item: Item) -> Iterator[tuple[int, str]]:
        yield from super().check_rows(rows, item)
        if (length := sum(len(passage.text) for passage in rows)) > _LONGEST:
            yield 0, f"The item's prose has {length:,} characters. Shorten it to {_LONGEST:,}."
            return
        for link in link_addresses(_joined(rows)):
            if not link.lower().startswith(("https://", "http://", "mailto:")):
                index = next((n for n, passage in enumerate(rows) if link in passage.text), 0)
                yield index, f"The link {link!r:.60} leads nowhere. Start it with https://."


def _joined(rows: Sequence[Passage]) -> str:
    return "\n\n".join(passage.text for passage in rows)

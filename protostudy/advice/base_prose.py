"""A model's text with any reasoning folded above it, which is shown as it is or with highlights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from protostudy.advice.base import Advice
from protostudy.bundle import Item
from protostudy.helpers.formats import Format, Shown
from protostudy.helpers.markdown import link_addresses
from protostudy.helpers.schema import Immutable
from protostudy.helpers.thoughts import LONGEST_REASONING, split_thought
from protostudy.trial import Trial, TrialWords
from protostudy.trial.events import Event
from protostudy.trial.reasoning import UNFOLD

CLICK = "click"

_SIMULATED_CLICKS, _SIMULATED_UNFOLDS = 0.3, 0.6
_LONGEST, _LONGEST_BASIC = 100_000, 10_000
"""Characters for one item, over all its rows: with a format, and without one."""


class ProseWords(TrialWords):
    prose: str = "What the model says"
    """Heads a panel of prose."""
    reasoning: str = "The model’s reasoning"
    """What to press to unfold a reasoning trace."""


class Passage(Immutable):
    text: str
    format: Format | None = None
    reasoning: str | None = None

    def with_thought_folded(self) -> "Passage":
        """A <think> that leads a Markdown text is its reasoning."""
        thought, text = split_thought(self.text) if self.format == "markdown" else (None, self.text)
        reasoning = "\n\n".join(filter(None, [self.reasoning, thought]))
        return Passage(text=text, format=self.format, reasoning=reasoning or None)


@dataclass(frozen=True)
class ShownProse:
    text: str
    format: Shown
    reasoning: str
    pictures: Mapping[str, str]

    @property
    def reasoning_format(self) -> Format:
        return "text" if self.format == "text" else "markdown"


class BaseProse(Advice):
    words = ProseWords
    heading = "prose"
    scripts = ("events.js",)
    row = Passage
    most_rows = 20

    def show(self, trial: Trial, candidate: str | None = None) -> ShownProse | None:
        shown = _shown(self.rows(trial.item, candidate), trial.pictures)
        return shown if shown.text else None

    def describe(self) -> str:
        folded = ", with its reasoning folded above it" * self.has_reasoning
        return f"a text from {self.origin}{folded}"

    def markdown(self, item: Item, candidate: str | None = None) -> str:
        shown = _shown(self.rows(item, candidate), {})
        return "" if shown.format == "text" else shown.text

    def links(self, item: Item, candidate: str | None = None) -> Sequence[str]:
        shown = _shown(self.rows(item, candidate), {})
        if shown.format == "text":
            return ()
        in_text = link_addresses(shown.text, full=shown.format == "markdown")
        return [*link_addresses(shown.reasoning, full=True), *in_text]

    def passage(self, item: Item) -> str:
        return _shown(self.rows(item), {}).text

    def passage_format(self, item: Item, candidate: str | None = None) -> Shown:
        return _shown(self.rows(item, candidate), {}).format

    def respond(self, event: Event) -> Event | None:
        """Which link was opened is not stored."""
        return event._replace(data=None) if event.name in (CLICK, UNFOLD) else None

    def export(self, trial: Trial) -> dict[str, int]:
        return clicks_in(self.source, trial)

    def simulate(self, trial: Trial, rng: np.random.Generator) -> list[str]:
        about = trial.candidates or [None]
        folded = any(row.reasoning for one in about for row in self.rows(trial.item, one))
        unfolds = rng.poisson(_SIMULATED_UNFOLDS) if folded else 0
        clicks = rng.poisson(_SIMULATED_CLICKS) if self.has_links(trial) else 0
        return [UNFOLD] * unfolds + [CLICK] * clicks

    def words_shown(self) -> set[str]:
        return {"prose", "reasoning"} if self.has_reasoning else {"prose"}

    @property
    def has_reasoning(self) -> bool:
        rows = (row for part in self.method.parts() for own in part.rows.values() for row in own)
        return any(row.get("reasoning") for row in rows)

    def from_table(self, row: Passage, item: Item, cell: str) -> Passage:
        return row.with_thought_folded()

    def check_rows(self, rows: Sequence[Passage], item: Item) -> Iterator[tuple[int, str]]:
        yield from super().check_rows(rows, item)
        shown = _shown(rows, {})
        for index, row in enumerate(rows):
            if row.format != rows[0].format:
                yield index, "The item's prose has rows of two formats. Give them all one."
            if row.reasoning and not row.text:
                yield index, "The text has reasoning and no answer. Add one after </think>."
        if (length := len(shown.reasoning)) > LONGEST_REASONING:
            remedy = f"Shorten it to {LONGEST_REASONING:,}"
            yield 0, f"The item's reasoning has {length:,} characters. {remedy}."
        longest = _LONGEST_BASIC if shown.format == "basic" else _LONGEST
        if (length := sum(len(passage.text) for passage in rows)) > longest:
            remedy = f"Shorten it to {longest:,}" + ", or give it a format" * (length <= _LONGEST)
            yield 0, f"The item's prose has {length:,} characters. {remedy}."
            return
        # With a format, such a link is shown as it was written.
        for link in link_addresses(shown.text) if shown.format == "basic" else ():
            if not link.lower().startswith(("https://", "http://", "mailto:")):
                index = next((n for n, passage in enumerate(rows) if link in passage.text), 0)
                yield index, f"The link {link!r:.60} leads nowhere. Start it with https://."


def clicks_in(panel: str, trial: Trial) -> dict[str, int]:
    return {"clicks": sum((event.panel, event.name) == (panel, CLICK) for event in trial.events)}


def _shown(rows: Sequence[Passage], pictures: Mapping[str, str]) -> ShownProse:
    text = "\n\n".join(row.text for row in rows)
    reasoning = "\n\n".join(row.reasoning for row in rows if row.reasoning)
    return ShownProse(text, (rows[0].format if rows else None) or "basic", reasoning, pictures)

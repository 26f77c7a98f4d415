"""Spans of the item's text, marked by how strongly they speak for or against the model's answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from pydantic import NonNegativeInt

from protostudy.advice.base import Advice
from protostudy.bundle import Item
from protostudy.helpers.schema import Immutable, Settings
from protostudy.helpers.text import trimmed
from protostudy.trial import Trial, TrialWords

_STRENGTHS = 3
_COUNTING = "Count characters from 0, and leave `end` out of the span."


class HighlightsWords(TrialWords):
    highlights: str = "Highlighted words"
    """Heads a panel of highlights."""
    highlight_for: str = "For the model’s answer"
    highlight_against: str = "Against the model’s answer"
    highlight_strengths: tuple[str, str, str] = ("weak", "medium", "strong")
    """What a screen reader says of a highlight's strength."""
    highlight_key: str = "A thicker line means more weight."


class HighlightsKeys(Settings):
    signs: bool = True
    """Show on which side each highlight is. If false, only its strength shows."""


class Span(Immutable):
    start: NonNegativeInt
    end: NonNegativeInt
    score: float


@dataclass(frozen=True)
class Piece:
    text: str
    side: str | None = None
    """`for`, `against` or `unsigned`, if it is marked."""
    strength: int = 0
    """From 1, against the item's largest score. The score itself stays on the server."""


class Highlights(Advice):
    words = HighlightsWords
    heading = "highlights"
    row = Span
    most_rows = 500
    marks_text = True
    keys = HighlightsKeys

    settings: HighlightsKeys

    def show(self, trial: Trial, candidate: str | None = None) -> list[Piece]:
        text = trial.item.text or ""
        spans = [span for span in self.rows(trial.item, candidate) if span.score]
        largest = self.largest_score(trial)
        pieces, shown = [], 0
        for span in sorted(spans, key=lambda span: span.start):
            side = ("for" if span.score > 0 else "against") if self.settings.signs else "unsigned"
            strength = max(1, ceil(abs(span.score) / largest * _STRENGTHS))
            marked = Piece(text[span.start : span.end], side, strength)
            pieces += [Piece(text[shown : span.start]), marked]
            shown = span.end
        return [*pieces, Piece(text[shown:])]

    def as_text(self, trial: Trial) -> str:
        text, sign = trial.item.text or "", self.settings.signs
        return "\n".join(
            f"- {text[span.start : span.end]}: {span.score if sign else abs(span.score):+.2g}"
            for span in sorted(self.rows(trial.item), key=lambda span: -abs(span.score))
        )

    def describe(self) -> str:
        unsigned = "" if self.settings.signs else "unsigned "
        return f"{unsigned}highlights in the text from {self.origin}"

    @classmethod
    def from_table(cls, row: Span, cell: str) -> Span:
        if fault := _fault(row, cell):
            raise ValueError(fault)

        def in_item(position: int) -> int:
            """An item's text is trimmed, and has one character for each line end."""
            before, whole = (text.replace("\r\n", "\n") for text in (cell[:position], cell))
            text = trimmed(whole)
            return min(max(0, len(before) - whole.index(text)), len(text))

        start, end = in_item(row.start), in_item(row.end)
        if start == end:
            raise ValueError(f"The span covers only the space around the text. {_COUNTING}")
        return Span(start=start, end=end, score=row.score)

    @classmethod
    def check_rows(cls, rows: Sequence[Span], item: Item) -> Iterator[tuple[int, str]]:
        yield from super().check_rows(rows, item)
        for index, span in enumerate(rows):
            if fault := _fault(span, item.text or ""):
                yield index, fault
        in_order = sorted(enumerate(rows), key=lambda found: found[1].start)
        for (_, earlier), (index, span) in pairwise(in_order):
            if span.start < earlier.end:
                one, other = ((item.text or "")[s.start : s.end] for s in (span, earlier))
                yield index, f"The span {one!r:.40} overlaps {other!r:.40}. Merge or shorten them."


def _fault(span: Span, text: str) -> str | None:
    if not text:
        return "The item has no text to highlight. Remove the row."
    if span.start >= span.end:
        return f"The span from {span.start} to {span.end} is empty. {_COUNTING}"
    if span.end > len(text):
        return f"The span ends at {span.end}, and the text has {len(text)} characters. {_COUNTING}"
    return None

"""Predicting the model's output on an edited copy of an item whose output is shown."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import cast

from markupsafe import Markup

from protostudy.bundle import Item, Stimulus
from protostudy.helpers.formats import Wrapped, formatted
from protostudy.helpers.markdown import Html
from protostudy.helpers.words import ATTACHED, UNSPACED
from protostudy.sources import SOURCES
from protostudy.tasks.simulation import Simulation
from protostudy.trial import Trial, TrialWords

_TOKEN = re.compile(
    r"^[ \t]+|\s*\n[ \t]*|"  # A line's indentation.
    rf"\s*(?:(?:[^\W{UNSPACED}]{ATTACHED})+|[\u0e40-\u0e44]?\S{ATTACHED})"
)


class CounterfactualWords(TrialWords):
    original: str = "The original"
    """In a counterfactual task, heads the item before the edit."""
    original_answer: str = "The model’s answer on the original:"
    """In a counterfactual task, comes before the model's answer on the item before the edit."""
    edited: str = "An edited copy"
    """In a counterfactual task, heads the item after the edit."""
    edited_key: str = "What is new is in a box."
    """Below the edited item, where its changes are marked."""


@dataclass(frozen=True)
class ShownCopy:
    original: Stimulus
    answer: str
    """The model's answer on the original."""
    text: tuple[tuple[str, bool], ...]
    """The copy's text in pieces, each with whether it is new."""
    fields: list[str]
    """The fields of the copy's record that are new."""
    boxed: Html | None
    """The copy's text, if it is Markdown."""


class Counterfactual(Simulation):
    words = CounterfactualWords
    action = "predict the model’s output for an edited copy of"
    scoring = "equal the model’s prediction for the copy"
    always_shows = "the model’s answer on the original"
    source = SOURCES["copies"]

    def stratum(self, item: Item, original: Item | None) -> str:
        """Otherwise, always repeating the model's answer could beat chance."""
        return "same" if original and original.prediction == item.prediction else "changed"

    def show(self, trial: Trial) -> ShownCopy:
        copy, original = trial.item, cast(Item, trial.original)
        pieces = _pieces(original.text or "", copy.text or "")
        visible = original.model_dump(include=Stimulus.model_fields.keys() - {"credit", "tags"})
        return ShownCopy(
            Stimulus.model_validate(visible),
            trial.label(str(original.prediction)),
            pieces,
            [name for name, value in copy.record.items() if original.record.get(name) != value],
            _boxed(pieces) if copy.format == "markdown" else None,
        )

    def refuse_prediction(self, *, while_asking: bool) -> str:
        return "which this task shows for the original in any case"


def _boxed(pieces: tuple[tuple[str, bool], ...]) -> Html:
    ends = accumulate(len(text) for text, _ in pieces)
    spans = [
        Wrapped(end - len(text), end, lambda part: Markup("<ins>{}</ins>").format(part.html))
        for (text, new), end in zip(pieces, ends, strict=True)
        if new
    ]
    return formatted("".join(text for text, _ in pieces), "markdown", spans)


@lru_cache(maxsize=1024)
def _pieces(before: str, after: str) -> tuple[tuple[str, bool], ...]:
    tokens = _TOKEN.findall(after)
    old, new = ([t.strip() or t for t in each] for each in (_TOKEN.findall(before), tokens))
    pieces = []
    for change, _, _, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        piece = "".join(tokens[start:end])
        if change == "equal":
            pieces.append((piece, False))
        elif piece:
            # Where only a line's start has changed, the box holds its indentation, if it has any.
            boxed = piece.strip() or piece.rpartition("\n")[2]
            ahead, _, behind = piece.rpartition(boxed) if boxed else (piece, "", "")
            pieces += [(ahead, False), (boxed, True), (behind, False)]
    return tuple(piece for piece in pieces if any(piece))

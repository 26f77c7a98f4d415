"""Other stimuli, which a method chose for the item, or for each group or candidate."""

from collections.abc import Iterator
from dataclasses import dataclass

from protostudy.advice.base import Advice
from protostudy.bundle import Stimulus
from protostudy.helpers.formats import Format
from protostudy.helpers.schema import Settings
from protostudy.helpers.text import percents
from protostudy.trial import Trial, TrialWords


class ExamplesWords(TrialWords):
    examples: str = "Examples"
    """Heads a panel of examples."""
    example: str = "Example picture"
    """The alternative text of an example's picture."""
    enlarge: str = "To enlarge a picture, point at it, tap it or use the arrow keys."
    """Shown where each group or candidate has pictures."""
    vote: str = "{{ number }}% of the vote"
    """Beside each example, in a condition with `votes = true`."""


class ExamplesKeys(Settings):
    labels: bool = True
    """Show each example's label."""
    votes: bool = False
    """Show each example's share of the vote, for a model that its examples alone decide."""


@dataclass(frozen=True)
class ShownExample:
    text: str | None
    image: str | None
    record: dict[str, str]
    label: str | None
    note: str | None
    vote: int | None
    """In per cent."""
    format: Format | None = None


class Examples(Advice):
    words = ExamplesWords
    heading = "examples"
    keys = ExamplesKeys

    settings: ExamplesKeys

    def show(self, trial: Trial, candidate: str | None = None) -> list[ShownExample] | None:
        picks = self.method.about(candidate).items.get(trial.item.id, ())
        if candidate and candidate in self.method.groups:
            draws = self.method.groups[candidate]
            picks = draws[trial.draw % len(draws)]
        shares = percents([pick.vote or 0 for pick in picks]) if self.settings.votes else []
        votes = dict(enumerate(shares))
        return [
            ShownExample(
                shown.text,
                shown.image,
                shown.record,
                label,
                pick.note,
                votes.get(number),
                shown.format,
            )
            for number, pick in enumerate(picks)
            for shown in [self.bundle.examples[pick.example]]
            for label in [trial.label(shown.label) if shown.label and self.shows_labels else None]
        ] or None

    def examples(self, shown: list[ShownExample]) -> list[ShownExample]:
        return shown

    def as_text(self, trial: Trial) -> str:
        return "\n".join(
            f"- {Stimulus(text=each.text, record=each.record).written}"
            + f" ({each.label})" * bool(each.label)
            for each in self.show(trial) or ()
        )

    def describe(self) -> str:
        if self.method.groups:
            return f"each group’s examples from {self.origin}"
        examples = (self.bundle.examples[pick.example] for pick in self.method.picks())
        labelled = [self.shows_labels and bool(example.label) for example in examples]
        how = "labelled" if all(labelled) else "partly labelled"
        votes = ", each with its share of the vote" if self.settings.votes else ""
        return f"{how if any(labelled) else 'unlabelled'} examples from {self.origin}{votes}"

    def misfits(self) -> Iterator[tuple[str, str, str]]:
        if self.settings.votes and any(pick.vote is None for pick in self.method.picks()):
            cause = f"The examples of method {self.source!r} do not vote."
            yield (
                "votes",
                cause,
                'Remove the key, or show a ProtoTEx built with `preset = "varied"`.',
            )

    def export(self, trial: Trial) -> dict[str, list[str]]:
        picks = self.method.items.get(trial.item.id, ())
        examples = (self.bundle.examples[pick.example] for pick in picks)
        return {"example_labels": [example.label for example in examples if example.label]}

    @property
    def shows_labels(self) -> bool:
        # Groups and candidates are unnamed.
        return self.settings.labels and not (self.method.groups or self.method.candidates)

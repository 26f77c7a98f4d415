"""What a trial shows, and the answers that it offers."""

from dataclasses import dataclass

from protostudy.design.scoring import rating_to_response, right_answer
from protostudy.formats.bundle import UNSURE, Picks
from study.definition.snapshot import Snapshot
from study.definition.words import fill
from study.pages.forms import Option
from study.pages.steps import Step


@dataclass(frozen=True)
class Shown:
    """A stimulus, cut down to what the browser may get."""

    text: str | None
    image: str | None
    label: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Trial:
    """Templates get this and never the item, so they cannot give a hidden fact away."""

    item: Shown
    prediction: str | None = None
    examples: tuple[Shown, ...] = ()
    groups: tuple[tuple[Shown, ...], ...] = ()
    credited: bool = False


def show_trial(snapshot: Snapshot, step: Step) -> Trial:
    item = snapshot.items[str(step.item)]
    shown = Shown(item.text, item.image)
    credited = any(stimulus.credit for stimulus in snapshot.sample.bundle.stimuli())
    if step.page == "first":
        return Trial(shown, credited=credited)
    name = str(step.condition)
    condition = snapshot.settings.task_of(name).conditions[name]
    bundle = snapshot.sample.bundle

    def examples(picks: Picks, *, labelled: bool) -> tuple[Shown, ...]:
        return tuple(
            Shown(example.text, example.image, label if labelled else None, pick.note)
            for pick in picks
            for example in [bundle.examples[pick.example]]
            for label in [example.label and label_text(snapshot, example.label)]
        )

    if step.groups:
        draws = [bundle.methods[str(condition.examples)].groups[group] for group in step.groups]
        groups = tuple(examples(each[step.draw % len(each)], labelled=False) for each in draws)
        return Trial(shown, groups=groups, credited=credited)
    return Trial(
        shown,
        prediction=label_text(snapshot, str(item.prediction)) if condition.prediction else None,
        examples=examples(item_picks(snapshot, step), labelled=condition.labels),
        credited=credited,
    )


def item_picks(snapshot: Snapshot, step: Step) -> Picks:
    name = str(step.condition)
    method = snapshot.settings.task_of(name).conditions[name].examples
    return snapshot.sample.bundle.methods[method].items.get(str(step.item), ()) if method else ()


def label_text(snapshot: Snapshot, label: str) -> str:
    return snapshot.settings.words.labels.get(label, label)


def right_response(snapshot: Snapshot, step: Step) -> str:
    item = snapshot.items[str(step.item)]
    kind = snapshot.settings.task_of(str(step.condition)).kind
    return str(right_answer(kind, item.truth, item.prediction))


def uses_scale(snapshot: Snapshot, step: Step) -> bool:
    return not step.groups and len(snapshot.sample.bundle.labels) == 2


def trial_options(snapshot: Snapshot, step: Step) -> list[Option]:
    words, labels = snapshot.settings.words, snapshot.sample.bundle.labels
    if step.groups:
        return [
            Option(fill(words.group, number=number), {"response": group})
            for number, group in enumerate(step.groups, start=1)
        ]
    if not uses_scale(snapshot, step):
        options = [Option(label_text(snapshot, label), {"response": label}) for label in labels]
        return [*options, Option(words.no_idea, {"response": UNSURE})]
    yes = snapshot.sample.positive or labels[0]
    no = labels[labels[0] == yes]
    texts = words.scale
    if snapshot.sample.positive is None:
        texts = (
            fill(words.definitely, label=label_text(snapshot, yes)),
            fill(words.probably, label=label_text(snapshot, yes)),
            words.no_idea,
            fill(words.probably, label=label_text(snapshot, no)),
            fill(words.definitely, label=label_text(snapshot, no)),
        )
    return [
        Option(text, {"rating": rating, "response": rating_to_response(rating, yes, no)})
        for text, rating in zip(texts, range(5, 0, -1), strict=True)
    ]

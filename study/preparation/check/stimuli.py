"""Checks of the bundle against the design."""

from collections.abc import Iterator

from protostudy.advice import BUILT_IN
from protostudy.bundle import Bundle, Item, Method, Stimulus
from protostudy.design import Condition, Design
from protostudy.design.sample import Sample
from protostudy.design.sampling import EarlierDraws, draw_sample
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.folders import StudyFolder
from protostudy.helpers.text import some_of
from study.preparation.check.draft import Draft


def try_to_draw(
    draft: Draft, bundle: Bundle, earlier: EarlierDraws
) -> tuple[Sample | None, list[UserError]]:
    """Draw the items. A name that the bundle lacks is noted and left out, so the count goes on."""
    known_methods = _without_unknown_methods(draft.settings, bundle)
    sample = None
    problems: list[UserError] = []
    for design in (draft.settings, known_methods, _without_unknown_tags(known_methods, bundle)):
        try:
            sample = draw_sample(design, bundle, str(draft.file), earlier)
            break
        except UserError as error:
            seen = {problem.place for problem in problems}
            found = error.problems if isinstance(error, UserErrors) else [error]
            problems += [problem for problem in found if problem.place not in seen]
    return sample, [problem for problem in problems if not draft.doubts(str(problem.place))]


def _without_unknown_methods(design: Design, bundle: Bundle) -> Design:
    def known(condition: Condition) -> Condition:
        return condition if bundle.methods.keys() >= set(condition.methods) else Condition()

    tasks = [
        task.model_copy(update={"conditions": {n: known(c) for n, c in task.conditions.items()}})
        for task in design.tasks
    ]
    fits = design.positive in bundle.labels and len(bundle.labels) == 2
    return design.model_copy(update={"tasks": tasks, "positive": design.positive if fits else None})


def _without_unknown_tags(design: Design, bundle: Bundle) -> Design:
    if set(design.items.tags) <= {tag for stimulus in bundle.stimuli() for tag in stimulus.tags}:
        return design
    return design.model_copy(update={"items": design.items.model_copy(update={"tags": ()})})


def missing_pictures(
    folder: StudyFolder, sample: Sample | None, bundle: Bundle
) -> Iterator[UserError]:
    images = folder.bundle / "images"
    needed = (sample.bundle if sample else bundle).image_names()
    if missing := sorted(name for name in needed if not (images / name).is_file()):
        cause = f"Pictures are missing: {some_of(missing)}."
        yield UserError(cause, file=images, remedy="Make the bundle again.")


def own_examples(
    folder: StudyFolder, draft: Draft, sample: Sample | None, bundle: Bundle
) -> Iterator[UserError]:
    """An item that is shown among its own examples gives its answer away."""
    used = draft.settings.methods
    drawn = {item.id for item in (sample.bundle if sample else bundle).items}
    looks = {key: _look(example) for key, example in bundle.examples.items()}
    for name, method in bundle.methods.items():
        if name not in used:
            continue
        leaks = [item.id for item in bundle.items if _look(item) in _shown(item, method, looks)]
        if leaks:
            shown = sum(item in drawn for item in leaks)
            yield UserError(
                f"An item is among its own examples: {some_of(leaks)}."
                + (f" The study draws {shown or 'none'} of these." if sample else ""),
                file=folder.bundle / "bundle.json",
                place=f"method {name!r}",
                remedy="Take examples from the training data only, and make the bundle again.",
            )


def _shown(item: Item, method: Method, looks: dict[str, str]) -> set[str]:
    own = (part.items.get(item.id, ()) for part in method.parts())
    draws = (*own, *method.groups.get(item.truth, ()))
    return {looks[pick.example] for picks in draws for pick in picks}


def _look(stimulus: Stimulus) -> str:
    return " ".join([stimulus.image or "", *stimulus.written.casefold().split()])


def unknown_labels(draft: Draft, bundle: Bundle) -> Iterator[UserError]:
    known = sorted({*bundle.labels, *(e.label for e in bundle.examples.values() if e.label)})
    for label in draft.settings.words.labels:
        if label not in known:
            cause = f"The bundle has no label {label!r}, so this wording is never shown."
            yield draft.problem(f"words.labels.{label}", cause, suggest(label, known))


def unknown_headings(draft: Draft, bundle: Bundle) -> Iterator[UserError]:
    known = [*BUILT_IN, *bundle.methods]
    for name in draft.settings.words.headings:
        if name not in known:
            cause = f"There is no panel {name!r}, so this heading is never shown."
            yield draft.problem(f"words.headings.{name}", cause, suggest(name, known))

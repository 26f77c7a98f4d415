"""Checks for text that was meant to be replaced, and for options that say too little."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from protostudy.design.sample import Sample
from protostudy.errors import UserError, suggest
from protostudy.helpers.files import read_document
from protostudy.helpers.parsing import place_of
from protostudy.helpers.text import VARIABLE, some_of
from protostudy.trial import Trial
from study.definition.snapshot import Snapshot
from study.definition.variables import PAGE_VARIABLES, sharing_instructions, variables
from study.definition.words import Words
from study.preparation.check.draft import Draft, Location
from study.recruiters import RECRUITERS

# Capitals in square brackets, unless they are a Markdown link's text or reference.
_PLACEHOLDER = re.compile(
    r"(?<!\])\[[A-Z][A-Z0-9 ,/&'’_-]{2,}\](?![(\[]|: *https?:)|\b(?:TODO|FIXME|[Ll]orem ipsum)\b"
)
_CODE = re.compile(r"(LABEL_|-)?[01](\.0)?")
_BRACES = re.compile(r"\{\{(.{0,100}?)\}\}")
_EXAMPLE_VALUE = re.compile(r"\b(?:TOKEN|SCHOOL|C1A2B3C4|C5D6F7G8|C9H1J2K3|example\.(?:org|com))\b")


def in_page(path: Path) -> Iterator[UserError]:
    for place, line in _lines(path):
        for cause, remedy in _leftovers(line, PAGE_VARIABLES):
            yield UserError(cause, file=path, place=place, remedy=remedy)


def in_settings(draft: Draft) -> Iterator[UserError]:
    for at, text in _written(draft):
        for cause, remedy in _leftovers(text, _variables_at(at)):
            yield draft.problem(place_of(at), cause, remedy)
        if at[0] == "recruiters" and (example := _EXAMPLE_VALUE.search(text)):
            cause = f"{example[0]} is an example value, with which nobody gets back to be paid."
            yield draft.problem(place_of(at), cause, "Paste your own from the recruiter's site.")


def unfilled_variables(draft: Draft, pages: Iterable[Path], sample: Sample) -> Iterator[UserError]:
    """Those that have no value, or several, under the conditions that share their text."""
    settings, every = draft.settings, list(draft.settings.conditions)
    texts = [(path, place, line, every) for path in pages for place, line in _lines(path)]
    texts += [(draft.file, "words.summary", settings.words.summary, every)]
    texts += [
        (
            draft.file,
            place,
            text,
            [o for name in names for o in sharing_instructions(settings, name)],
        )
        for place, text, names in settings.instructions()
    ]
    for file, place, text, conditions in texts:
        for name in (name for name in PAGE_VARIABLES if name in VARIABLE.findall(text)):
            if name in variables(settings, sample, conditions):
                continue
            why, remedy = "the items lack a model's prediction of a label", "Remove the sentence."
            if any(name in variables(settings, sample, [each]) for each in conditions):
                why = "it differs between the conditions that show this text"
                remedy = "Move the sentence into each condition's `instructions`, or write it out."
            elif sample.model_wrong() is not None and not settings.tasks[0].variant.numeric:
                why = "the strata leave it to differ between participants"
            cause = f"Nothing fills {{{{ {name} }}}}, since {why}."
            yield UserError(cause, file=file, place=place, remedy=remedy)


def unclear_options(draft: Draft, snapshot: Snapshot) -> Iterator[UserError]:
    """Where a trial does not say what each of its answers stands for."""
    words, sample = snapshot.settings.words, snapshot.sample
    trial = Trial(sample.scored()[0], sample.bundle, words, sample.positive)
    for number, task in enumerate(snapshot.settings.tasks, start=1):
        choices, answer = task.variant.choices(trial), task.answer_format(sample.bundle)
        names, place = list(choices.texts.values()), f"tasks[{number}]"
        if not choices.texts.keys() <= set(sample.bundle.labels):
            continue
        if len(set(names)) < len(names):
            yield draft.problem(place, "Two options read the same.", "Correct `[words.labels]`.")
        if answer.kind == "scale" or len(names) != 2:
            continue
        shown = [option.text for option in answer.field(task.question, choices, trial).options]
        if named := _named(names, *shown):
            if all(map(_CODE.fullmatch, names)) and not _named(names, task.question):
                cause = f"The options call the labels {some_of(sorted(named))}, which says nothing."
                yield draft.problem(place, cause, "Name them under `[words.labels]`.")
        elif choices.yes and _named(names, task.question) != {yes := choices.texts[choices.yes]}:
            cause = f"“{shown[0]}” means “{yes}”, and neither it nor the question says so."
            remedy = f"Ask a yes-or-no question about “{yes}”, or name it in `words.scale`."
            yield draft.problem(place, cause, remedy)


def _named(names: Collection[str], *texts: str) -> set[str]:
    """The longest name is tried first, so “not spam” does not name “spam”."""
    folded = {name.casefold(): name for name in sorted(names, key=len, reverse=True) if name}
    found = re.findall("|".join(map(re.escape, folded)), "\n".join(texts).casefold())
    return {folded[name] for name in found if name}


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_document(path).splitlines(), start=1):
        yield f"line {number}", line


def _written(draft: Draft) -> Iterator[tuple[Location, str]]:
    shown = {"title", "tasks", "quiz", "checks", "questions", "scales", "words", "recruiters"}
    return _texts(draft.settings.model_dump(include=shown, exclude_unset=True), ())


def _leftovers(text: str, known: Collection[str]) -> Iterator[tuple[str, str]]:
    for placeholder in _PLACEHOLDER.findall(text):
        yield f"Participants would see the placeholder {placeholder}.", "Write your own text."
    for braces in _BRACES.finditer(text):
        if (name := braces[1].strip()) not in known:
            remedy = suggest(name, known) if known else "No variable works here, so write it out."
            yield f"Nothing fills the variable {braces[0]}.", remedy


def _variables_at(at: Location) -> Collection[str]:
    match at:
        case ("tasks", *_, "instructions") | ("words", "summary" | "pause_text"):
            return PAGE_VARIABLES
        case ("words", str(key)):
            return VARIABLE.findall(Words.model_fields[key].default)
        case ("recruiters", str(name), *_):
            return RECRUITERS[name].variables
    return ()


def _texts(value: Any, at: Location) -> Iterator[tuple[Location, str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(inner, (*at, key))

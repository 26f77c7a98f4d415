"""A prompt's `{{ variables }}`. They are filled in, and nothing in a prompt is evaluated."""

import re
from collections.abc import Callable, Iterator

from protostudy.bundle import Bundle
from protostudy.errors import suggest
from protostudy.trial import Trial

LONGEST_ANSWER = 300
"""The characters of a first answer that a prompt gets."""
_VARIABLE = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_OF_TRIAL: dict[str, Callable[[Trial], str]] = {
    "text": lambda trial: trial.item.text or "",
    "item": lambda trial: trial.item.written,
    "question": lambda trial: trial.question,
    "options": lambda trial: "\n".join(
        f"- {trial.label(label)}" for label in trial.item.options or trial.bundle.labels
    ),
    "prediction": lambda trial: trial.label(trial.item.prediction or ""),
    "confidence": lambda trial: f"{trial.item.confidence or 0:.0%}",
    "truth": lambda trial: trial.label(trial.item.truth),
    "first_answer": lambda trial: trial.first_answer[:LONGEST_ANSWER] or "(none)",
}
_MEANINGS = {
    "text": "the item’s text",
    "item": "the item",
    "question": "the task’s question",
    "options": "the options",
    "prediction": "the stored prediction",
    "confidence": "the stored confidence",
    "truth": "the item’s true label",
    "first_answer": "the participant’s first answer",
    "meta": "the item’s column “{}”",
    "feature": "the item’s field “{}”",
    "advice": "the advice of method “{}”",
}


def variables_in(*prompts: str, prefix: str = "") -> list[str]:
    """Their names or, for those that start with `prefix`, what follows it."""
    names = dict.fromkeys(name for prompt in prompts for name in _VARIABLE.findall(prompt))
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def in_single_braces(*prompts: str) -> list[str]:
    """The names of variables that are written as Python would, and so stay unfilled."""
    names = re.findall(r"(?<!\{)\{\s*(\w+)(:[^{}]+?)?\s*\}(?!\})", "\n".join(prompts))
    return list(dict.fromkeys(kind + name for kind, name in names if kind in _MEANINGS))


def describe_variables(*prompts: str) -> list[str]:
    """What each of their variables stands for, as a noun phrase."""
    parts = (name.partition(":") for name in variables_in(*prompts))
    return [_MEANINGS[kind].format(name) for kind, _, name in parts]


def fill_prompt(prompt: str, trial: Trial, advice: Callable[[str], str]) -> str:
    """`advice` gives the text of one of the bundle's methods."""

    def value(found: re.Match[str]) -> str:
        match found[1].split(":", 1):
            case ["meta", column]:
                return trial.item.meta.get(column, "")
            case ["feature", field]:
                return trial.item.record.get(field, "")
            case ["advice", method]:
                return advice(method)
        return _OF_TRIAL[found[1]](trial)

    return _VARIABLE.sub(value, prompt)


def unfillable(prompt: str, bundle: Bundle) -> Iterator[tuple[str, str]]:
    """A cause and a remedy for each variable that `bundle` has no value for."""
    known = {
        **_OF_TRIAL,
        **{f"meta:{column}": None for item in bundle.items for column in item.meta},
        **{f"feature:{field}": None for item in bundle.items for field in item.record},
        **{f"advice:{method}": None for method in bundle.methods},
    }
    for name in variables_in(prompt):
        kind, _, method = name.partition(":")
        if name not in known:
            yield f"There is no variable {name!r}.", suggest(name, known)
        elif name == "text" and not any(item.text for item in bundle.items):
            yield "The items have no text.", "Use {{ item }}, which also has a record's fields."
        elif name == "item" and not any(item.written for item in bundle.items):
            yield "The items are pictures, which no model is sent.", "Use a `meta:` column."
        elif name == "truth" and not all(item.truth for item in bundle.items):
            yield "The items have no truth.", "Remove the variable."
        elif kind == "advice" and not _is_written(method, bundle):
            cause = f"The method {method!r} has no text about the item, so cannot be quoted."
            yield cause, "Remove the variable."


def _is_written(name: str, bundle: Bundle) -> bool:
    method = bundle.methods[name]
    picked = (bundle.examples[pick.example] for picks in method.items.values() for pick in picks)
    rows = (row for rows in method.rows.values() for row in rows)
    return any(example.written for example in picked) or any("image" not in row for row in rows)

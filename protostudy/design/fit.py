"""Whether a bundle has what a design asks of it."""

from collections.abc import Iterator

from pydantic import ValidationError

from protostudy.advice import BUILT_IN, METHOD_KINDS
from protostudy.design import Condition, Design, Task
from protostudy.errors import UserError, suggest
from protostudy.formats.bundle import Bundle

_Problem = tuple[str, str, str]
"""A key, a cause and a remedy."""


def mismatches(design: Design, bundle: Bundle, file: str) -> Iterator[UserError]:
    """`file` is named in the errors."""
    found = [*_positive(design, bundle)]
    for number, task in enumerate(design.tasks, start=1):
        tables = {f"tasks[{number}]": _task(task, design, bundle)} | {
            f"tasks[{number}].conditions.{name}": _condition(condition, task, bundle)
            for name, condition in task.conditions.items()
        }
        found += [
            (f"{table}.{key}", cause, remedy)
            for table, problems in tables.items()
            for key, cause, remedy in problems
        ]
    for place, cause, remedy in found:
        yield UserError(cause, file=file, place=place, remedy=remedy)


def _positive(design: Design, bundle: Bundle) -> Iterator[_Problem]:
    if design.positive is not None and len(bundle.labels) != 2:
        yield "positive", f"The bundle has {len(bundle.labels)} labels, not two.", "Remove the key."
    elif design.positive is not None and design.positive not in bundle.labels:
        cause = f"The bundle has no label {design.positive!r}."
        yield "positive", cause, suggest(design.positive, bundle.labels)


def _task(task: Task, design: Design, bundle: Bundle) -> Iterator[_Problem]:
    kind, another = task.variant, "Change the kind, or build another bundle."
    if kind.has_groups != bool(bundle.group_sets):
        has = "with" if bundle.group_sets else "without"
        yield "kind", f"A {task.kind} task cannot use a bundle {has} groups.", another
        return
    if kind.needs_prediction and (lacking := _unpredicted(bundle)):
        yield "kind", f"A {task.kind} task needs the model's predictions, and {lacking}.", another
    if refusal := task.answer_format(bundle).refusal(kind.responses(bundle.labels)):
        yield "answer", refusal, "Choose another kind of answer."
    count = design.items.per_participant
    have, what = (len(bundle.group_sets), "sets of groups") if kind.has_groups else (count, "items")
    if task.design == "within" and min(have, count) < len(task.conditions):
        cause = f"There are too few {what} for each condition to have its own."
        yield "design", cause, f'Provide more {what}, or use "between".'


def _condition(condition: Condition, task: Task, bundle: Bundle) -> Iterator[_Problem]:
    for name, built_in in condition.panels:
        key = "show" if condition.show else name if built_in else "examples"
        if built_in:
            if condition.show and name in bundle.methods:
                cause = f"{name!r} is both a built-in panel and a method of the bundle."
                yield key, cause, "Rename the method."
            if built_in.names_prediction and (lacking := _unpredicted(bundle)):
                yield key, f"This shows the model's prediction, and {lacking}.", "Remove it."
        elif name not in bundle.methods:
            known = [*bundle.methods, *(BUILT_IN if condition.show else ())]
            yield key, f"The bundle has no method {name!r}.", suggest(name, known)
        elif task.variant.has_groups and bundle.group_sets and not bundle.methods[name].groups:
            remedy = suggest(name, [other for other, m in bundle.methods.items() if m.groups])
            yield key, f"The method {name!r} explains single items, and not groups.", remedy
        elif fault := next(_faults(name, bundle), None):
            yield key, f"The method {name!r} cannot be shown. {fault}", "Make the bundle again."


def _unpredicted(bundle: Bundle) -> str | None:
    item = next((item for item in bundle.items if item.prediction is None), None)
    return f"the bundle has none for item {item.id!r}" if item else None


def _faults(name: str, bundle: Bundle) -> Iterator[str]:
    """`import` refuses these too, but a bundle can also be written from Python."""
    method = bundle.methods[name]
    if method.kind not in METHOD_KINDS:
        yield f"There is no advice of kind {method.kind!r}."
        return
    advice = METHOD_KINDS[method.kind](name, bundle)
    for item in (item for item in bundle.items if item.id in method.rows):
        try:
            faults = [fault for _, fault in advice.check_rows(advice.rows(item), item)]
        except ValidationError:
            faults = [f"A row does not have the columns of {method.kind}."]
        yield from (f"Item {item.id!r}: {fault}" for fault in faults)

"""Whether each task suits its kind, and the bundle has what the design asks of it."""

from collections.abc import Iterator
from itertools import product

from pydantic import ValidationError

from protostudy.advice import BUILT_IN, METHOD_KINDS, method_advice
from protostudy.bundle import Bundle
from protostudy.design.settings import Design
from protostudy.design.tasks import Task
from protostudy.errors import UserError, suggest
from protostudy.sources.base import Misfit
from protostudy.trial.prompts import variables_in


def mismatches(design: Design, bundle: Bundle) -> Iterator[UserError]:
    tables = {"": _positive(design, bundle)}
    if (by := design.items.by) is not None:
        tables["items."] = design.tasks[0].variant.source.check_own_strata(by, bundle)
    for name, kind, declared in design.declarations():
        tables[f"{kind.table}.{name}."] = declared.misfits(bundle)
    for number, task in enumerate(design.tasks, start=1):
        tables[f"tasks[{number}]."] = _task(task, design, bundle)
        for name in task.conditions:
            tables[f"tasks[{number}].conditions.{name}."] = _condition(name, task, design, bundle)
    for table, misfits in tables.items():
        for key, cause, remedy in misfits:
            yield UserError(cause, place=table + key, remedy=remedy)


def _positive(design: Design, bundle: Bundle) -> Iterator[Misfit]:
    if design.positive is not None and len(bundle.labels) != 2:
        yield "positive", f"The bundle has {len(bundle.labels)} labels, not two.", "Remove the key."
    elif design.positive is not None and design.positive not in bundle.labels:
        cause = f"The bundle has no label {design.positive!r}."
        yield "positive", cause, suggest(design.positive, bundle.labels)


def _task(task: Task, design: Design, bundle: Bundle) -> Iterator[Misfit]:
    kind, source = task.variant, task.variant.source
    yield from source.check_task(task.answer, [phase.advice for phase in task.phases], task.order)
    shown = {name: method for name, method in bundle.methods.items() if name in design.methods}
    part = bundle.model_copy(update={"methods": shown})
    if misfits := [*source.check_bundle(part, task.kind, task.blocks)]:
        yield from misfits
        return
    yield from kind.check_items(bundle.items)
    if refusal := kind.refuse_answer(task.answer_format(bundle), bundle):
        yield "answer", refusal, "Change it, or choose another kind of answer."
    if design.items.per_participant < task.blocks:
        cause = "There are too few items for each condition to have its own."
        yield "design", cause, 'Raise `items.count`, or use "between".'


def _condition(name: str, task: Task, design: Design, bundle: Bundle) -> Iterator[Misfit]:
    condition, source = task.conditions[name], task.variant.source
    if misfits := [*source.check_condition(condition.panels, task.timing(name))]:
        yield from misfits
        return
    if condition.model is not None and condition.model not in (models := bundle.further_models()):
        remedy = suggest(condition.model, models) if models else "Import `prediction:MODEL`."
        yield "model", f"The bundle has no model {condition.model!r}.", remedy
        return
    if condition.model and (lacking := _lacking(bundle, "prediction", condition.model)):
        yield "model", f"This needs that model's predictions, and {lacking}.", "Fill it in."
        return
    # Practice shows advice only if the first phase does.
    asking = [*task.scored_phases, *(task.procedure[:1] if task.practice else ())]
    why_not = task.variant.refuse_prediction(while_asking=any(phase.advice for phase in asking))
    for panel, kind in condition.panels:
        table = condition.declared.get(panel)
        asks_first = "first_response" in task.timing(name).columns
        if table and "first_answer" in variables_in(*table.prompts) and not asks_first:
            cause = f"{panel!r} uses the first answer, and this condition asks for none."
            yield "reveal", cause, 'Set `reveal = "after_answer"`, or remove the variable.'
        if why_not and (table.gives_prediction if table else kind and kind.names_prediction):
            to_learn = table and not task.variant.refuse_prediction(while_asking=False)
            or_else = ", or give every phase that asks `advice = false`" if to_learn else ""
            remedy = f"Remove {panel!r}{or_else}."
            yield "show", f"The condition shows the prediction, {why_not}.", remedy
        elif kind:
            if panel in bundle.methods and panel not in design.methods:
                cause = f"{panel!r} is both a panel of its own and a method of the bundle."
                yield "show", cause, "Rename the method."
            for field in condition.needs(panel):
                if lacking := _lacking(bundle, field, condition.model):
                    column = ":".join(filter(None, [field, condition.model]))
                    remedy = f"Remove it, or import the items with a column {column!r}."
                    yield "show", f"This shows the model's {field}, and {lacking}.", remedy
        elif panel not in bundle.methods:
            remedy = suggest(panel, [*bundle.methods, *BUILT_IN, *design.declared])
            yield "show", f"The bundle has no method {panel!r}.", remedy
        elif misfits := [*source.check_method(panel, bundle, task.kind)]:
            yield from misfits
        elif fault := next(_faults(panel, bundle), None):
            cause = f"The method {panel!r} cannot be shown. {fault}"
            yield "show", cause, "Make the bundle again."
        else:
            yield from method_advice(panel, bundle, condition).misfits()


def _lacking(bundle: Bundle, field: str, model: str | None = None) -> str | None:
    item = next((i for i in bundle.items if getattr(i.judged_by(model), field) is None), None)
    return f"the bundle has none for item {item.id!r}" if item else None


def _faults(name: str, bundle: Bundle) -> Iterator[str]:
    """`import` refuses these too, but a bundle can also be written from Python."""
    method = bundle.methods[name]
    if method.kind not in METHOD_KINDS:
        yield f"There is no advice of kind {method.kind!r}."
        return
    advice = METHOD_KINDS[method.kind](name, bundle)
    parts = {None: method} | method.candidates
    for (label, part), item in product(parts.items(), bundle.items):
        if item.id not in part.rows:
            continue
        try:
            faults = [fault for _, fault in advice.check_rows(advice.rows(item, label), item)]
        except ValidationError:
            faults = [f"A row does not have the columns of {method.kind}."]
        yield from (f"Item {item.id!r}: {fault}" for fault in faults)

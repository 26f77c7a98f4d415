"""A scored trial as a row of `responses.csv`."""

from typing import Any

from protostudy.advice.base_live import LiveAdvice
from study.definition.snapshot import Snapshot
from study.pages.trials import advice_at, trial_at
from study.pages.visits import Visit


def response_row(snapshot: Snapshot, visit: Visit) -> dict[str, Any]:
    step, (task, trial) = visit.step, trial_at(snapshot, visit.step, visit.events)
    kind, item, answer = task.variant, trial.item, task.answer_format(trial.bundle)
    missing = [page.missing_pictures for page in visit.pages if page.missing_pictures is not None]
    target, (shown, advised) = task.target(trial), advice_at(visit.shown, task, trial)
    row: dict[str, Any] = {
        "item": item.id,
        "condition": step.condition,
        "truth": item.truth,
        "model_prediction": item.prediction,
        "model_confidence": item.confidence,
        "task": task.name,
        "kind": task.kind,
        "phase": step.phase,
        "stratum": snapshot.strata[item.id],
        "clock": visit.clock,
        "target": target if kind.has_truth else None,
        "correct": visit.correct,
        "example_labels": [],
        "clicks": 0,
        "reloaded": any(page.reloaded for page in visit.pages),
        "missing_pictures": max(missing, default=None),
    }
    for prefix, page in zip(("", "first_"), reversed(visit.pages), strict=False):
        response = page.content["response"]
        given = {**page.content, **task.scorer.export(response, target)}
        given["response"] = answer.cell(response)
        row |= {prefix + key: value for key, value in given.items()}
        row[prefix + "seconds"] = round(page.seconds, 3)
    first = visit.pages[0].content["response"] if len(visit.pages) > 1 else None
    row |= task.scorer.compare(visit.pages[-1].content["response"], first, target, item.prediction)
    offered = answer.responses(step.groups or list(kind.choices(trial).texts))
    row["options"] = len(task.scorer.options(offered)) or None
    row |= kind.source.export(trial, shown)
    factors = task.conditions[str(step.condition)].factors
    row |= {f"factor:{factor}": level for factor, level in factors.items()}
    row |= {f"meta:{name}": value for name, value in item.meta.items()}
    row |= step.timing.export(visit.events)
    # A live panel that was never opened had no turns, which is not the same as having no panel.
    live = [a for a in advice_at(step.revealed(), task, trial)[0] if isinstance(a, LiveAdvice)]
    for advice in shown or live:
        for column, added in advice.export(advised).items():
            row[column] = row[column] + added if column in row else added
    if live:
        row["used"] = any(event.reply for event in visit.events)
    if visit.no_script and any(advice.has_links(advised) for advice in shown):
        row["clicks"] = None
    return row

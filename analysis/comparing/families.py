"""Which hypotheses an outcome gets, and which of them are corrected together."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

from analysis.comparing.contrasts import Tester
from analysis.comparing.holm import holm
from analysis.comparing.hypotheses import terms
from analysis.data.dataset import TaskOutline
from analysis.results import Comparison, EffectResult, GainResult, Tested
from protostudy.design import Contrast, Effect, Gain
from protostudy.design.analysis import Planned


def tested_families(
    task: TaskOutline,
    planned: Sequence[Planned],
    covariates: Sequence[str],
    conditions: Tester,
    phases: Tester | None,
) -> dict[str, Any]:
    """The tests of an `OutcomeResult`. All that is planned is one family. The other contrasts,
    effects and gains are one each, and so are the covariates."""
    factorial = {frozenset(term.levels): term for term in terms(task.factors)}
    pairs = [question for question in planned if isinstance(question, Contrast)]
    named = dict.fromkeys(frozenset(q.factors) for q in planned if isinstance(q, Effect))
    gains = [q.model_copy(update={"outcome": None}) for q in planned if isinstance(q, Gain)]

    def tested_gains(asked: Sequence[Gain]) -> list[GainResult]:
        return [phases.gain(each, task.conditions) for each in asked] if phases else []

    first: list[Tested] = [
        *map(conditions.contrast, pairs),
        *(conditions.effect(factorial[factors]) for factors in named),
        *tested_gains(gains),
    ]
    family = holm([each.model_copy(update={"planned": True}) for each in first])
    taken = [{pair.a, pair.b} for pair in pairs]
    rest = (Contrast(a=a, b=b) for a, b in combinations(task.conditions, 2) if {a, b} not in taken)
    others = holm(list(map(conditions.contrast, rest)))
    effects = [
        *(each for each in family if isinstance(each, EffectResult)),
        *holm([conditions.effect(term) for key, term in factorial.items() if key not in named]),
    ]
    order = [term.name for term in factorial.values()]
    effects.sort(key=lambda effect: order.index(effect.name))
    effects += holm(list(map(conditions.covariate, covariates)))
    models = {"conditions": conditions.model, "phases": phases and phases.model}
    return {
        "contrasts": [each for each in family if isinstance(each, Comparison)] or others,
        "other_contrasts": others if pairs else (),
        "effects": {effect.name: effect for effect in effects},
        "gains": [
            *(each for each in family if isinstance(each, GainResult)),
            *holm(tested_gains([each for each in _usual_gains(task) if each not in gains])),
        ],
        "models": {name: model for name, model in models.items() if model},
    }


def _usual_gains(task: TaskOutline) -> Iterator[Gain]:
    """From each phase to the next and, from the first to the last, also condition by condition."""
    if not task.phases:
        return
    first, *_, last = task.phases
    for before, after in dict.fromkeys([*pairwise(task.phases), (first, last)]):
        yield Gain(before=before, after=after)
    if len(task.conditions) > 1:
        yield from (Gain(before=first, after=last, under=name) for name in task.conditions)
    for against, under in combinations(task.conditions, 2):
        yield Gain(before=first, after=last, under=under, against=against)

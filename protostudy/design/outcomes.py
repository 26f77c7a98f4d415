"""The names of the outcomes in `results.json`, which a planned contrast may choose from."""

from protostudy.design import Task

_DECISION = (
    "accuracy",
    "accuracy_answered",
    "accuracy_model_right",
    "accuracy_model_wrong",
    "over_reliance",
    "under_reliance",
)
_SIMULATION = (
    "simulability",
    "simulability_answered",
    "simulability_model_right",
    "simulability_model_wrong",
    "unsure_model_right",
    "unsure_model_wrong",
)
_BY_KIND = {"decision": _DECISION, "simulation": _SIMULATION, "grouping": ("accuracy",)}


def main_outcome(kind: str) -> str:
    return _BY_KIND[kind][0]


def outcome_names(task: Task) -> tuple[str, ...]:
    """Every outcome that this task measures, the main one first."""
    asked = {
        "changed": task.answer_first,
        "accuracy_first": task.answer_first and task.kind == "decision",
        "simulability_first": task.answer_first and task.kind == "simulation",
        "unsure": True,
        "rating": task.kind != "grouping",
        "confidence": task.confidence,
        "seconds": True,
        "condition_rating": task.rate_conditions,
    }
    return (*_BY_KIND[task.kind], *(name for name, is_asked in asked.items() if is_asked))

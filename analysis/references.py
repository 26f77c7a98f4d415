"""What a task's main outcome is read against: guessing, and copying the examples' labels."""

from collections import Counter

import pandas as pd

from analysis.responses import example_labels
from protostudy.formats.bundle import UNSURE
from protostudy.tasks.base import TaskKind


def chance(answers: pd.DataFrame, kind: TaskKind) -> tuple[float, float]:
    """What guessing scores overall, and when answered. Two of the scale's five points are right."""
    given = set(pd.unique(answers[["truth", "response", "model_prediction"]].to_numpy().ravel()))
    options = answers["options"].fillna(max(2, len(kind.responses(list(given - {"", UNSURE})))))
    on_the_scale = (options == 2) & answers["rating"].between(1, 5)
    return float((1 / options).mask(on_the_scale, 0.4).mean()), float((1 / options).mean())


def copying_score(answers: pd.DataFrame, kind: TaskKind) -> float | None:
    """The score of always believing the examples' commonest label. A tie is a guess."""
    trials = zip(
        answers["example_labels"], answers["truth"], answers["model_prediction"], strict=True
    )
    scored = total = 0.0
    for (written, truth, prediction), times in Counter(trials).items():
        if counts := Counter(example_labels(written)):
            commonest = [label for label, count in counts.items() if count == max(counts.values())]
            responses = [kind.response_for(label, prediction) for label in commonest]
            right = sum(kind.is_correct(response, truth, prediction) for response in responses)
            scored += times * right / len(commonest)
            total += times
    return scored / total if total else None

"""From one text's contributions to the examples that explain it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.settings import Ranking
from protostudy.formats.evaluation import Prototype


@dataclass(frozen=True)
class Evidence:
    """One prototype's part in a prediction, and the training text that shows it."""

    prototype: int
    text: str
    label: str
    distance: float
    contribution: float
    """What the prototype adds to the predicted label's lead over the runner-up."""


@dataclass(frozen=True)
class Explanation:
    prediction: str
    logits: dict[str, float]
    contributions: dict[str, tuple[float, ...]]
    """For each label, every prototype's share of its logit."""
    examples: tuple[Evidence, ...]


def explain_one(
    labels: Sequence[str],
    prototypes: Sequence[Prototype],
    distances: np.ndarray,
    logits: np.ndarray,
    contributions: np.ndarray,
    count: int,
    rank_by: Ranking,
) -> Explanation:
    predicted, runner_up = np.argsort(-logits, kind="stable")[:2]
    leads = contributions[:, predicted] - contributions[:, runner_up]
    if rank_by == "distance":
        ranked = list(np.argsort(distances, kind="stable")[:count])
    else:
        strongest = np.argsort(-np.abs(leads), kind="stable")[:count]
        ranked = sorted(strongest, key=lambda prototype: leads[prototype] < 0)
    examples: list[Evidence] = []
    for prototype in ranked:
        shown = {example.text for example in examples}
        text = next(text for text in prototypes[prototype].nearest if text.text not in shown)
        distance, lead = float(distances[prototype]), float(leads[prototype])
        examples.append(Evidence(int(prototype), text.text, text.label, distance, lead))
    return Explanation(
        prediction=labels[predicted],
        logits=dict(zip(labels, logits.tolist(), strict=True)),
        contributions=dict(zip(labels, map(tuple, contributions.T.tolist()), strict=True)),
        examples=tuple(examples),
    )

"""Whether a prediction rests on the prototypes that are shown for it."""

from collections.abc import Iterable
from random import Random

import numpy as np

from model.prototex.explanations import Explanation
from protostudy.formats.evaluation import Faithfulness


def faithfulness(explanations: Iterable[Explanation]) -> Faithfulness | None:
    """None where too few prototypes are left unshown to remove as many of them."""
    rng, changed = Random(0), []
    for explanation in explanations:
        labels, parts = zip(*explanation.contributions.items(), strict=True)
        contributions, said = np.array(parts), labels.index(explanation.prediction)
        shown = [evidence.prototype for evidence in explanation.examples]
        others = sorted(set(range(contributions.shape[1])) - set(shown))
        if len(others) < len(shown):
            return None
        removals = shown, rng.sample(others, len(shown))
        changed.append([np.delete(contributions, r, 1).sum(1).argmax() != said for r in removals])
    without_shown, without_others = np.mean(changed, axis=0).tolist()
    return Faithfulness(items=len(changed), shown=without_shown, others=without_others)

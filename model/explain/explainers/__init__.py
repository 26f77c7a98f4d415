"""The ways to explain any classifier: one file for each."""

from model.explain.explainers.base import Explainer
from protostudy.helpers.variants import discover

EXPLAINERS = discover(__name__, Explainer)  # type: ignore[type-abstract]

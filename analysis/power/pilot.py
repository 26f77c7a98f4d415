"""How much people and items differ, estimated from a pilot's answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri, owens_t

from analysis.comparing.layout import Floats
from analysis.comparing.strata import merge_thin_strata
from analysis.data.dataset import Dataset
from analysis.outcomes.base import Answers
from analysis.power.simulation import LOGISTIC_VARIANCE, Population
from protostudy.errors import UserError
from protostudy.tasks import TASK_KINDS

_CELL = ["task", "stratum", "condition"]
_FEWEST_PAIRS = 30
_MOST_SHARED = 0.9


@dataclass(frozen=True)
class Pilot:
    population: Population
    accuracy: dict[str, float]
    """Each task's mean over all of its conditions. A pilot is too small to tell them apart."""
    participants: int


def estimate(dataset: Dataset, source: str) -> Pilot:
    """Two answers agree more when they share a participant, or an item, than when they do not.

    That extra covariance is measured within conditions and strata, and carried to the log-odds
    scale as a tetrachoric correlation.
    """
    usable = dataset.answers[~dataset.answers["excluded"]]
    if usable.empty:
        raise _too_small(source)
    answers = pd.concat(_scored(rows) for _, rows in usable.groupby("task"))
    answers["residual"] = answers["right"] - answers.groupby(_CELL)["right"].transform("mean")
    expected = answers.groupby(["task", "condition"])["right"].transform("mean")

    def pairs(*keys: str) -> Floats:
        """Over ordered pairs of different answers that share these keys: Σ products, and count."""
        groups = answers.groupby(list(keys))["residual"]
        products = (groups.sum() ** 2).sum() - (answers["residual"] ** 2).sum()
        return np.array([products, (groups.size() ** 2).sum() - len(answers)])

    same_person, same_item = pairs("task", "condition", "participant"), pairs(*_CELL, "item")
    strangers = pairs("task", "condition") - same_person - same_item
    unrelated = pairs(*_CELL) - pairs(*_CELL, "participant") - same_item
    item_across = pairs("task", "stratum", "item") - same_item
    unrelated_across = pairs("task", "stratum") - pairs(*_CELL) - item_across
    if (
        min(same_person[1], same_item[1], unrelated[1]) < _FEWEST_PAIRS
        or not answers["residual"].any()
    ):
        raise _too_small(source)

    def correlation(sharing: Floats, not_sharing: Floats) -> float:
        return _tetrachoric(sharing[0] / sharing[1] - not_sharing[0] / not_sharing[1], expected)

    person, item = correlation(same_person, strangers), correlation(same_item, unrelated)
    variance = LOGISTIC_VARIANCE / max(1 - person - item, 1 - _MOST_SHARED)
    if min(item_across[1], unrelated_across[1]) >= _FEWEST_PAIRS:
        own = max(0, item - correlation(item_across, unrelated_across))
    else:
        own = min(item, Population.interaction_sd**2 / variance)
    sds = (round(float(np.sqrt(share * variance)), 2) for share in (person, item - own, own))
    return Pilot(
        Population(*sds),
        {str(task): float(mean) for task, mean in answers.groupby("task")["right"].mean().items()},
        len(answers[["task", "participant"]].drop_duplicates()),
    )


def _scored(rows: pd.DataFrame) -> pd.DataFrame:
    right = Answers(rows, TASK_KINDS[rows["kind"].iloc[0]]).right.astype(float)
    return rows.assign(right=right, stratum=merge_thin_strata(rows))


def _tetrachoric(covariance: float, rates: "pd.Series[float]") -> float:
    """The correlation of normal variables that gives this covariance of right answers."""
    thresholds = ndtri(rates.clip(1e-6, 1 - 1e-6).to_numpy())

    def excess(rho: float) -> float:
        angle = np.sqrt((1 - rho) / (1 + rho))
        implied = 2 * (owens_t(thresholds, 1) - owens_t(thresholds, angle)).mean()
        return float(implied - covariance)

    if covariance <= 0:
        return 0
    return _MOST_SHARED if excess(_MOST_SHARED) <= 0 else float(brentq(excess, 0, _MOST_SHARED))


def _too_small(source: str) -> UserError:
    return UserError(
        "The pilot has too few usable answers, or too few mistakes, to show how people differ.",
        file=source,
        remedy="Collect more, or leave out --pilot.",
    )

"""The paper's test of prototypes: classify unseen members by the nearest one."""

from itertools import product

import numpy as np
from kmedoids import fasterpam
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin

from model.helpers.progress import tracked
from model.mmd_critic import MMDCritic
from model.mmd_critic.kernels import Matrix, Rows
from protostudy.formats.group_run import NearestPrototype

# k-medoids needs every pairwise distance, which for this many rows takes 256 MB.
MAX_ROWS = 8000
_MOST_PROTOTYPES, _POINTS = 410, 8
_MEDOID_RUNS, _RANDOM_RUNS = 3, 30


def nearest_prototype(
    vectors: Matrix,
    labels: NDArray[np.str_],
    is_test: NDArray[np.bool_],
    gamma: float | None,
    seed: int,
) -> NearestPrototype:
    rng = np.random.default_rng(seed)
    train, test = (
        np.sort(rng.permutation(np.flatnonzero(side))[:MAX_ROWS]) for side in (~is_test, is_test)
    )
    known, known_labels, unseen = vectors[train], labels[train], vectors[test]
    classes = len(set(known_labels))
    most = min(max(_MOST_PROTOTYPES, 2 * classes), len(train) // 2)
    counts = np.unique(np.geomspace(min(classes, most), most, _POINTS).round().astype(int)).tolist()

    def error(rows: Rows) -> float:
        nearest = rows[pairwise_distances_argmin(unseen, known[rows])]
        return float(np.mean(known_labels[nearest] != labels[test]))

    def curve(order: Rows) -> tuple[float, ...]:
        return tuple(error(order[:count]) for count in counts)

    errors: dict[str, tuple[tuple[float, ...], ...]] = {
        f"MMD, {scope} kernel": (
            curve(MMDCritic(most, 0, gamma, scope=scope).fit(known, known_labels).prototypes_),
        )
        for scope in ("global", "local")
    }
    errors["k-medoids"] = tuple(tuple(map(error, run)) for run in _medoids(known, counts, rng))
    errors["random"] = tuple(curve(rng.permutation(len(train))) for _ in range(_RANDOM_RUNS))
    return NearestPrototype(
        labels=classes,
        train=len(train),
        test=len(test),
        counts=tuple(counts),
        errors=errors,
        error_with_all=error(np.arange(len(train))),
    )


def _medoids(points: Matrix, counts: list[int], rng: np.random.Generator) -> list[list[Rows]]:
    """For each run, the medoids at each count."""
    distances = euclidean_distances((points - points.mean(axis=0)).astype(np.float32))
    runs: list[list[Rows]] = [[] for _ in range(_MEDOID_RUNS)]
    for run, count in tracked(list(product(runs, counts)), "Running k-medoids"):
        seed = int(rng.integers(2**31))
        run.append(fasterpam(distances, count, random_state=seed, n_cpu=1).medoids)
    return runs

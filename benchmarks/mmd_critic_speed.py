"""MMD-critic on USPS against PyPI's `mmd-critic` and the arithmetic limit, and on 100,000 rows.

    PROTOSTUDY_DATA=... python benchmarks/mmd_critic_speed.py [usps] [large]

Prints Markdown tables. Every row runs on all cores, unless OMP_NUM_THREADS says otherwise, and in
a process of its own, so that its peak memory is its own. `usps` needs the [benchmark] extra.
"""

import os
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np
from numpy.typing import NDArray

PROTOTYPES, CRITICISMS, GAMMA = 410, 20, 0.026
LEAST_SPEED_UP, MOST_OVER_LIMIT, MOST_MIB = 20, 1.5, 1024
LARGE = (100_000, 384)

Points = NDArray[Any]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    prototypes: Points


def ours(points: Points) -> Points:
    from model.mmd_critic import MMDCritic

    return points[MMDCritic(PROTOTYPES, CRITICISMS, GAMMA).fit(points).prototypes_]


def pypi(points: Points) -> Points:
    from mmd_critic import MMDCritic
    from mmd_critic.kernels import RBFKernel

    critic = MMDCritic(points, RBFKernel(sigma=(2 * GAMMA) ** -0.5))
    prototypes, _ = critic.select_prototypes(PROTOTYPES)
    critic.select_criticisms(CRITICISMS, prototypes)
    return np.asarray(prototypes)


def limit(points: Points) -> Points:
    """One symmetric product, which NumPy hands to BLAS's syrk, and one exp. It picks nothing."""
    scaled = points * GAMMA**0.5
    products = scaled @ scaled.T
    np.exp(products, out=products)
    return points[:0]


def load(data: str, dtype: str) -> Points:
    if data == "usps":
        return np.asarray(
            np.load(Path(os.environ["PROTOSTUDY_DATA"], "usps.npz"))["x_train"], dtype
        )
    points = np.random.default_rng(0).standard_normal(LARGE, dtype=np.float32)
    points *= (2 * GAMMA * LARGE[1]) ** -0.5  # Kernel values of about 1/e, as in real use.
    return points


def measure(select: Callable[[Points], Points], data: str, dtype: str, runs: int) -> Cost:
    points = load(data, dtype)
    select(points[: 2 * PROTOTYPES])  # Imports are not timed.
    times = []
    for _ in range(runs):
        start, cpu_start = perf_counter(), process_time()
        prototypes = select(points)
        times.append((perf_counter() - start, process_time() - cpu_start))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds, cpu_seconds = np.min(times, axis=0)
    return Cost(
        seconds, cpu_seconds, peak / 2 ** (20 if sys.platform == "darwin" else 10), prototypes
    )


def alone(select: Callable[[Points], Points], data: str, dtype: str, runs: int) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, select, data, dtype, runs).result()


def table(title: str, costs: dict[str, Cost]) -> None:
    print(f"| {title} | Seconds | CPU seconds | Peak MiB |\n|---|---:|---:|---:|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.peak_mib:,.0f} |")
    print()


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def usps() -> None:
    theirs = alone(pypi, "usps", "float64", 1)
    costs = {"PyPI `mmd-critic`, float64": theirs}
    ratios = {}
    for dtype in ("float64", "float32"):
        own = costs[f"Protostudy, {dtype}"] = alone(ours, "usps", dtype, 7)
        least = costs[f"Limit, {dtype}"] = alone(limit, "usps", dtype, 7)
        ratios[dtype] = own.seconds / least.seconds
    table("USPS", costs)
    own = costs["Protostudy, float64"]
    if not np.array_equal(own.prototypes, theirs.prototypes):
        sys.exit("The two picked different prototypes, so their times cannot be compared.")
    speed_up = theirs.seconds / own.seconds
    print("| Ratio | Reached | Target |\n|---|---:|---|")
    print(
        f"| PyPI's time ÷ ours, float64 | {speed_up:.0f} "
        f"| at least {LEAST_SPEED_UP}: {verdict(speed_up >= LEAST_SPEED_UP)} |"
    )
    for dtype, ratio in ratios.items():
        print(
            f"| Our time ÷ the limit, {dtype} | {ratio:.2f} "
            f"| at most {MOST_OVER_LIMIT}: {verdict(ratio <= MOST_OVER_LIMIT)} |"
        )
    print()


def large() -> None:
    cost = alone(ours, "large", "float32", 1)
    table(f"{LARGE[0]:,} × {LARGE[1]} random rows", {"Protostudy, float32": cost})
    print(f"Under {MOST_MIB:,} MiB: {verdict(cost.peak_mib < MOST_MIB)}.")


if __name__ == "__main__":
    parts = {"usps": usps, "large": large}
    for part in sys.argv[1:] or parts:
        parts[part]()

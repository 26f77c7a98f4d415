"""How often the tests of a comparison find a preference that is not there, and one that is.

    python -m benchmarks.preferences [--quick] [--seed N]    # about 3 minutes of one core

Prints a Markdown table, and exits with 1 if a test misses a target. The results are seeded and do
not depend on the machine's load.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy import optimize, special

from analysis.comparing.holm import holm_adjusted
from analysis.comparing.layout import Floats, NotEstimableError
from analysis.preferences import shares
from analysis.preferences.clustered import Share
from analysis.preferences.strengths import BradleyTerry, groups
from analysis.preferences.votes import Votes

ALPHA = 0.05
MOST_FALSE_POSITIVES, LEAST_COVERAGE = 6.0, 93.0
_RUNS_A_LAYOUT = 100


@dataclass(frozen=True)
class Design:
    """Each answer compares two methods' appeal, plus logistic noise. SDs are in log-odds."""

    label: str
    people: int
    methods: int = 2
    each: int = 20
    """Answers a person, or their mean in an `arena`."""
    pool: int = 20
    ties: float = 0.4
    """The gap in appeal below which the answer is a tie. This makes about one in six a tie."""
    person_sd: float = 0.5
    item_sd: float = 1.0
    """Of the gap between two methods, from person to person and from item to item."""
    lean_sd: float = 0.3
    """Of each person's own lean to the left, and to the longer text."""
    opposed: float = 0
    """Added to the first method in two strata of four, and taken from it in the others."""
    arena: bool = False
    """A few people give most answers, on random pairs, with the earlier method mostly left."""

    def layout(self, rng: np.random.Generator) -> Votes:
        """Who meets what. The earlier method tends to write more, by half an SD a step."""
        pairs = np.array(list(combinations(range(self.methods), 2)))
        count = self.people * self.each
        if self.arena:
            keen = 1 / np.arange(1, self.people + 1) ** 0.8
            person = rng.choice(self.people, count, p=keen / keen.sum())
            item, pair = rng.integers(self.pool, size=count), rng.integers(len(pairs), size=count)
            side = rng.choice([1.0, -1.0], count, p=[0.7, 0.3])
        else:
            # Pairs and sides rotate over people and items, as in a Latin square.
            person, place = np.divmod(np.arange(count), self.each)
            rounds = -(-count // (self.pool // self.each * self.each))
            dealt = [
                rng.permutation(self.pool)[: self.pool // self.each * self.each]
                for _ in range(rounds)
            ]
            item = place if self.pool == self.each else np.concatenate(dealt)[:count]
            turn = rng.permutation(self.each)[place] + person
            pair, side = turn % len(pairs), 1.0 - 2 * (turn // len(pairs) % 2)
        (a, b), lengths = pairs[pair].T, rng.normal(size=(self.pool, self.methods))
        longer = np.sign(lengths[item, a] - lengths[item, b] + 0.5 * (b - a))
        stratum, unknown = item % 4 * bool(self.opposed), np.full(count, np.nan)
        units = ("participant", "item")
        return Votes(person, item, stratum, a, b, unknown, side, longer, unknown, units)

    def answered(
        self, votes: Votes, runs: int, rng: np.random.Generator, gap=0.0, left=0.0, longer=0.0
    ) -> Votes:
        """`gap` is the first method's lead over the last. The others lie evenly between."""
        appeal = self._lead(votes, gap)[:, None] + rng.logistic(size=(len(votes), runs))
        for unit, sd in (votes.participant, self.person_sd), (votes.item, self.item_sd):
            taste = rng.normal(0, sd / 2**0.5, (unit.max() + 1, self.methods, runs))
            appeal += taste[unit, votes.a] - taste[unit, votes.b]
        for sign, lean in (votes.side, left), (votes.longer, longer):
            own = rng.normal(lean, self.lean_sd, (self.people, runs))
            appeal += sign[:, None] * own[votes.participant]
        return replace(votes, score=0.5 + np.sign(appeal) * (np.abs(appeal) > self.ties) / 2)

    def true_strengths(self, gap: float, rng: np.random.Generator) -> Floats:
        """Those that fit the whole population best. Tastes shrink them towards zero."""
        layouts = [self.layout(rng) for _ in range(max(1, 20_000 // (self.people * self.each)))]
        a, b = (np.concatenate([getattr(v, name) for v in layouts]) for name in "ab")
        nodes, weights = special.roots_hermitenorm(30)
        sd = np.sqrt(self.person_sd**2 + self.item_sd**2 + 2 * self.lean_sd**2)
        appeal = np.concatenate([self._lead(v, gap) for v in layouts])[:, None] + sd * nodes
        chances = special.expit(appeal - self.ties) + special.expit(appeal + self.ties)
        rate = chances @ weights / weights.sum() / 2

        def score(strengths: Floats) -> Floats:
            surplus = (rate - special.expit(strengths[a] - strengths[b])) / len(a)
            wins, losses = (np.bincount(own, surplus, self.methods) for own in (a, b))
            return wins - losses - strengths.sum()

        return optimize.root(score, np.zeros(self.methods)).x

    def _lead(self, votes: Votes, gap: float) -> Floats:
        pull = self.opposed * (votes.a == 0) * (1 - 2 * (votes.stratum % 2))
        return gap * (votes.b - votes.a) / (self.methods - 1) + pull


DESIGNS = [
    Design("2 methods, 8 people, 8 items", 8, each=8, pool=8),
    Design("2 methods, 30 people", 30),
    Design("2 methods, 200 people, no ties", 200, ties=0),
    Design("2 methods, 30 people, alike in taste", 30, person_sd=0, item_sd=0, lean_sd=0),
    Design("2 methods, 10 people of strong tastes", 10, each=50, pool=50, person_sd=1.5),
    Design("2 methods, 3 people, 100 items", 3, each=100, pool=100),
    Design("2 methods, 100 people, 5 items", 100, each=5, pool=5),
    Design("2 methods, 30 people, opposed strata", 30, opposed=1.2),
    Design("3 methods, 12 people, 12 items", 12, 3, each=12, pool=12),
    Design("3 methods, 60 people, half ties", 60, 3, ties=1.4),
    Design("3 methods, 60 people, opposed strata", 60, 3, opposed=1.2),
    Design("5 methods, 40 people", 40, 5),
    Design("5 methods, 100 people, a pool of 200", 100, 5, pool=200),
    Design("5 methods, arena of 2,000 answers", 500, 5, each=4, pool=4_000, arena=True),
]


def studies(design: Design, runs: int, seed: int, **effects: float) -> Iterator[Votes]:
    rng = np.random.default_rng([seed, *f"{design.label}{effects}".encode()])
    for _ in range(runs // _RUNS_A_LAYOUT):
        yield design.answered(design.layout(rng), _RUNS_A_LAYOUT, rng, **effects)


def p_values(test: Callable[[], Share]) -> Floats:
    try:
        return test().p
    except NotEstimableError:
        return np.full(_RUNS_A_LAYOUT, np.nan)


def of_pairs(votes: Votes) -> Floats:
    """A row for each run, and a column for each pair."""
    strata = np.bincount(votes.stratum)
    return np.transpose(
        [p_values(partial(shares.win_rate, own, strata)) for own in votes.by_pair()]
    )


def of_any_pair(votes: Votes) -> Floats:
    p = of_pairs(votes)
    return holm_adjusted(p[:, ~np.isnan(p[0])]).min(axis=1, initial=1)


def of_the_side(votes: Votes) -> Floats:
    return p_values(partial(shares.lean_to_the_left, votes))


def of_length(votes: Votes) -> Floats:
    return p_values(partial(shares.lean_to_the_longer, votes))


def rejected(
    design: Design, test: Callable[[Votes], Floats], runs: int, seed: int = 0, **effects: float
) -> float:
    """The percentage of tests that find an effect, of those that could be made."""
    p = np.concatenate([test(votes) for votes in studies(design, runs, seed, **effects)])
    return 100 * float((p[~np.isnan(p)] < ALPHA).mean())


def covered(design: Design, runs: int, seed: int = 0, gap: float = 1.5) -> float:
    """The percentage of the strengths' intervals that hold the true strength."""
    truth, hits = design.true_strengths(gap, np.random.default_rng(seed)), []
    for votes in studies(design, runs, seed, gap=gap):
        for run, score in enumerate(votes.score.T):
            study = replace(votes, score=score)
            if len(members := next(groups(study), ())) == design.methods:
                member = run % design.methods
                with suppress(NotEstimableError):
                    low, high = BradleyTerry(study, members).ratio(member).interval(ALPHA)
                    hits.append(low <= truth[member] <= high)
    return 100 * float(np.mean(hits))


# Each test's effects without and with what it looks for. The other effects could mislead it.
TESTS = {
    "A pair": (of_pairs, {}, {"gap": 0.8}),
    "Any pair, by Holm": (of_any_pair, {}, {"gap": 0.8}),
    "Left": (of_the_side, {"gap": 1.5}, {"gap": 1.5, "left": 0.3}),
    "Longer": (of_length, {"gap": 1.5, "left": 0.3}, {"gap": 1.5, "left": 0.3, "longer": 0.5}),
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    runs, missed = 2_000 if options.quick else 10_000, []
    print(f"False-positive % / power % at α = {ALPHA}, and the strengths' coverage.\n")
    print(f"| Design | {' | '.join(TESTS)} | Coverage |\n{'|---' * (len(TESTS) + 2)}|")
    for design in DESIGNS:
        cells = []
        for name, (test, null, real) in TESTS.items():
            false = rejected(design, test, runs, options.seed, **null)
            power = rejected(design, test, runs // 5, options.seed, **real)
            cells.append(f"{false:.1f} / {power:.0f}")
            missed += [f"{design.label}: {name}"] * (false > MOST_FALSE_POSITIVES)
        coverage = covered(design, runs // 5, options.seed) if design.methods > 2 else None
        missed += [f"{design.label}: coverage"] * ((coverage or 100) < LEAST_COVERAGE)
        cells.append(f"{coverage:.1f}" if coverage else "")
        print(f"| {design.label} | {' | '.join(cells)} |", flush=True)
    print("\n" + ("\n".join(f"Missed: {miss}" for miss in missed) or "Every target is met."))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()

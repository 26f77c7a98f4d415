"""A comparison's part of `results.json`."""

from analysis.rounded import Interval, Number
from protostudy.helpers.schema import Immutable


class Estimated(Immutable):
    estimate: Number | None = None
    ci: Interval | None = None
    se: Number | None = None
    df: Number | None = None
    p: Number | None = None
    """For a share, of the test against a half."""
    p_adjusted: Number | None = None
    """For a win rate, by Holm's correction over the pairs."""
    reason: str | None = None
    """Why there is no interval."""


class Pair(Immutable):
    """Two methods that met. Every figure is a's."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    win_rate: Estimated
    """A tie counts a half."""
    shown_left: int
    """In how many answers a was on the left."""
    on_left: Number | None
    on_right: Number | None
    """The win rate on each side."""
    uneven_sides: bool
    """Whether a was on one side more often than chance would explain."""
    stratified: bool
    """Whether the test treats strata as fixed."""
    graded: Estimated | None = None
    """The mean distance from the scale's middle towards a, in points."""

    @property
    def responses(self) -> int:
        return self.wins + self.ties + self.losses


class Strength(Immutable):
    """Bradley and Terry's, in log-odds above the mean of the method's group."""

    method: str
    responses: int
    strength: Estimated
    group: int | None = None
    """Strengths can be compared only within a group. The largest is 1."""
    side_adjusted: bool = False


class Lean(Immutable):
    """The share of answers for the left text, or for the longer one. A tie counts a half."""

    responses: int
    observed: Number
    adjusted: Estimated
    """With each pair of methods' own win rate held fixed and, for length, the side as well."""


class Preferences(Immutable):
    alpha: float
    methods: tuple[str, ...]
    participants: int
    items: int
    responses: int
    left_out: int = 0
    """Answers that are not a choice between two different methods."""
    pairs: tuple[Pair, ...] = ()
    strengths: tuple[Strength, ...] = ()
    """For over two methods."""
    left: Lean | None = None
    longer: Lean | None = None
    """Over the answers whose texts are known to differ in length."""

    @property
    def conclusions(self) -> dict[tuple[str, str], str | None]:
        """For each pair, the method that its test shows to be preferred."""
        return {(pair.a, pair.b): self.winner(pair) for pair in self.pairs}

    def winner(self, pair: Pair) -> str | None:
        p = pair.win_rate.p_adjusted
        if p is None or p >= self.alpha:
            return None
        return pair.a if pair.wins > pair.losses else pair.b

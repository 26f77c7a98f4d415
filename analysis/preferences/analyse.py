"""From one condition's side-by-side answers to every number that the report gives of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from analysis.comparing.holm import holm_adjusted
from analysis.comparing.layout import Floats, Ints, NotEstimableError
from analysis.fitting.ratios import NO_VARIATION, TRatio
from analysis.preferences import shares
from analysis.preferences.clustered import Share
from analysis.preferences.results import Estimated, Lean, Pair, Preferences, Strength
from analysis.preferences.strengths import BradleyTerry, groups
from analysis.preferences.votes import Votes, choices
from analysis.results import revised
from protostudy.design.analysis import AnalysisPlan
from protostudy.errors import UserError

_MOST_METHODS = 200
"""The time that the strengths' intervals take grows with the cube of this."""
_UNEVEN = 0.01
"""At most how often sides that were drawn at random are called uneven, for any pair."""


def analyse_preferences(
    answers: pd.DataFrame, methods: Sequence[str], plan: AnalysisPlan, *, points: int | None = None
) -> Preferences:
    """Nothing here is random.

    `answers` has `participant`, `item`, `stratum`, `left`, `right` and `response`, and the numbers
    `rating`, `left_length` and `right_length`, which may be NaN. A graded scale has `points`, of
    which 1 is most for the left. Without that, its middle is inferred.
    """
    if len(methods) > _MOST_METHODS:
        raise UserError(
            f"A comparison has {len(methods):,} methods, and at most {_MOST_METHODS} can be "
            "analysed.",
            remedy="Check that `left` and `right` name methods, or leave out the rarest ones.",
        )
    usable, alpha = choices(answers, methods), plan.alpha
    counted = Preferences(
        alpha=alpha,
        methods=tuple(methods),
        participants=usable["participant"].nunique(),
        items=usable["item"].nunique(),
        responses=len(usable),
        left_out=len(answers) - len(usable),
    )
    if usable.empty:
        return counted
    votes = Votes.of(usable, methods, points)
    unequal = votes.where(votes.longer != 0)
    return revised(
        counted,
        pairs=_pairs(votes, methods, alpha),
        strengths=tuple(_strengths(votes, methods, alpha)) if len(methods) > 2 else (),
        left=_lean(votes, votes.side, shares.lean_to_the_left, alpha),
        longer=_lean(unequal, unequal.longer, shares.lean_to_the_longer, alpha),
    )


def preference_ratings(answers: pd.DataFrame) -> pd.DataFrame:
    """As nominal ratings for `agreement`. A unit is an item with a pair, on whichever sides."""
    answers = choices(answers, [*answers["left"].unique(), *answers["right"].unique()])
    left, right = answers["left"], answers["right"]
    first, second = left.where(left < right, right), right.where(left < right, left)
    pair = [first.rename("a"), second.rename("b")]
    value = (answers["response"] == first).astype(int) - (answers["response"] == second)
    # An answer is for its pair's favourite, against it, or a tie. With names as values, two people
    # would seem to agree just for having seen the same pair.
    value = value.where(value.groupby(pair).transform("sum") >= 0, -value)
    unit = value.groupby([answers["item"], *pair]).ngroup()
    return pd.DataFrame({"participant": answers["participant"], "unit": unit, "value": value})


def _pairs(votes: Votes, methods: Sequence[str], alpha: float) -> tuple[Pair, ...]:
    strata, each = np.bincount(votes.stratum), list(votes.by_pair())
    rates = [_share(partial(shares.win_rate, own, strata), alpha, own.score.mean()) for own in each]
    p_values = [rate.p for rate in rates if rate.p is not None]
    adjusted = iter(holm_adjusted(np.array(p_values)))
    rates = [rate if rate.p is None else revised(rate, p_adjusted=next(adjusted)) for rate in rates]
    return tuple(
        Pair(
            a=methods[own.a[0]],
            b=methods[own.b[0]],
            wins=(own.score == 1).sum(),
            ties=(own.score == 0.5).sum(),
            losses=(own.score == 0).sum(),
            win_rate=rate,
            shown_left=len(left),
            on_left=left.mean() if len(left) else None,
            on_right=right.mean() if len(right) else None,
            uneven_sides=2 * special.bdtr(fewer, len(own), 0.5) < _UNEVEN / len(each),
            stratified=shares.is_stratified(own, strata),
            graded=_graded(own.where(np.isfinite(own.graded)), strata, alpha),
        )
        for own, rate in zip(each, rates, strict=True)
        for left, right in [(own.score[own.side > 0], own.score[own.side < 0])]
        for fewer in [min(len(left), len(right))]
    )


def _graded(pair: Votes, strata: Ints, alpha: float) -> Estimated | None:
    if not len(pair) or pair.reach <= 1:
        return None
    found = _amount(partial(shares.mean_of, pair, pair.graded, strata), alpha, pair.graded.mean())
    reach = max(pair.reach, *np.abs(pair.graded))
    return revised(found, ci=found.ci and tuple(np.clip(found.ci, -reach, reach)))


def _strengths(votes: Votes, methods: Sequence[str], alpha: float) -> Iterator[Strength]:
    fitted = {
        int(method): (number, fit, member)
        for number, members in enumerate(groups(votes), start=1)
        for fit in [BradleyTerry(votes, members)]
        for member, method in enumerate(members)
    }
    for method, name in enumerate(methods):
        scores = np.append(votes.score[votes.a == method], 1 - votes.score[votes.b == method])
        if method not in fitted:
            strength = Estimated(reason=_why_no_strength(scores))
            yield Strength(method=name, responses=len(scores), strength=strength)
            continue
        number, fit, member = fitted[method]
        yield Strength(
            method=name,
            responses=len(scores),
            strength=_amount(partial(fit.ratio, member), alpha, fit.strengths[member]),
            group=number,
            side_adjusted=fit.side_adjusted,
        )


def _why_no_strength(scores: Floats) -> str:
    if not len(scores):
        return "No usable answer compares it with another method."
    if not np.ptp(scores):
        return f"It {'won' if scores[0] else 'lost'} every time, so its strength has no limit."
    return "It always beat some methods and always lost to the rest, which fixes only its rank."


def _lean(votes: Votes, sign: Floats, test: Callable[[Votes], Share], alpha: float) -> Lean | None:
    if not len(votes):
        return None
    observed = 0.5 + (sign * (votes.score - 0.5)).mean()
    adjusted = _share(partial(test, votes), alpha, None)
    return Lean(responses=len(votes), observed=observed, adjusted=adjusted)


def _share(test: Callable[[], Share], alpha: float, otherwise: float | None) -> Estimated:
    try:
        share = test()
    except NotEstimableError as error:
        return Estimated(estimate=otherwise, reason=str(error))
    low, high = share.interval(alpha)
    return Estimated(
        estimate=share.estimate.item(),
        ci=(low.item(), high.item()),
        se=share.se.item(),
        df=share.df.item(),
        p=share.p.item(),
    )


def _amount(measure: Callable[[], TRatio], alpha: float, estimate: float) -> Estimated:
    try:
        ratio = measure()
    except NotEstimableError as error:
        return Estimated(estimate=estimate, reason=str(error))
    if not ratio.se.item():
        return Estimated(estimate=estimate, reason=NO_VARIATION)
    ci = ratio.interval(alpha)
    return Estimated(estimate=estimate, ci=ci, se=ratio.se.item(), df=ratio.df.item())

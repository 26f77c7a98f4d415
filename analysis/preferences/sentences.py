"""A comparison's findings, cautions and methods. Each claims no more than its test shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analysis.preferences import wording
from analysis.preferences.results import Estimated, Lean, Pair, Preferences
from analysis.report.claims import Finding
from analysis.report.wording import coverage, number, p_equals
from protostudy.helpers.text import counted, listed

_MOST_PAIRS, _MOST_NAMES = 3, 4


class _LeanWords(NamedTuple):
    towards: str
    away: str
    allowing_for: str
    doubt: str = ""


_SIDE = _LeanWords("left", "right", "the methods")
_LENGTH = _LeanWords(
    "longer", "shorter", "the methods and sides", " Such texts may also have been better ones."
)


def overview(found: Preferences, under: str = "") -> str:
    where = wording.where(under)
    if not found.responses:
        return f"There are no usable answers{where} yet."
    met = {name for pair in found.pairs for name in (pair.a, pair.b)}
    names = [name for name in found.methods if name in met]
    methods = listed(names) if len(names) <= _MOST_NAMES else counted(len(names), "method")
    ties = sum(pair.ties for pair in found.pairs)
    return (
        f"{counted(found.participants, 'participant')} compared {methods}{where}, in "
        f"{counted(found.responses, 'answer')} on {counted(found.items, 'item')}."
        + f" Ties were {_percent(ties / found.responses)} of the answers."
        * bool(ties)
    )


def findings(found: Preferences, under: str = "") -> list[Finding]:
    where = wording.where(under)
    return [
        *_of_pairs(found, where),
        *_of_strengths(found, where),
        *_of_lean(found, found.left, _SIDE, where),
        *_of_lean(found, found.longer, _LENGTH, where),
    ]


def cautions(found: Preferences, under: str = "") -> list[str]:
    where, said = wording.where(under), []
    if found.left_out:
        said.append(
            f"The comparison{where} leaves out {counted(found.left_out, 'answer')} that did not "
            "choose between two different methods, or tie them."
        )
    for unit, count in ("participant", found.participants), ("item", found.items):
        if count == 1:
            said.append(
                f"The comparison{where} has only one {unit}, so no test says whether other "
                f"{unit}s would give the same result."
            )
    if uneven := [pair for pair in found.pairs if pair.uneven_sides]:
        pairs = wording.against(uneven[0]) if len(uneven) == 1 else counted(len(uneven), "pair")
        said.append(
            f"Sides were uneven for {pairs}{where}, so any lean towards a side is part of the win "
            "rate. A table gives the win rates on each side."
        )
    if without := [each.method for each in found.strengths if each.group is None and found.pairs]:
        methods = listed(without) if len(without) <= _MOST_NAMES else f"{len(without)} methods"
        said.append(
            f"No Bradley–Terry strength can be estimated for {methods}{where}. The table of "
            "strengths says why."
        )
    if (count := wording.group_count(found)) > 1:
        said.append(
            f"The methods{where} fall into {count} groups that never met, or of which one always "
            "beat the other. Strengths can be compared only within a group."
        )
    return said


def methods_sentences(found: Sequence[Preferences]) -> str:
    if not (found := [each for each in found if each.pairs]):
        return ""
    pairs = [pair for each in found for pair in each.pairs]
    fitted = [s for each in found for s in each.strengths if s.group]
    sides = {each.side_adjusted for each in fitted}
    side = {1: " with a term for the side", 2: " with a term for the side where sides varied"}
    units = max(map(wording.units, found), key=len)
    sentences = [
        "A method’s win rate against another is its share of their comparisons, with a tie "
        "counting a half. Each was tested against a half, two-sided"
        + (", with Holm’s correction over a condition’s pairs" * any(f.pairs[1:] for f in found))
        + ".",
        "The graded preference is the mean distance from the middle of the scale."
        * any(pair.graded for pair in pairs),
        "Bradley–Terry strengths (Bradley and Terry, 1952) were fitted by logistic regression"
        f"{side.get(len(sides), '') * any(sides)}, with a tie as half a win for each, and sum to "
        "zero." * bool(fitted),
        "The lean towards the left is a half plus the slope of the answer on the side, in a linear "
        "model with a mean for each pair of methods.",
        "The lean towards the longer text adds to that model which text had more characters, over "
        "the answers whose texts were known to differ." * any(each.longer for each in found),
        "The tests of leans were not corrected for multiple comparisons.",
        f"Standard errors were clustered by {' and '.join(unit[:-1] for unit in units)}"
        f"{' (Cameron, Gelbach and Miller, 2011)' * (len(units) > 1)}, with Protostudy’s own "
        "corrections for small samples and Satterthwaite’s degrees of freedom." * bool(units),
        "For win rates, strata were fixed wherever a pair had at least three items of each."
        * any(pair.stratified for pair in pairs),
        f"The shares have score tests and {coverage(found[0].alpha)} Wilson intervals, on the "
        "effective number of answers.",
    ]
    return " ".join(filter(None, sentences))


def _of_pairs(found: Preferences, where: str) -> Iterator[Finding]:
    """Each of a few pairs or, of many, the clearest."""
    tested = [pair for pair in found.pairs if pair.win_rate.ci]
    if len(found.pairs) <= _MOST_PAIRS:
        yield from (_of_pair(found, pair, where, len(tested)) for pair in found.pairs)
    elif not tested:
        yield Finding(f"No pair of methods can be tested{where}.", "The table says why.")
    else:
        won = sum(found.winner(pair) is not None for pair in tested)
        tested.sort(key=lambda pair: (pair.win_rate.p, -_lead(pair)))
        clearest = tested[: min(_MOST_PAIRS, won or 1)]
        *others, last = (_of_pair(found, pair, where, len(tested)) for pair in clearest)
        rest = f" Of {counted(len(tested), 'pair')} tested, {won or 'none'} showed a preference."
        yield from (*others, Finding(last.claim, last.evidence + rest))


def _of_pair(found: Preferences, pair: Pair, where: str, family: int) -> Finding:
    rate, behind = pair.win_rate, pair.wins < pair.losses
    first, second = (pair.b, pair.a) if behind else (pair.a, pair.b)
    lost, won = sorted([pair.wins, pair.losses])
    counts = f"It won {won:,}{f', tied {pair.ties:,}' * bool(pair.ties)} and lost {lost:,}."
    if rate.p is None or rate.p_adjusted is None:
        claim = f"The preference between {pair.a} and {pair.b}{where} is not estimable."
        return Finding(
            claim,
            f"{rate.reason} The win rate of {first} was {_percent(0.5 + _lead(pair))}. {counts}",
        )
    sought = f"a preference between {pair.a} and {pair.b}{where}"
    if found.winner(pair):
        claim = f"The preference{where} was for {first} over {second}."
    elif rate.p < found.alpha:
        claim = f"After correction for {family} tests, the data do not show {sought}."
    else:
        claim = f"The data do not show {sought}."
    p = "adjusted " * (family > 1) + p_equals(rate.p_adjusted)
    evidence = f"The win rate of {first} was {_share(found, rate, p, flipped=behind)}. {counts}"
    return Finding(claim, evidence)


def _of_strengths(found: Preferences, where: str) -> Iterator[Finding]:
    """Only where one ranking holds every method that was compared."""
    ranked = [each for each in wording.ranked(found) if each.responses]
    whole = len(ranked) > 2 and all(each.group == 1 for each in ranked)
    if whole and ranked[0].strength.ci and ranked[-1].strength.ci:
        first, last = (wording.signed(each.strength) for each in (ranked[0], ranked[-1]))
        best, worst = (f"{each.text} {each.bounds_text}" for each in (first, last))
        yield Finding(
            f"The Bradley–Terry strengths{where} put {ranked[0].method} first and "
            f"{ranked[-1].method} last.",
            f"They were {best} and {worst} in log-odds. The order is an estimate, and not a test.",
        )


def _of_lean(
    found: Preferences, lean: Lean | None, words: _LeanWords, where: str
) -> Iterator[Finding]:
    if lean is None:
        return
    adjusted, sought = lean.adjusted, f"lean towards the {words.towards} or the {words.away} text"
    observed = f"The win rate of the {words.towards} text was {_percent(lean.observed)}."
    if adjusted.p is None or adjusted.estimate is None:
        yield Finding(f"A {sought}{where} is not estimable.", f"{adjusted.reason} {observed}")
        return
    share = _share(found, adjusted, p_equals(adjusted.p))
    evidence = f"{observed} Allowing for {words.allowing_for}, it was {share}."
    if adjusted.p < found.alpha:
        text = words.towards if adjusted.estimate > 0.5 else words.away
        yield Finding(f"The answers{where} leant towards the {text} text.", evidence + words.doubt)
    else:
        yield Finding(f"The data do not show a {sought}{where}.", evidence)


def _lead(pair: Pair) -> float:
    return abs(pair.wins - pair.losses) / pair.responses / 2


def _share(found: Preferences, share: Estimated, p: str, *, flipped: bool = False) -> str:
    assert share.estimate is not None and share.ci
    middle, *ends = (1 - each if flipped else each for each in (share.estimate, *share.ci))
    low, high = (number(100 * end, "share") for end in sorted(ends))
    return f"{_percent(middle)} ({coverage(found.alpha)} CI {low} to {high}; {p})"


def _percent(share: float) -> str:
    return f"{number(100 * share, 'share')}%"

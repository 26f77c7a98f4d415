"""What a simulation is told to plant: accuracies, effects of factors, and shifts in scales."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from protostudy.design import Design
from protostudy.errors import UserError, suggest
from protostudy.helpers.text import finite_number
from study.simulation import USUAL_ACCURACY


@dataclass(frozen=True)
class Planted:
    accuracy: Mapping[str, float]
    """Each condition's share of right answers, once its advice has been met."""
    shifts: Mapping[tuple[str, str], float]
    """Points, by scale and condition."""


def plant(
    design: Design,
    accuracy: Sequence[str],
    effects: Sequence[str],
    gain: float,
    shifts: Sequence[str],
) -> Planted:
    """From the command's options, as they were written."""
    shares = dict.fromkeys(design.conditions, USUAL_ACCURACY)
    for name, share in _pairs(accuracy, "--accuracy", "ME=0.75"):
        if not 0 <= share <= 1:
            cause = f"'{name}={share:g}' is not a condition with a share from 0 to 1."
            raise UserError(cause, place="--accuracy", remedy="Write it like ME=0.75.")
        shares |= dict.fromkeys(_conditions(design, name, "--accuracy"), share)
    for cells, size in _pairs(effects, "--effect", "explanation:lime=0.1"):
        for name in _conditions(design, cells, "--effect"):
            shares[name] += size
    for name, condition in design.conditions.items():
        shares[name] = round(shares[name] + gain * condition.gives_advice, 9)
        if not 0 <= shares[name] <= 1:
            cause = f"The accuracy under {name!r} would be {shares[name]:g}."
            raise UserError(cause, remedy="Write 10 points as 0.1, and keep the sum within 0 to 1.")
    return Planted(shares, _shifts(design, shifts))


def _shifts(design: Design, options: Sequence[str]) -> dict[tuple[str, str], float]:
    scales = [scale.name for scale in design.scales if scale.when != "before"]
    shifts: dict[tuple[str, str], float] = {}
    for written, size in _pairs(options, "--shift", "trust:ME=0.5"):
        scale, _, cells = written.partition(":")
        if scale not in scales:
            cause = f"The study asks no scale {scale!r} after a condition or the task."
            raise UserError(cause, place="--shift", remedy=suggest(scale, scales))
        for name in _conditions(design, cells, "--shift"):
            shifts[scale, name] = shifts.get((scale, name), 0) + size
    return shifts


def _pairs(options: Sequence[str], flag: str, example: str) -> Iterator[tuple[str, float]]:
    for option in options:
        name, _, written = option.rpartition("=")
        if not name or (number := finite_number(written)) is None:
            cause = f"{option!r} is not a condition with a number."
            raise UserError(cause, place=flag, remedy=f"Write it like {example}.")
        yield name, number


def _conditions(design: Design, cells: str, flag: str) -> list[str]:
    """`cells` is a condition, or `FACTOR:LEVEL`, or several of those that must all hold."""
    known = {name: {name} for name in design.conditions}
    for name, condition in design.conditions.items():
        for factor, level in condition.factors.items():
            known.setdefault(f"{factor}:{level}", set()).add(name)
    wanted = [part.strip() for part in cells.split(",")]
    for part in wanted:
        if part not in known:
            cause = f"The study has no {'level' if ':' in part else 'condition'} {part!r}."
            raise UserError(cause, place=flag, remedy=suggest(part, known))
    if not (found := [name for name in design.conditions if all(name in known[p] for p in wanted)]):
        cause = f"No condition is all of {cells!r}."
        raise UserError(cause, place=flag, remedy="Name one level of each factor.")
    return found

"""Counting what the flags rest on, from a participant's answers and then from the database."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from statistics import median
from types import SimpleNamespace
from typing import Any

from sqlalchemy import ColumnElement

from protostudy.bundle import Item
from protostudy.design import Exclusion, Flag
from protostudy.design.flags import FEWEST_IDENTICAL, Conduct, flag_tests
from study.storage.studies import load_snapshot
from study.storage.tables import Answer, Participant

_AS_SQL: dict[object, str] = {int: "as_integer", bool: "as_boolean", float | None: "as_float"}
_STORED = SimpleNamespace(
    **{f.name: getattr(Participant.conduct[f.name], _AS_SQL[f.type])() for f in fields(Conduct)}
)
FAILED_CHECKS: ColumnElement[int] = _STORED.failed_checks


def raised_flags(rules: Exclusion) -> dict[Flag, ColumnElement[bool]]:
    """Each flag of someone who finished, in SQL."""
    return flag_tests(_STORED, rules)


def observe(participant: Participant, answers: Sequence[Answer]) -> Conduct:
    pages = [(participant.plan[answer.position], answer) for answer in answers]
    checks = [answer for step, answer in pages if step["page"] in ("check", "statement")]
    trials = [(step, answer) for step, answer in pages if step["page"] == "trial"]
    items = load_snapshot(participant.snapshot).items
    buttons = {_button(step, answer, items[step["item"]]) for step, answer in trials}
    # A second look after advice can rightly be quick, so both looks count as one trial.
    looks = {a.position + 1: a.seconds for step, a in pages if step["page"] == "first"}
    seconds = [answer.seconds + looks.get(answer.position, 0) for _, answer in trials]
    return Conduct(
        failed_checks=sum(not answer.content["passed"] for answer in checks),
        median_seconds=median(seconds) if seconds else None,
        identical=len(trials) >= FEWEST_IDENTICAL and len(buttons) == 1,
        tab_leaves=sum(answer.tab_leaves for answer in answers),
        pastes=sum(answer.pastes for answer in answers),
        automated=any(answer.automated for answer in answers),
        copies=sum(answer.copies for answer in answers),
        untyped=sum(answer.untyped for answer in answers),
        trapped=any(answer.trapped for answer in answers),
        missing_pictures=sum(answer.missing_pictures or 0 for answer in answers),
        pages=len(answers),
        pages_without_script=sum(answer.no_script for answer in answers),
        pages_without_input=sum(answer.no_input for answer in answers),
    )


def _button(step: Mapping[str, Any], answer: Answer, item: Item) -> object:
    """Where the options differ from trial to trial, what counts is the place on the page."""
    given = answer.content.get("rating", answer.content["response"])
    offered = step.get("groups", item.options)
    return offered.index(given) if given in offered else given

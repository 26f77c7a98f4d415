"""Counting what the flags rest on, from a participant's answers and then from the database."""

from collections.abc import Sequence
from statistics import median
from types import SimpleNamespace

from sqlalchemy import ColumnElement

from protostudy.design import Exclusion, Flag
from protostudy.design.flags import FEWEST_IDENTICAL, Conduct, flag_tests
from study.storage.tables import Answer, Participant

_STORED = SimpleNamespace(
    median_seconds=Participant.conduct["median_seconds"].as_float(),
    identical=Participant.conduct["identical"].as_boolean(),
    tab_leaves=Participant.conduct["tab_leaves"].as_integer(),
    pastes=Participant.conduct["pastes"].as_integer(),
    automated=Participant.conduct["automated"].as_boolean(),
)
FAILED_CHECKS: ColumnElement[int] = Participant.conduct["failed_checks"].as_integer()


def raised_flags(rules: Exclusion) -> dict[Flag, ColumnElement[bool]]:
    """Each flag of someone who finished, in SQL."""
    return flag_tests(_STORED, rules)


def observe(participant: Participant, answers: Sequence[Answer]) -> Conduct:
    pages = [(participant.plan[answer.position], answer) for answer in answers]
    checks = [answer for step, answer in pages if step["page"] in ("check", "statement")]
    trials = [(step, answer) for step, answer in pages if step["page"] == "trial"]
    # Candidates differ from trial to trial, so what counts there is the place on the page.
    buttons = {
        step["groups"].index(answer.content["response"])
        if "groups" in step
        else answer.content.get("rating", answer.content["response"])
        for step, answer in trials
    }
    # A second look after advice can rightly be quick, so both looks count as one trial.
    looks = {step["item"]: answer.seconds for step, answer in pages if step["page"] == "first"}
    seconds = [answer.seconds + looks.get(step["item"], 0) for step, answer in trials]
    return Conduct(
        failed_checks=sum(not answer.content["passed"] for answer in checks),
        median_seconds=median(seconds) if seconds else None,
        identical=len(trials) >= FEWEST_IDENTICAL and len(buttons) == 1,
        tab_leaves=sum(answer.tab_leaves for answer in answers),
        pastes=sum(answer.pastes for answer in answers),
        automated=any(answer.automated for answer in answers),
    )

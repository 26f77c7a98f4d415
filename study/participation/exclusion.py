"""Judging a participant: by the study's rules, unless a researcher has ruled otherwise."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import select, update

from protostudy.design import Exclusion
from protostudy.design.scoring import Conduct, exclusion_reason
from study.participation.admission import set_usable
from study.storage.studies import load_snapshot
from study.storage.tables import Answer, Participant, Ruling, Study, db

_FEWEST_IDENTICAL = 5
_UNFINISHED = {
    "active": "did not finish",
    "screened_out": "failed the quiz",
    "withdrawn": "withdrew",
}


def answers_of(participant: Participant) -> Sequence[Answer]:
    answers = select(Answer).filter_by(participant_id=participant.id).order_by(Answer.position)
    return db.session.scalars(answers).all()


def observe(participant: Participant, answers: Sequence[Answer]) -> Conduct:
    pages = [(participant.plan[answer.position], answer) for answer in answers]
    checks = [answer for step, answer in pages if step["page"] in ("check", "statement")]
    trials = [(step, answer) for step, answer in pages if step["page"] == "trial"]
    # Groups differ from part to part, so what counts there is the place on the page.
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
        identical=len(trials) >= _FEWEST_IDENTICAL and len(buttons) == 1,
        tab_leaves=sum(answer.tab_leaves for answer in answers),
        pastes=sum(answer.pastes for answer in answers),
        automated=any(answer.automated for answer in answers),
    )


def why_excluded(participant: Participant, rules: Exclusion) -> str | None:
    if participant.state != "finished":
        return _UNFINISHED[participant.state]
    if participant.rulings:
        ruling = participant.rulings[-1]
        return f"researcher: {ruling.reason}" if ruling.excluded else None
    return exclusion_reason(Conduct(**participant.conduct or {}), rules)


def rules_for(participant: Participant) -> Exclusion:
    """The rules with which the study was last opened or, in other modes, the participant's own."""
    current = db.session.get_one(Study, participant.study).snapshot
    digest = current if current and participant.mode == "live" else participant.snapshot
    return load_snapshot(digest).settings.exclusion


def judge(participant: Participant) -> None:
    set_usable(participant, why_excluded(participant, rules_for(participant)) is None)


def lock_participant(participant: Participant) -> None:
    """Hold the participant's row until this transaction ends, and read it afresh."""
    touch = update(Participant).filter_by(id=participant.id).values(position=Participant.position)
    db.session.execute(touch, execution_options={"synchronize_session": False})
    db.session.expire(participant)


def rule(participant: Participant, *, excluded: bool, reason: str) -> None:
    """Exclude or restore someone. Their place is given back or taken again; their pay stays."""
    lock_participant(participant)
    participant.rulings.append(Ruling(excluded=excluded, reason=reason))
    judge(participant)
    db.session.commit()

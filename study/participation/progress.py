"""Moving a participant on: storing an answer, and all that follows from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from random import Random
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from study.definition.snapshot import Snapshot
from study.pages.sequence import arm_steps
from study.pages.steps import Step
from study.pages.trials import is_correct
from study.participation.admission import check_return
from study.participation.budget import tally_pay
from study.participation.exclusion import settle_place
from study.participation.flags import observe
from study.participation.places import choose_arm, hold
from study.participation.signals import Signals
from study.storage.commits import commit_in_group
from study.storage.participants import answers_of, lock_participant
from study.storage.studies import lock_study
from study.storage.tables import Answer, Participant, ParticipantState, db, now

# Longer than any wait for a lock, so that no place is renewed after it was given to someone else.
_ABOUT_TO_LAPSE = timedelta(minutes=1)


class ParticipantRow(NamedTuple):
    """What each page needs of a `Participant`. A plain row costs far less than the ORM's object."""

    id: int
    study: str
    mode: Mode
    snapshot: str
    state: ParticipantState
    plan: list[dict[str, Any]]
    position: int
    trials: int
    correct: int
    interim: dict[str, Any] | None
    seen_at: datetime
    lapses_at: datetime

    def load(self) -> Participant:
        return db.session.get_one(Participant, self.id, populate_existing=True)


# Built once: building a statement costs more than running it.
_FIND = select(*Participant.__table__.c[ParticipantRow._fields]).filter_by(
    pseudonym=bindparam("who")
)
_STORE = insert(Answer)
_ADVANCE = update(Participant).filter_by(
    id=bindparam("who"),
    state="active",
    position=bindparam("was_at"),
    lapses_at=bindparam("held_until"),
)


def find_row(pseudonym: str) -> ParticipantRow | None:
    row = db.session.connection().execute(_FIND, {"who": pseudonym}).first()
    return ParticipantRow(*row) if row else None


def current_step(participant: ParticipantRow) -> Step:
    return Step(**participant.plan[participant.position])


def following_step(participant: ParticipantRow) -> Step | None:
    return next((Step(**step) for step in participant.plan[participant.position + 1 :]), None)


def shown_since(participant: ParticipantRow) -> datetime:
    """When they last sent a form, to which the current page is the reply."""
    asked = (participant.interim or {}).get("at")
    return datetime.fromisoformat(asked) if asked else participant.seen_at


def previous_answer(participant: ParticipantRow) -> dict[str, Any] | None:
    """The answer that the current page refers to, if it refers to one."""
    position = participant.position - 1
    before, here = (participant.plan[at]["page"] for at in (position, position + 1))
    if before != "first" and here != "feedback":
        return None
    answer = db.session.get(Answer, (participant.id, position))
    return answer.content if answer else None


def wait_left(participant: ParticipantRow, snapshot: Snapshot) -> float:
    """The seconds until the current page's advice appears, by the server's clock alone."""
    step = current_step(participant)
    if step.awaits != "after_wait" or participant.mode == "simulated":
        return 0
    wait = snapshot.settings.conditions[str(step.condition)].wait_seconds or 0
    waited = (now() - participant.seen_at).total_seconds()
    return min(wait, max(0, wait - waited))


def ask_for_advice(participant: ParticipantRow, sent: Mapping[str, str], signals: Signals) -> None:
    """Note that it was asked for, and keep what the page has so far for when it is loaded again."""
    so_far = vars(_so_far(participant, signals))
    interim = {"sent": dict(sent), "signals": so_far, "at": now().isoformat()}
    here = {"id": participant.id, "position": participant.position, "state": "active"}
    db.session.execute(update(Participant).filter_by(**here).values(interim=interim))
    db.session.commit()


def _so_far(participant: ParticipantRow, signals: Signals) -> Signals:
    earlier = participant.interim
    return signals.after(Signals(**earlier["signals"])) if earlier else signals


def record(
    participant: ParticipantRow, snapshot: Snapshot, content: Mapping[str, Any], signals: Signals
) -> ParticipantRow | None:
    """Store the current step's answer, and return where they then are. A repeat changes nothing.

    It renews their place. Someone whose place has lapsed may be turned away instead.
    """
    step, position, moment = current_step(participant), participant.position, now()
    if lapsing := participant.lapses_at < moment + _ABOUT_TO_LAPSE:
        lock_participant(returning := participant.load())
        check_return(lock_study(participant.study), returning)
    scored = step.page == "trial"
    correct = scored and is_correct(snapshot, step, str(content["response"]))
    if step.awaits == "on_demand":
        content = {**content, "opened": participant.interim is not None}
    answer = {
        "participant_id": participant.id,
        "position": position,
        "content": dict(content),
        "answered_at": moment,
        "server_seconds": max(0.0, (moment - participant.seen_at).total_seconds()),
        **vars(_so_far(participant, signals).counted_on(step)),
    }
    advance: dict[str, Any] = {
        "position": position + 1,
        "seen_at": moment,
        "lapses_at": moment + hold(snapshot, position + 1),
        "trials": participant.trials + scored,
        "correct": participant.correct + correct,
        "interim": None,
    }
    unchanged = {"who": participant.id, "was_at": position, "held_until": participant.lapses_at}

    def store(connection: Connection) -> bool:
        moved = connection.execute(_ADVANCE, unchanged | advance).rowcount == 1
        if moved:
            connection.execute(_STORE, answer)
        return moved

    at_end = position + 1 == len(participant.plan)
    if not (lapsing or at_end):
        return participant._replace(**advance) if commit_in_group(store) else None
    if not store(db.session.connection()):
        db.session.rollback()
        return None
    if at_end:
        _reach_end_of_plan(ended := participant.load(), snapshot, step, content)
        advance |= {"state": ended.state, "plan": ended.plan}
    db.session.commit()
    return participant._replace(**advance)


def _reach_end_of_plan(
    participant: Participant, snapshot: Snapshot, step: Step, content: Mapping[str, Any]
) -> None:
    if step.page == "debrief":
        _finish(participant, snapshot)
    elif step.page != "quiz" or all(content.values()):
        rng = Random(participant.seed)
        arm, draw = choose_arm(participant, snapshot, rng)
        participant.arm = arm.name
        _extend(participant, arm_steps(snapshot, arm, rng, draw))
    elif step.number < step.total:
        _extend(participant, [step.replace(number=step.number + 1)])
    else:
        participant.state = "screened_out"
        tally_pay(participant)


def _extend(participant: Participant, steps: list[Step]) -> None:
    participant.plan = participant.plan + [step.stored() for step in steps]


def _finish(participant: Participant, snapshot: Snapshot) -> None:
    answers = answers_of(participant)
    if len(answers) != len(participant.plan):
        raise RuntimeError(f"Participant {participant.id} reached the end with answers missing.")
    # Unless the clock was set back meanwhile, the pages' times add up to just this moment.
    spent = timedelta(seconds=sum(answer.server_seconds for answer in answers))
    participant.finished_at = max(participant.seen_at, participant.started_at + spent)
    participant.state = "finished"
    participant.conduct = asdict(observe(participant, answers))
    participant.bonus = _bonus(participant, snapshot, answers).amount
    tally_pay(participant)
    settle_place(participant)


def _bonus(participant: Participant, snapshot: Snapshot, answers: Sequence[Answer]) -> Money:
    right = Counter(
        step["condition"]
        for step, answer in zip(participant.plan, answers, strict=True)
        if step["page"] == "trial"
        and is_correct(snapshot, Step(**step), str(answer.content["response"]))
    )
    return snapshot.settings.bonus(right)

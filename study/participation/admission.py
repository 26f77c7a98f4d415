"""Who is admitted, which arm they get, and when a place is given back."""

import secrets
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from random import Random

from sqlalchemy import ColumnElement, and_, func, select, update
from sqlalchemy.exc import IntegrityError

from protostudy.design.plans import Arm
from protostudy.formats.modes import Mode
from study.definition.snapshot import Snapshot
from study.pages.steps import opening_steps
from study.recruiters.base import REAL_MODES, Arrival
from study.storage.studies import insert_if_absent, lock_study
from study.storage.tables import Identity, Participant, Study, Tally, db, now

LAPSE_FACTOR = 3
# No 0, 1, I, L or O, which are misread, and no E, which lets a spreadsheet see a number.
_CODE_LETTERS = "23456789ABCDFGHJKMNPQRSTUVWXYZ"


class TurnedAwayError(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Occupancy:
    """Places in use, by arm. Those who have no arm yet are under way in `None`."""

    usable: Counter[str | None]
    under_way: Counter[str | None]

    def taken(self, arm: Arm) -> int:
        return self.usable[arm.name] + self.under_way[arm.name]


def under_way() -> ColumnElement[bool]:
    """Whether a participant has yet to finish, and still holds their place."""
    return and_(Participant.state == "active", Participant.lapses_at > now())


def occupancy(study: str, mode: Mode, version: str) -> Occupancy:
    usable = select(Tally.arm, Tally.usable).filter_by(study=study, mode=mode, version=version)
    going = (
        select(Participant.arm, func.count())
        .filter_by(study=study, mode=mode, version=version)
        .where(under_way())
        .group_by(Participant.arm)
    )
    return Occupancy(
        Counter(dict(db.session.execute(usable).all())),
        Counter(dict(db.session.execute(going).all())),
    )


def find_participant(study: str, mode: Mode, recruiter: str, worker: str) -> Participant | None:
    known = select(Identity).filter_by(study=study, mode=mode, recruiter=recruiter, worker=worker)
    identity = db.session.scalar(known)
    return identity.participant if identity else None


def check_admission(
    study: Study, snapshot: Snapshot, mode: Mode, recruiter: str, worker: str | None
) -> None:
    """Raise unless a new participant may start. Only under the study's lock is it final."""
    if worker and mode in REAL_MODES and (barred := snapshot.settings.bar_participants_of):
        earlier = select(Identity.participant_id).filter_by(worker=worker, recruiter=recruiter)
        earlier = earlier.where(Identity.study.in_(barred), Identity.mode.in_(REAL_MODES))
        if db.session.scalar(earlier.limit(1)):
            raise TurnedAwayError("repeat")
    if mode != "live":
        return
    if study.state != "open":
        raise TurnedAwayError("closed")
    places = occupancy(study.name, "live", snapshot.version)
    free = sum(max(0, arm.wanted - places.taken(arm)) for arm in snapshot.arms.values())
    if free <= places.under_way[None]:
        raise TurnedAwayError("full")


def admit(
    snapshot: Snapshot, mode: Mode, recruiter: str, arrival: Arrival, arm: str | None = None
) -> Participant:
    """Reserve a place for someone who has consented. Consenting twice gives the same place."""
    name, worker, started = snapshot.study, str(arrival.worker), now()
    participant = Participant(
        pseudonym=f"p{secrets.token_hex(7)}",
        study=name,
        mode=mode,
        version=snapshot.version,
        snapshot=snapshot.digest,
        recruiter=recruiter,
        # A simulated worker's id holds the simulation's seed, so that a run can be repeated.
        seed=worker if mode == "simulated" else secrets.token_hex(8),
        arm=arm,
        plan=[step.stored() for step in opening_steps(snapshot)],
        started_at=started,
        seen_at=started,
        lapses_at=started + timedelta(minutes=LAPSE_FACTOR * snapshot.settings.minutes),
        completion_code="PS" + "".join(secrets.choice(_CODE_LETTERS) for _ in range(8)),
        identity=Identity(
            study=name,
            mode=mode,
            recruiter=recruiter,
            worker=worker,
            submission=arrival.submission,
            return_to=arrival.return_to,
        ),
    )
    try:
        check_admission(lock_study(name), snapshot, mode, recruiter, worker)
        db.session.add(participant)
        db.session.commit()
    except (IntegrityError, TurnedAwayError):
        db.session.rollback()
        # The same form may have got in a moment ago, and even have taken the last place.
        if known := find_participant(name, mode, recruiter, worker):
            return known
        raise
    return participant


def choose_arm(participant: Participant, snapshot: Snapshot, rng: Random) -> tuple[Arm, int]:
    """The emptiest arm, drawn at random among equals, and how many it has before this one."""
    lock_study(participant.study)
    places = occupancy(participant.study, participant.mode, participant.version)
    arms = list(snapshot.arms.values())
    rng.shuffle(arms)
    arm = min(arms, key=lambda arm: places.taken(arm) / arm.wanted)
    arm = snapshot.arms.get(participant.arm or "", arm)
    return arm, places.taken(arm)


def set_usable(participant: Participant, usable: bool) -> None:
    """Keep or give back a finished participant's place. The caller has locked their row."""
    if usable == participant.usable:
        return
    lock_study(participant.study)
    key = {name: getattr(participant, name) for name in ("study", "mode", "version", "arm")}
    insert_if_absent(Tally, **key, usable=0)
    change = update(Tally).filter_by(**key).values(usable=Tally.usable + (1 if usable else -1))
    db.session.execute(change)
    participant.usable = usable

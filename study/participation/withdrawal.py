"""Erasing the answers of someone who withdraws."""

from sqlalchemy import delete

from study.participation.exclusion import settle_place
from study.storage.erasure import flush_erased
from study.storage.participants import lock_participant
from study.storage.tables import Answer, Participant, db


def erase_answers(participant: Participant) -> None:
    """What is needed to pay them stays. The caller then writes the journal."""
    lock_participant(participant)
    db.session.execute(delete(Answer).filter_by(participant_id=participant.id))
    participant.state, participant.conduct, participant.trials = "withdrawn", None, 0
    participant.interim = participant.device = participant.screen = None
    if participant.finished_at is None:
        participant.correct = 0
    settle_place(participant)
    db.session.commit()
    flush_erased()

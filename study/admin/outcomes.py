"""A cohort's main outcome so far, without intervals or tests."""

from dataclasses import dataclass

from sqlalchemy import func, select

from study.admin import sql
from study.admin.cohorts import Cohort
from study.participation.status import status
from study.storage.tables import Answer, Participant, db


@dataclass
class Score:
    total: float = 0
    """Of right answers or, for estimates, of their errors."""
    answers: int = 0


def score_conditions(cohort: Cohort) -> dict[tuple[str, str], Score]:
    """By condition and scored phase, among usable completions."""
    snapshot, settings = cohort.snapshot, cohort.snapshot.settings
    scores = {
        (name, phase.name): Score()
        for task in settings.tasks
        for name in task.conditions
        for phase in task.scored_phases
    }
    # A participant's own count will do where it mixes neither conditions nor phases.
    counted = [
        name
        for name, arm in snapshot.arms.items()
        if arm.task.blocks == 1 and not (arm.task.phases or arm.task.variant.numeric)
    ]
    usable = (cohort.members, status(cohort.rules) == "usable")
    for arm, correct, answers in db.session.execute(
        select(Participant.arm, func.sum(Participant.correct), func.sum(Participant.trials))
        .where(*usable, Participant.arm.in_(counted))
        .group_by(Participant.arm)
    ):
        scores[snapshot.arms[str(arm)].conditions[0], ""] = Score(correct, answers)
    if len(counted) == len(snapshot.arms):
        return scores
    steps = sql.plan_steps()
    given = (
        select(*map(steps.text, ("condition", "phase", "item")))
        .add_columns(Answer.content["response"].as_string())
        .select_from(Participant)
        .join(Answer)
        .where(*usable, Participant.arm.not_in(counted))
        .where(steps.position == Answer.position, steps.text("page") == "trial")
        .subquery()
    )
    for size, condition, phase, item_id, response in db.session.execute(
        select(func.count(), *given.c).group_by(*given.c)
    ):
        task, score = settings.task_of(condition), scores[condition, phase or ""]
        item = snapshot.items[item_id].judged_by(task.conditions[condition].model)
        score.answers += size
        score.total += size * task.variant.score(str(response), item.truth, item.prediction)
    return scores

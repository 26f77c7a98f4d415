"""A cohort's figures, counted by the database."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlalchemy import case, func, select

from protostudy.design import Flag
from study.admin import sql
from study.admin.cohorts import Cohort
from study.definition.snapshot import Snapshot
from study.participation.exclusion import disowned, misplaced
from study.participation.flags import FAILED_CHECKS, raised_flags
from study.participation.places import under_way
from study.participation.status import WITHOUT_CONSENT, status
from study.storage.tables import Answer, Participant, db

_STAGES = {
    "instructions": "Instructions",
    "quiz": "Quiz",
    "before": "Questions before",
    "after": "Questions after",
    "debrief": "Debrief",
}
_STRETCHES = 4


@dataclass
class ArmCounts:
    statuses: Counter[str] = field(default_factory=Counter)
    failed_a_check: int = 0
    flagged: int = 0

    @property
    def finished(self) -> int:
        return self.statuses["usable"] + self.statuses["excluded"]


@dataclass(frozen=True)
class Stage:
    name: str
    reached: int
    under_way: int
    left: int


def count_by_status(cohort: Cohort) -> Counter[str]:
    people = select(status(cohort.rules).label("status")).where(cohort.members).subquery()
    counts = select(people.c.status, func.count()).group_by(people.c.status)
    return Counter(dict(db.session.execute(counts).all()))


def count_misplaced(cohort: Cohort) -> int:
    people = misplaced(cohort.snapshot).where(cohort.members).subquery()
    return db.session.scalars(select(func.count()).select_from(people)).one()


def count_by_arm(cohort: Cohort) -> tuple[dict[str | None, ArmCounts], Counter[Flag]]:
    """Each arm's counts, with `None` for those who have no arm yet, and how often each flag is."""
    flags = raised_flags(cohort.rules)
    people = select(
        Participant.arm,
        status(cohort.rules).label("status"),
        (FAILED_CHECKS > 0).label("failed"),
        *(raised.label(flag) for flag, raised in flags.items()),
    )
    kinds = people.where(cohort.members).subquery()
    arms: dict[str | None, ArmCounts] = {arm: ArmCounts() for arm in (*cohort.snapshot.arms, None)}
    flagged: Counter[Flag] = Counter(dict.fromkeys(flags, 0))
    for size, arm, found, failed, *raised in db.session.execute(
        select(func.count(), *kinds.c).group_by(*kinds.c)
    ):
        arms[arm].statuses[found] += size
        if found in WITHOUT_CONSENT:
            continue
        arms[arm].failed_a_check += size * bool(failed)
        arms[arm].flagged += size * any(raised)
        flagged.update(
            {flag: size for flag, is_raised in zip(flags, raised, strict=True) if is_raised}
        )
    return arms, flagged


def failures_by_check(cohort: Cohort) -> Counter[int]:
    """How many of those who finished failed each of the design's checks, from 1."""
    steps = sql.plan_steps()
    failures = (
        select(steps.text("check").label("number"))
        .select_from(Participant)
        .join(Answer)
        .where(cohort.members, FAILED_CHECKS > 0, steps.position == Answer.position)
        .where(status(cohort.rules).not_in(WITHOUT_CONSENT))
        .where(Answer.content["passed"].as_boolean().is_(False))
        .subquery()
    )
    counts = db.session.execute(select(failures.c.number, func.count()).group_by(failures.c.number))
    return Counter({int(number): size for number, size in counts if number})


def funnel(cohort: Cohort) -> list[Stage]:
    """How far people got. Whoever withdrew has left, even if it was after the last page."""
    now, past = sql.plan_steps(), sql.plan_steps()
    page = select(now.text("page")).where(now.position == Participant.position)
    # Withdrawal erases the count of trials, and not the position.
    recount = select(func.count()).select_from(past.table)
    recount = recount.where(past.position < Participant.position, past.text("page") == "trial")
    withdrawn = Participant.state == "withdrawn"
    stopped = (
        select(
            under_way().label("going"),
            page.scalar_subquery().label("page"),
            case((withdrawn, recount.scalar_subquery()), else_=Participant.trials).label("trials"),
        )
        .where(cohort.members, Participant.finished_at.is_(None))
        .subquery()
    )
    here: dict[str, Counter[bool]] = defaultdict(Counter)
    for size, going, kind, trials in db.session.execute(
        select(func.count(), *stopped.c).group_by(*stopped.c)
    ):
        # Those who failed the quiz have run out of pages.
        here[_stage_of(cohort.snapshot, kind or "quiz", trials)][bool(going)] += size
    names = _stage_names(cohort.snapshot)
    late = select(func.count()).where(
        cohort.members, withdrawn | disowned("returned"), Participant.finished_at.is_not(None)
    )
    if left_late := db.session.scalars(late).one():
        names.append("After the debrief")
        here[names[-1]][False] = left_late
    stages, reached = [], cohort.size
    for name in names:
        stages.append(Stage(name, reached, under_way=here[name][True], left=here[name][False]))
        reached -= here[name].total()
    return [*stages, Stage("Finished", reached, 0, 0)]


def _stage_names(snapshot: Snapshot) -> list[str]:
    settings = snapshot.settings
    has = {"instructions", "debrief", *(question.when for question in settings.questions)}
    has |= {scale.when for scale in settings.scales}
    has |= {"quiz"} if settings.quiz else set()
    trials = [_stage_of(snapshot, "trial", done) for done in range(settings.most_trials)]
    opening, closing = (
        [_STAGES[page] for page in pages if page in has]
        for pages in (("instructions", "quiz", "before"), ("after", "debrief"))
    )
    prepared = any(
        task.practice
        or task.instructions
        or task.blocks > 1
        or task.procedure[0].instructions
        or not task.procedure[0].ask
        or any(condition.instructions for condition in task.conditions.values())
        for task in settings.tasks
    )
    opening += [_stage_of(snapshot, "briefing", 0)] if prepared else []
    return [*opening, *dict.fromkeys(trials), *closing]


def _stage_of(snapshot: Snapshot, page: str, trials_done: int) -> str:
    if page in _STAGES:
        return _STAGES[page]
    if page in ("briefing", "phase", "lesson", "practice", "feedback") and not trials_done:
        return "Briefing or practice"
    total = snapshot.settings.most_trials
    length = -(-total // _STRETCHES)
    first = min(trials_done, total - 1) // length * length + 1
    last = min(first + length - 1, total)
    return f"Trials {first}–{last}" if last > first else f"Trial {first}"

"""A cohort's participants one by one: the list, their comments, and each one's path."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import GenerativeSelect, or_, select
from sqlalchemy.orm import selectinload

from protostudy.design import Exclusion, Flag
from protostudy.design.scoring import Conduct, flags
from study.admin import sql
from study.admin.cohorts import Cohort
from study.admin.render import PAGE_SIZE, Paged
from study.definition.snapshot import Snapshot
from study.pages.build import build_page
from study.pages.steps import Step
from study.participation.exclusion import answers_of, why_excluded
from study.storage.studies import load_snapshot
from study.storage.tables import Answer, Participant, db

Query = TypeVar("Query", bound=GenerativeSelect)


@dataclass(frozen=True)
class Person:
    participant: Participant
    status: str
    reason: str | None
    """Why someone who finished is excluded."""
    conduct: Conduct | None
    flags: list[Flag]


@dataclass(frozen=True)
class Comment:
    participant: Participant
    condition: str | None
    texts: list[tuple[str, str]]
    """Each question with its answer."""


@dataclass(frozen=True)
class Visit:
    step: Step
    answer: Answer | None
    replies: list[tuple[str, str]]


def describe(participant: Participant, rules: Exclusion) -> Person:
    status = {
        "active": "under_way",
        "finished": "usable" if participant.usable else "excluded",
    }.get(participant.status, participant.status)
    conduct = Conduct(**participant.conduct) if participant.conduct else None
    reason = why_excluded(participant, rules) if status == "excluded" else None
    raised = flags(conduct, rules) if conduct else []
    return Person(participant, sql.STATUSES[status], reason, conduct, raised)


def list_people(cohort: Cohort, asked: Mapping[str, str], page: int) -> Paged[Person]:
    """The latest first. `asked` may narrow them by arm, status, flag and part of a pseudonym."""
    rules = cohort.snapshot.settings.exclusion
    raised = sql.raised_flags(rules)
    signs = {"any": or_(*raised.values()), "failed_check": sql.failed_checks() > 0} | raised
    arm, status, flag, part = (asked.get(key, "") for key in ("arm", "status", "flag", "q"))
    # PostgreSQL refuses a NUL, and a pseudonym has only letters and digits.
    part = "".join(filter(str.isalnum, part.lower()))
    conditions = [
        *([Participant.arm == arm] if arm in cohort.snapshot.arms else []),
        *([sql.status() == status] if status in sql.STATUSES else []),
        *([signs[flag]] if flag in signs else []),
        *([Participant.pseudonym.contains(part)] if part else []),
    ]
    ids = select(Participant.id).where(cohort.members, *conditions).order_by(Participant.id.desc())
    chosen = db.session.scalars(_page_of(ids, page)).all()
    people = select(Participant).where(Participant.id.in_(chosen[:PAGE_SIZE]))
    people = people.options(selectinload(Participant.rulings)).order_by(Participant.id.desc())
    rows = [describe(participant, rules) for participant in db.session.scalars(people)]
    return Paged(rows, page, len(chosen) > PAGE_SIZE)


def list_comments(cohort: Cohort, page: int) -> Paged[Comment]:
    settings = cohort.snapshot.settings
    keys = {question.name for question in settings.questions if question.kind == "text"}
    keys |= {"comment" for task in settings.tasks if task.rate_conditions}
    if not keys:
        return Paged([], page, False)
    steps = sql.plan_steps()
    kind = select(steps.text("page")).where(steps.position == Answer.position).scalar_subquery()
    written = (
        select(Participant, Answer)
        .join(Answer)
        .where(cohort.members, or_(*map(sql.answer_has, sorted(keys))))
        .where(kind.in_(["before", "rating", "after"]))
        .order_by(Participant.id.desc(), Answer.position)
    )
    rows = db.session.execute(_page_of(written, page)).all()
    comments = [
        Comment(participant, step.condition, texts)
        for participant, answer in rows[:PAGE_SIZE]
        for step in [Step(**participant.plan[answer.position])]
        if (texts := list(_replies(cohort.snapshot, step, answer.content, only_text=True)))
    ]
    return Paged(comments, page, len(rows) > PAGE_SIZE)


def path(participant: Participant) -> list[Visit]:
    """Every page that they sent and, if they did not get to the end, the one they stopped at."""
    snapshot = load_snapshot(participant.snapshot)
    answers = {answer.position: answer for answer in answers_of(participant)}
    return [
        Visit(step, answer, list(_replies(snapshot, step, answer.content)) if answer else [])
        for position, stored in enumerate(participant.plan[: participant.position + 1])
        for step, answer in [(Step(**stored), answers.get(position))]
    ]


def _replies(
    snapshot: Snapshot, step: Step, content: Mapping[str, Any], *, only_text: bool = False
) -> Iterator[tuple[str, str]]:
    """Each question on the page with the answer to it, in the participant's words."""
    for field in build_page(snapshot, step).fields:
        if only_text and field.kind != "text":
            continue
        chosen = [o for o in field.options if o.meaning.items() <= content.items()]
        if not field.options and field.key in content:
            yield field.question, str(content[field.key])
        elif chosen and step.page in ("quiz", "check", "statement") and field.name != "confidence":
            # Only whether it was right is stored, not which option was chosen.
            yield field.question, "passed" if all(chosen[0].meaning.values()) else "failed"
        elif chosen:
            yield field.question, chosen[0].text


def _page_of(rows: Query, page: int) -> Query:
    """One row more than a page holds, which tells whether another page follows."""
    return rows.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)

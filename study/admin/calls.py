"""How a cohort's calls to live models went, and whether newcomers are kept from them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Select, case, func, select

from protostudy.endpoints.reply import FAILED, SIMULATED
from study.admin.cohorts import Cohort
from study.definition.snapshot import Snapshot
from study.participation.admission import has_too_many_dropouts
from study.participation.exclusion import disowned
from study.storage.replies import end_lost_replies
from study.storage.tables import Participant, StoredEvent, StoredReply, db


class Failure(NamedTuple):
    """The calls of one arm that ended with one status."""

    calls: int
    latest: StoredReply
    participant: Participant


@dataclass(frozen=True)
class Calls:
    made: Counter[str]
    failed: Counter[str]
    trials: Counter[str]
    people: Counter[str]
    """All four by arm. The last two count those with a failed call."""
    failures: list[Failure]
    """The latest first."""
    versions: dict[str, Counter[str]]
    """For each endpoint that reported several models, the replies of each."""


def count_calls(cohort: Cohort) -> Calls:
    end_lost_replies()
    made, failed, models = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    by_status, latest, marked = Counter[tuple[str, str]](), dict[tuple[str, str], int](), set()
    for count, last, arm, panel, model, status, who, position in db.session.execute(_kinds(cohort)):
        made[arm] += count
        if model not in (None, SIMULATED):
            models[cohort.snapshot.settings.live[panel].endpoint][model] += count
        if status in FAILED:
            failed[arm] += count
            by_status[arm, status] += count
            latest[arm, status] = max(last, latest.get((arm, status), last))
            marked.add((arm, who, position))
    return Calls(
        made,
        failed,
        trials=Counter(arm for arm, _, _ in marked),
        people=Counter(arm for arm, _ in {(arm, who) for arm, who, _ in marked}),
        failures=_failures({event: by_status[kind] for kind, event in latest.items()}),
        versions={endpoint: own for endpoint, own in models.items() if len(own) > 1},
    )


def closed_links(snapshot: Snapshot) -> list[str]:
    accepted = snapshot.settings.recruiters.accepted()
    return [recruiter for recruiter in accepted if has_too_many_dropouts(snapshot, recruiter)]


def _kinds(cohort: Cohort) -> Select[*tuple[Any, ...]]:
    """One pass over the calls, in which only those that failed are counted page by page."""
    page = (
        case((StoredReply.status.in_(FAILED), column)).label(f"failed_{column.key}")
        for column in (StoredEvent.participant_id, StoredEvent.position)
    )
    kinds = (Participant.arm, StoredEvent.panel, StoredReply.model, StoredReply.status, *page)
    counts = select(func.count(), func.max(StoredEvent.id), *kinds).group_by(*kinds)
    calls = counts.select_from(Participant).join(StoredEvent).join(StoredReply)
    return calls.where(cohort.members, ~disowned("returned"))  # A withdrawal erases them.


def _failures(calls: Mapping[int, int]) -> list[Failure]:
    """`calls` has how many failed in each way, by the event of the latest."""
    latest = select(StoredReply, Participant).select_from(StoredReply).join(StoredEvent)
    latest = latest.join(Participant).where(StoredEvent.id.in_(calls))
    rows = db.session.execute(latest.order_by(StoredEvent.id.desc()))
    return [Failure(calls[reply.event_id], reply, participant) for reply, participant in rows]

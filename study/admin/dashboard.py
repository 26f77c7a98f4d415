"""The pages that show how a study is going."""

from flask import Blueprint, g, request

from protostudy.design.flags import explain_flags
from study.admin import calls, figures, people
from study.admin.cohorts import chosen_cohort, cohorts, find_participant
from study.admin.outcomes import score_conditions
from study.admin.render import render
from study.admin.rules import follow_rules
from study.admin.transcripts import transcripts
from study.live.health import outages
from study.participation.exclusion import exclusion_rules
from study.participation.status import STATUSES
from study.payments.wages import hourly_wages
from study.preparation.cost import budget_shares, budget_shortfall, describe_budget
from study.storage.studies import all_studies, load_snapshot

blueprint = Blueprint("dashboard", __name__)


@blueprint.get("/", strict_slashes=False)
def studies() -> str:
    rows = [
        (study, cohort, cohort and figures.count_by_status(cohort))
        for study in all_studies()
        for cohort in [next(iter(cohorts(study)), None)]
    ]
    notices = {study.name: follow_rules(cohort.snapshot) for study, cohort, _ in rows if cohort}
    return render("studies", rows=rows, notices=notices)


@blueprint.get("/s/<name>")
def overview(name: str) -> str:
    cohort = chosen_cohort(name)
    arms, flagged = figures.count_by_arm(cohort)
    # The first cohort is the one that newcomers join, so its budget is the one that holds.
    shares = budget_shares(g.cohorts[0].snapshot)
    admitting = g.study.state != "closed"
    return render(
        "overview",
        statuses=STATUSES,
        arms=arms,
        flagged=flagged,
        meanings=explain_flags(cohort.rules),
        misplaced=figures.count_misplaced(cohort) if g.study.state == "open" else 0,
        funnel=figures.funnel(cohort),
        failures=figures.failures_by_check(cohort),
        calls=calls.count_calls(cohort) if cohort.snapshot.settings.live else None,
        outages=outages(cohort.snapshot) if admitting else [],
        closed_links=calls.closed_links(cohort.snapshot) if admitting and cohort.current else [],
        shares=shares,
        budget=describe_budget(cohort.snapshot, so_far=not shares) if cohort.current else None,
        shortfall=budget_shortfall(cohort.snapshot) if cohort.current else None,
        wages=[w for w in hourly_wages(name, cohort.mode) if w.version == cohort.snapshot.version],
    )


@blueprint.get("/s/<name>/participants")
def participants(name: str) -> str:
    cohort = chosen_cohort(name)
    found = people.list_people(cohort, request.args)
    meanings = explain_flags(cohort.rules)
    return render("participants", statuses=STATUSES, meanings=meanings, found=found)


@blueprint.get("/s/<name>/comments")
def comments(name: str) -> str:
    return render("comments", found=people.list_comments(chosen_cohort(name)))


@blueprint.get("/s/<name>/outcomes")
def outcomes(name: str) -> str:
    cohort = chosen_cohort(name)
    hidden = g.study.state in ("open", "paused") and "reveal" not in request.args
    return render("outcomes", scores=None if hidden else score_conditions(cohort))


@blueprint.get("/s/<name>/participants/<pseudonym>")
def participant(name: str, pseudonym: str) -> str:
    found = find_participant(name, pseudonym)
    rules = exclusion_rules(load_snapshot(found.snapshot))
    [person] = people.describe([found.id], rules)
    return render(
        "participant",
        statuses=STATUSES,
        person=person,
        path=people.path(person),
        transcripts=transcripts(person),
        meanings=explain_flags(rules),
    )

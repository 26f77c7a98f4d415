"""The pages that show how a study is going."""

from typing import get_args

from flask import Blueprint, g, request

from protostudy.design import Flag
from study.admin import figures, people, sql
from study.admin.cohorts import all_studies, chosen_cohort, cohorts, find_participant
from study.admin.render import page_number, render
from study.participation.admission import occupancy
from study.participation.exclusion import rules_for
from study.payments.wages import hourly_wages

blueprint = Blueprint("dashboard", __name__)


@blueprint.get("/", strict_slashes=False)
def studies() -> str:
    rows = [
        (study, cohort, cohort and occupancy(study.name, cohort.mode, cohort.snapshot.version))
        for study in all_studies()
        for cohort in [next(iter(cohorts(study)), None)]
    ]
    return render("studies", rows=rows)


@blueprint.get("/s/<name>")
def overview(name: str) -> str:
    cohort = chosen_cohort(name)
    arms, flagged = figures.count_by_arm(cohort)
    return render(
        "overview",
        statuses=sql.STATUSES,
        arms=arms,
        flagged=flagged,
        funnel=figures.funnel(cohort),
        failures=figures.failures_by_check(cohort),
        wages=[w for w in hourly_wages(name, cohort.mode) if w.version == cohort.snapshot.version],
    )


@blueprint.get("/s/<name>/participants")
def participants(name: str) -> str:
    cohort = chosen_cohort(name)
    found = people.list_people(cohort, request.args, page_number())
    return render("participants", statuses=sql.STATUSES, flags=get_args(Flag), found=found)


@blueprint.get("/s/<name>/comments")
def comments(name: str) -> str:
    cohort = chosen_cohort(name)
    return render("comments", found=people.list_comments(cohort, page_number()))


@blueprint.get("/s/<name>/outcomes")
def outcomes(name: str) -> str:
    cohort = chosen_cohort(name)
    hidden = g.study.state in ("open", "paused") and "reveal" not in request.args
    return render("outcomes", scores=None if hidden else figures.outcomes(cohort))


@blueprint.get("/s/<name>/participants/<pseudonym>")
def participant(name: str, pseudonym: str) -> str:
    found = find_participant(name, pseudonym)
    person = people.describe(found, rules_for(found))
    return render("participant", person=person, path=people.path(found))

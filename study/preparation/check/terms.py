"""Checks of the terms on which a study runs: recruiters, pay and the analysis plan."""

from collections.abc import Iterator
from decimal import ROUND_UP, Decimal

from protostudy.errors import UserError, suggest
from protostudy.helpers.money import CENT, Money
from study.preparation.analysis_plan import describe_tests
from study.preparation.check.draft import Draft
from study.recruiters import RECRUITERS


def recruiting(draft: Draft) -> Iterator[UserError]:
    settings = draft.settings
    for name, recruiter in settings.recruiters.accepted().items():
        for key in recruiter.missing():
            if not draft.doubts(place := f"recruiters.{name}.{key}"):
                cause = f"This is missing, so nobody can complete the study on {recruiter.title}."
                yield draft.problem(place, cause, "Copy it from the study's page there.")
        if settings.quiz and settings.quiz_tries < (fewest := recruiter.fewest_quiz_tries):
            cause = f"{recruiter.title} requires at least {fewest} tries at a comprehension quiz."
            yield draft.problem("quiz_tries", cause, f"Set it to {fewest} or more.")


def pay(draft: Draft) -> Iterator[UserError]:
    settings = draft.settings
    for name in settings.pay.fee_percent:
        if name not in RECRUITERS:
            cause = f"There is no recruiter {name!r}, so this fee is never counted."
            remedy = suggest(name, RECRUITERS)
            yield draft.problem(f"pay.fee_percent.{name}", cause, remedy)
    if draft.doubts("reward", "minutes"):
        return
    for name, recruiter in settings.recruiters.accepted().items():
        if recruiter.currencies and settings.reward.currency not in recruiter.currencies:
            cause = f"{recruiter.title} pays in {' or '.join(recruiter.currencies)} only."
            yield draft.problem(
                "reward", cause, f"Change the currency, or do without [recruiters.{name}]."
            )
    floors = {
        f"{recruiter.title}'s minimum": least
        for recruiter in settings.recruiters.accepted().values()
        for least in recruiter.minimum_hourly
        if least.currency == settings.reward.currency
    }
    if not draft.doubts("pay.target_hourly"):
        floors["the target"] = settings.target_hourly
    minutes = Decimal(str(settings.minutes))
    for whose, least in floors.items():
        if (enough := _reward_for(least, minutes)).amount > settings.reward.amount:
            yield draft.problem(
                "reward",
                f"{settings.reward} for {settings.minutes:g} minutes is low pay: "
                f"{settings.reward * (60 / minutes)} an hour, under {whose} of {least}.",
                f"Pay at least {enough}.",
            )


def _reward_for(hourly: Money, minutes: Decimal) -> Money:
    return Money((hourly.amount * minutes / 60).quantize(CENT, ROUND_UP), hourly.currency)


def unknown_test(draft: Draft) -> Iterator[UserError]:
    try:
        describe_tests(draft.settings.analysis)
    except UserError as error:
        yield draft.problem("analysis.test", error.cause, error.remedy)

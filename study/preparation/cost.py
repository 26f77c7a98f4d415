"""What the researcher is told about a study's budget."""

from protostudy.helpers.money import Money
from protostudy.helpers.text import counted, listed
from study.definition.snapshot import Snapshot
from study.participation.admission import room
from study.participation.budget import promises
from study.participation.places import occupancy
from study.recruiters import RECRUITERS
from study.storage.usage import spent_on_tokens


def describe_budget(snapshot: Snapshot, *, so_far: bool = True) -> str:
    settings, promised = snapshot.settings, promises(snapshot.study, snapshot.costs)
    recruiter = RECRUITERS[settings.expected_recruiter]
    rate = recruiter.fee_rate(settings.pay)
    fee = f"{recruiter.describe()}'s fee of {float(100 * rate):g}%" if rate else "no fee"
    filling = snapshot.costs.of(settings.places).rounded()
    text = (
        f"The study can cost at most {snapshot.costs.budget} (limits.cost), with its pilots and "
        f"replacements. Its {counted(settings.places, 'place')} alone would cost up to {filling}, "
        f"with {fee}."
    )
    if (tokens := snapshot.costs.tokens).amount:
        text += (
            f" That includes {tokens} a participant for tokens, which is the most that they can "
            "use. What they leave goes back to the budget."
        )
    if so_far and promised.tokens.amount:
        text += f" Tokens have cost {promised.tokens.rounded_up()} so far."
    if so_far and (promised.earned.amount or promised.reserved.amount):
        text += (
            f" So far {promised.earned.rounded()} is earned, and {promised.reserved.rounded()} is "
            "kept for those who may still finish."
        )
    if extras := settings.extras:
        text += (
            f" The places are kept for {recruiter.describe()}. People who come by "
            f"{listed([f'[recruiters.{name}]' for name in extras])} take none of them, and there "
            f"is room for {room(snapshot, 'live', extras[0]):,} more of those. To let them take "
            "places, set limits.share_places."
        )
    return text


def budget_shares(snapshot: Snapshot) -> dict[str, Money]:
    """For a study that pays for tokens: sums that add up to the last, which is the budget."""
    costs = snapshot.costs
    if not (costs.tokens.amount or spent_on_tokens(snapshot.study, costs.tokens.currency)):
        return {}
    promised = promises(snapshot.study, costs)
    shares = {
        "Earned by participants, with fees": promised.earned.rounded(),
        "Spent on tokens": promised.tokens.rounded_up(),
        "Kept for the pay, fees and tokens of those who may still finish": (
            promised.reserved.rounded()
        ),
    }
    left = costs.budget - sum(shares.values(), costs.budget * 0)
    return shares | {"Left" if left.amount >= 0 else "Lacking": left, "Budget": costs.budget}


def budget_shortfall(snapshot: Snapshot) -> str | None:
    """A sentence, if the budget keeps the study from filling."""
    settings = snapshot.settings
    free = occupancy(snapshot.study, "live", snapshot.version).free(snapshot.arms.values())
    fitting = promises(snapshot.study, snapshot.costs).affordable(free, settings.expected_recruiter)
    if fitting == free:
        return None
    budget = snapshot.costs.budget
    return f"The budget of {budget} leaves room for {fitting:,} of {free:,} free places."

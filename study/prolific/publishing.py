"""Publishing on Prolific: what it would cost, and then doing it."""

from dataclasses import dataclass

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.money import Money
from study.definition.snapshot import Snapshot
from study.preparation.launch import open_study
from study.prolific.api import Api, RemoteStudy
from study.prolific.demand import demand
from study.prolific.drafting import source_of
from study.prolific.recruiting import free_places, latest_listing, recruit
from study.recruiters.prolific import Terms
from study.storage.studies import current_snapshot
from study.storage.tables import db


@dataclass(frozen=True)
class Offer:
    """The places that publishing would offer."""

    snapshot: Snapshot
    most_places: int | None
    unexplained: int
    places: int
    reward: Money
    cost: Money
    balance: Money


def price_offer(api: Api, folder: StudyFolder, most_places: int | None) -> Offer:
    snapshot = current_snapshot(folder)
    source = source_of(snapshot)
    listing, remote = latest_listing(api, folder.name)
    reward, promised = Money.parse(listing.reward), snapshot.settings.reward
    if remote.is_draft and (listing.source, reward) != (source, promised):
        raise UserError(
            "The draft on Prolific no longer has what study.toml says.",
            remedy="Run `protostudy prolific create` again, which brings it up to date.",
        )
    if most_places and most_places < remote.total_available_places and not remote.is_draft:
        cause = f"Prolific's study has {remote.total_available_places} places, and cannot lose any."
        raise UserError(cause, place="--places", remedy="Give a larger number, or none.")
    rows = api.submissions(remote.id)
    free_places(folder.name, rows)
    needed = demand(snapshot, listing, rows)
    wanted = needed.wanted(most_places, needed.unexplained)
    if wanted <= needed.taken:
        cause = f"Prolific has given out {needed.taken} places already."
        if not needed.affordable:
            ceiling = f"The ceiling of {snapshot.settings.ceiling} has no room."
            cause = ceiling if needed.free else "Every place is filled, or held by someone."
        raise UserError(cause, remedy="There is nothing to publish.")
    balance = api.balance(Terms.model_validate(listing.terms).workspace)
    cost = api.cost(reward, wanted - needed.taken)
    # A study that is recruiting or paused holds the funds for its places already.
    funded = (
        remote.total_available_places if remote.status in ("ACTIVE", "PAUSED") else needed.taken
    )
    if wanted > funded and (due := api.cost(reward, wanted - funded)).amount > balance.amount:
        cause = f"The places cost {due} with fees, and the workspace has {balance} available."
        raise UserError(cause, remedy="Add funds on Prolific's site, or start with fewer --places.")
    return Offer(
        snapshot, most_places, needed.unexplained, wanted - needed.taken, reward, cost, balance
    )


def publish(api: Api, folder: StudyFolder, offer: Offer) -> RemoteStudy:
    """Open the study here first, so that the first to arrive is admitted."""
    if current_snapshot(folder).digest != offer.snapshot.digest:
        remedy = "Run the command again. Nothing was published."
        raise UserError("The study changed while you were asked.", remedy=remedy)
    snapshot = open_study(folder)
    listing, remote = latest_listing(api, folder.name)
    listing.most_places, listing.unexplained = offer.most_places, offer.unexplained
    db.session.commit()
    needed = demand(snapshot, listing, api.submissions(remote.id))
    wanted = needed.wanted(offer.most_places, offer.unexplained)
    return recruit(api, listing, remote, needed) if wanted > needed.taken else remote

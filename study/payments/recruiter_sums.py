"""What a recruiter itself pays on a submission, which need not be what the study promised."""

from collections.abc import Sequence

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from study.payments.earnings import Earner
from study.payments.settlement import Decisions
from study.recruiters import RECRUITERS
from study.recruiters.payout import PAID_STATES, Submission, SubmissionState
from study.storage.listings import listings_of


class RecruiterSums:
    """`earners` came through one study of one recruiter, which does not say what it pays them."""

    def __init__(self, study: str, earners: Sequence[Earner], decisions: Decisions) -> None:
        self.received = decisions.received
        self.approval: Money | None = None
        self.warnings: list[str] = []
        if not earners or "approved" in self.received:
            return
        first = min(earners, key=lambda earner: earner.id)
        listings = listings_of(study, first.recruiter) if first.mode == "live" else ()
        self.approval = Money.parse(listings[0].reward) if len(listings) == 1 else first.reward
        if len(listings) != 1 and any(e.reward != first.reward and e.owed for e in earners):
            self.warnings.append(
                f"The reward changed during the study. An approval on "
                f"{RECRUITERS[first.recruiter].describe()} is taken to pay the first, "
                f"{first.reward}, and whoever was promised more gets the difference. If it pays "
                'another sum, add --received "approved=SUM".'
            )

    def on(self, row: Submission, earner: Earner) -> Money | None:
        """What it has paid on a submission, or pays on its approval. None if that is unknown."""
        recorded = earner.paid.get("reward")
        if row.state == "waiting" and recorded:
            return recorded  # The ledger says that this is settled, so it is not approved again.
        if row.state not in ("waiting", *PAID_STATES):
            return earner.nothing
        state: SubmissionState = "approved" if row.state == "waiting" else row.state
        if stated := self.stated(row.id.lower(), earner) or self.stated(state, earner):
            return stated
        if row.pays and row.pays.currency == earner.reward.currency:
            return row.pays
        if recorded and recorded.amount:
            return recorded
        return self.on_approval(earner) if state == "approved" else None

    def on_approval(self, earner: Earner) -> Money:
        known = self.stated("approved", earner) or self.approval
        return known if known and known.currency == earner.reward.currency else earner.reward

    def stated(self, what: str, earner: Earner) -> Money | None:
        stated, currency = self.received.get(what), earner.reward.currency
        if stated and stated.currency != currency:
            cause = f"{stated} cannot be set against what was promised."
            raise UserError(cause, place="--received", remedy=f"Give it in {currency}.")
        return stated

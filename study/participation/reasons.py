"""The reason that a researcher gives for a decision. It is published with the results."""

from protostudy.errors import UserError

LONGEST_REASON = 500


def read_reason(typed: str) -> str:
    reason = " ".join(typed.replace("\0", "").split())
    if not 0 < len(reason) <= LONGEST_REASON:
        cause = "The reason is too long." if reason else "The reason is missing."
        raise UserError(
            cause, remedy=f"Please give a reason, of at most {LONGEST_REASON} characters."
        )
    return reason

"""A model's reply, and the ways in which one can end."""

from typing import NamedTuple

from pydantic import JsonValue

WRITING = "writing"
ANSWERED = {
    "ok": "the reply is whole",
    "truncated": "the reply reached `max_tokens`",
    "left": "the participant went on while the reply was being written",
}
UNBILLED = {
    "unreachable": "the endpoint could not be reached",
    "unauthorised": "the key is missing or was refused",
    "rate_limited": "the endpoint's rate limit or credit was used up",
    "server_error": "the endpoint had an error of its own",
    "too_long": "the conversation was too long for the model",
    "rejected": "the endpoint rejected the request",
    "over_limit": "a preview's limit or the budget was reached, so nothing was sent",
}
"""The failures after which no model has run."""
FAILED = UNBILLED | {
    "timeout": "the endpoint took too long",
    "broken": "the reply broke off or could not be read",
    "empty": "the reply was empty",
    "refused": "the model or its provider's filter refused",
    "interrupted": "the study's server stopped while the reply was being written",
}
STATUSES = {WRITING: "the reply is still being written"} | ANSWERED | FAILED
REMEDIES = {
    "unreachable": "Start the endpoint, or check its `url`.",
    "unauthorised": "Set the variable that its `key_variable` names to a valid key.",
}
SIMULATED = "simulated"
"""The `model` of a reply that no model wrote."""


class Reply(NamedTuple):
    status: str = WRITING
    content: JsonValue = None
    """A language model's text so far, or a predictor's answer."""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    """All three as the endpoint reported them."""
    first_seconds: float | None = None
    seconds: float | None = None
    """From the call to its first text, and to its end."""
    detail: str | None = None
    """What the endpoint said of a failure. It can quote the prompt, so no participant sees it."""
    id: str = ""
    """Once it is stored."""

    @property
    def writing(self) -> bool:
        return self.status == WRITING

    @property
    def failed(self) -> bool:
        return self.status in FAILED

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else ""

    @property
    def problem(self) -> str:
        """For a researcher: why it failed, without a full stop."""
        return STATUSES[self.status] + (f" ({self.detail.rstrip('.')})" if self.detail else "")

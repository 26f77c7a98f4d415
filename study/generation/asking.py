"""Making the calls. No item gets more than one that can cost money, so the quote holds."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from decimal import Decimal
from threading import Event, Lock

from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential_jitter

from protostudy.endpoints.reply import REMEDIES, Reply
from protostudy.helpers.cli import stderr
from study.generation.job import Job
from study.generation.kept import keep
from study.generation.method import fault

_RETRIED = ("rate_limited", "server_error")
_BACKOFF, _ATTEMPTS = wait_exponential_jitter(multiplier=2), 6
"""Together they outlast a limit for each minute."""
_OF_ENDPOINT = REMEDIES | {"rate_limited": "Check your credit, or lower --parallel."}
_OF_ITEM = ("ok", "truncated", "empty", "refused", "too_long")
"""After these, the endpoint works, and the item would probably get the same again."""
_MOST_IN_A_ROW = 10


def still_to_ask(
    items: Sequence[str], replies: Mapping[str, Reply], *, leave_out: bool
) -> list[str]:
    """New items come first, so that those which always fail hold none of them up."""
    failed = (item for item in items if item in replies and fault(replies[item]))
    again = (item for item in failed if not (leave_out and replies[item].status in _OF_ITEM))
    return [*(item for item in items if item not in replies), *again]


@dataclass
class Asking:
    job: Job
    replies: dict[str, Reply]
    """By item. It gains each reply once that is on disk."""
    spent: Decimal = Decimal(0)
    stopped: str | None = None
    """Why it ended early, with a remedy."""
    _in_a_row: int = 0
    _ending: Event = field(default_factory=Event)
    _lock: Lock = field(default_factory=Lock)

    def ask(self, items: Sequence[str], parallel: int, tell: Callable[[], object]) -> None:
        """It calls `tell` after each. Even after Ctrl-C, it keeps the replies under way."""
        with ThreadPoolExecutor(parallel) as pool:
            try:
                # The first goes alone, so that a wrong key or model is met once.
                for batch in (items[:1], items[1:]):
                    for done in as_completed([pool.submit(self._ask, item) for item in batch]):
                        done.result()
                        tell()
            except KeyboardInterrupt:
                self._stop("It was interrupted.")
                stderr.print("Waiting for the replies under way, since they are paid for.")
            finally:
                self._ending.set()

    def _ask(self, item: str) -> None:
        if self._in_a_row >= _MOST_IN_A_ROW:
            self._stop(f"It stopped after {_MOST_IN_A_ROW} unusable replies in a row.")
        if (reply := self._patient_reply(item)) is None:
            return
        keep(self.job, item, reply)
        call = self.job.calls[item]
        with self._lock:
            self.replies[item] = reply
            self.spent += call.cost(reply)
            self._in_a_row = self._in_a_row + 1 if fault(reply) else 0
            works = any(each.status in _OF_ITEM for each in self.replies.values())
        if reply.status in _OF_ENDPOINT or not works:
            remedy = _OF_ENDPOINT.get(reply.status, "Check the endpoint, its `url` and `model`.")
            self._stop(f"It stopped, because {reply.problem}. {remedy}")
        elif call.cost(reply) > call.most_cost:
            self._stop(
                "It stopped, because the endpoint counted more tokens than were sent or allowed. "
                "Use one that adds nothing to a prompt and keeps to --max-tokens."
            )

    def _patient_reply(self, item: str) -> Reply | None:
        """None if the run has ended before the call."""
        retrying = Retrying(
            retry=retry_if_result(lambda reply: reply and reply.status in _RETRIED),
            wait=_BACKOFF,
            stop=stop_after_attempt(_ATTEMPTS),
            sleep=self._pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return retrying(lambda: None if self._ending.is_set() else self.job.calls[item].reply())

    def _pause(self, seconds: float) -> None:
        self._ending.wait(seconds)

    def _stop(self, why: str) -> None:
        self.stopped = self.stopped or why
        self._ending.set()

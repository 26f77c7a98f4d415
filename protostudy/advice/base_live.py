"""The interface of a panel in which participants query a live model.

Each query is a turn: an event whose data is what they sent, and which has the model's reply.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from pydantic import JsonValue

from protostudy.advice.base import Advice
from protostudy.endpoints.call import Call
from protostudy.endpoints.reply import REMEDIES, UNBILLED, WRITING, Reply
from protostudy.helpers.text import fill
from protostudy.trial import Trial, TrialWords
from protostudy.trial.declared import CallsModel
from protostudy.trial.events import Event

SPARE_TURNS = 2
"""How many failures that cost money a trial can have before they use up its turns."""
_MOST_FAILURES = 20
AGAIN = "again"
"""The button that sends a failed turn once more."""


class LiveWords(TrialWords):
    live_notice: str = (
        "In this study you may be able to query a model. We store what you send and what "
        "it replies. What you send goes to {{ recipient }}, so please include nothing personal."
    )
    """On the consent page of a study with a chat or a what-if panel."""
    own_server: str = "the researchers’ own server"
    """Stands for `{{ recipient }}` where the model runs on the study's server."""
    live_starting: str = "The study is not ready just yet. Please wait a moment, then agree again."
    """On the consent page, while it is not known whether the model works."""
    live_waiting: str = "The model is answering…"
    live_failed: str = (
        "The model did not answer properly, through no fault of yours. You can try again, or "
        "continue without it. Your pay is not affected."
    )
    live_wait: str = "Please wait for the reply before you continue."
    """With `min_turns` or `min_tries`."""
    live_truncated: str = "This reply was cut off at its maximum length."
    live_over_limit: str = "No more calls to the model are left. You can continue without it."
    """For a preview that has reached `limits.preview_calls` or the budget."""
    live_offline: str = "There is no connection just now. We keep trying, and nothing is lost."
    live_stale: str = "This was not sent, because the page was not up to date. It is now."
    """When something else was sent from another tab, or a reply is still being written."""
    live_empty: str = "There is nothing to send."


def working(reply: Reply) -> Reply:
    """For `verify`: the reply, unless its call failed."""
    if reply.failed:
        remedy = REMEDIES.get(reply.status, "Check the endpoint, and its table in study.toml.")
        raise ValueError(f"A call failed, because {reply.problem}. {remedy}")
    return reply


class Turn(NamedTuple):
    sent: Any
    reply: Reply


@dataclass(frozen=True)
class ShownTurn:
    sent: object
    reply: object
    """Both as the kind shows them."""
    notice: str = ""
    failed: bool = False


@dataclass(frozen=True)
class ShownLive:
    turns: Sequence[ShownTurn]
    writing: str | None
    """The id of the last turn's reply, while that is being written."""
    open: bool
    """More can be sent, at least once that reply has ended."""
    can_retry: bool
    count: str
    """Says how many more can or must be sent."""
    own: object
    """What the kind adds."""


@dataclass(frozen=True)
class LiveAdvice(Advice):
    """Its template extends `advice/live.html`."""

    scripts: ClassVar[tuple[str, ...]] = ("live.css", "live.js")
    event: ClassVar[str]
    """The name of its events."""
    column: ClassVar[str]
    """The column of `responses.csv` that counts them."""
    counters: ClassVar[tuple[str, str]]
    """The keys of `[words]` that say how many more can be sent, and how many must be."""

    settings: CallsModel

    @abstractmethod
    def read(self, form: Mapping[str, str], button: str, trial: Trial) -> JsonValue:
        """What a participant sends. Raises `ValueError` with a message in the study's words."""

    @abstractmethod
    def call(self, sent: Any, trial: Trial) -> Call:
        """The call for the trial's next turn."""

    @abstractmethod
    def show_turn(self, turn: Turn, trial: Trial) -> tuple[object, object]:
        """All that the browser may see of what was sent, and of the reply."""

    @abstractmethod
    def show_own(self, trial: Trial) -> object: ...

    @abstractmethod
    def example(self, trial: Trial) -> tuple[dict[str, str], str]:
        """A form and a button that `read` accepts, for simulated participants and checks."""

    @abstractmethod
    def stand_in(self, trial: Trial) -> JsonValue:
        """The content of a reply for which no model is called."""

    @abstractmethod
    def verify(self, trials: Sequence[Trial], ask: Callable[[Call], Reply]) -> str:
        """Try the endpoint, and say what it did. Raises `ValueError` with a cause and a remedy."""

    def probe(self, trial: Trial) -> Call:
        """The cheapest call that shows whether the endpoint works."""
        return self.call(self.read(*self.example(trial), trial), trial)

    def most_cost(self, trial: Trial) -> Decimal:
        """Of all the calls that one participant can cause on this trial."""
        return Decimal(0)

    def turns(self, events: Iterable[Event]) -> list[Turn]:
        return [Turn(e.data, e.reply) for e in events if e.panel == self.source and e.reply]

    def left(self, trial: Trial) -> int:
        """How many more turns can be sent. Failed ones count only once they are many."""
        replies = [turn.reply for turn in self.turns(trial.events)]
        failed = sum(reply.failed for reply in replies)
        billed = sum(reply.status not in UNBILLED for reply in replies)
        if trial.closed or failed >= _MOST_FAILURES:
            return 0
        return self.settings.turns[1] - max(len(replies) - failed, billed - SPARE_TURNS)

    def owed(self, trial: Trial) -> int:
        """How many more must be answered before the page can be. After a failure, none."""
        replies = [turn.reply for turn in self.turns(trial.events)]
        if trial.closed or any(reply.failed for reply in replies):
            return 0
        return max(0, self.settings.turns[0] - sum(not reply.writing for reply in replies))

    def say_owed(self, trial: Trial) -> str:
        """Nothing, unless more must be sent."""
        writing = sum(turn.reply.writing for turn in self.turns(trial.events))
        owed = self.owed(trial) - writing
        return fill(getattr(trial.words, self.counters[1]), number=owed) if owed > 0 else ""

    def accept(
        self, form: Mapping[str, str], button: str, trial: Trial, before: Sequence[Turn]
    ) -> JsonValue:
        """As `read`, but it also knows the button that repeats the last turn `before` this one."""
        repeated: JsonValue = before[-1].sent if before else None
        return repeated if repeated and button == AGAIN else self.read(form, button, trial)

    def show(self, trial: Trial, candidate: str | None = None) -> ShownLive | None:
        turns, words = self.turns(trial.events), trial.words
        last = turns[-1].reply if turns else Reply("ok")
        if trial.closed and not turns:
            return None
        left = self.left(trial)
        count = fill(getattr(words, self.counters[0]), number=left) if not trial.closed else ""
        return ShownLive(
            turns=[self._shown(turn, trial) for turn in turns],
            writing=last.id if last.writing else None,
            open=left > 0,
            can_retry=left > 0 and last.failed,
            count=self.say_owed(trial) or count,
            own=self.show_own(trial),
        )

    def _shown(self, turn: Turn, trial: Trial) -> ShownTurn:
        words, reply = trial.words, turn.reply
        own = {
            WRITING: words.live_waiting,
            "truncated": words.live_truncated,
            "over_limit": words.live_over_limit,
        }
        notice = own.get(reply.status, words.live_failed * reply.failed)
        return ShownTurn(*self.show_turn(turn, trial), notice, reply.failed)

    def export(self, trial: Trial) -> dict[str, int]:
        failures = [turn.reply.failed for turn in self.turns(trial.events)]
        return {self.column: failures.count(False), "failed_calls": failures.count(True)}

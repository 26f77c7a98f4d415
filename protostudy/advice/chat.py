"""A conversation with a language model."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import takewhile
from typing import Annotated, Literal, Self

from markupsafe import Markup
from pydantic import Field, JsonValue, field_validator, model_validator

from protostudy.advice.base import Setup
from protostudy.advice.base_live import SPARE_TURNS, LiveAdvice, LiveWords, Turn, working
from protostudy.bundle import Bundle
from protostudy.endpoints.call import Call
from protostudy.endpoints.chat import (
    MESSAGE_TOKENS,
    OWN_PARAMETERS,
    ChatCall,
    Message,
    most_input_tokens,
)
from protostudy.endpoints.reply import Reply
from protostudy.endpoints.settings import Endpoint
from protostudy.helpers.markdown import render_chat
from protostudy.helpers.schema import Name, Settings
from protostudy.helpers.text import counted, fill, listed
from protostudy.trial import Trial
from protostudy.trial.declared import CallsModel
from protostudy.trial.prompts import (
    LONGEST_ANSWER,
    describe_variables,
    fill_prompt,
    unfillable,
    variables_in,
)

_MOST_BYTES_A_CHARACTER = 3
"""As a browser counts them, for which an emoji is two."""
_PROBE = Message("user", "Reply with the word OK.")
_PROBE_TOKENS = 16
_QUOTED = 100


class ChatWords(LiveWords):
    chat: str = "Ask the assistant"
    """Heads a chat."""
    chat_you: str = "You"
    chat_assistant: str = "Assistant"
    """Name who wrote each message."""
    chat_message: str = "Your message"
    chat_send: str = "Send"
    chat_left: str = "Messages left: {{ number }}"
    chat_owed: str = "Please use the chat before you continue. Messages needed: {{ number }}"
    """With `min_turns`."""
    chat_earlier: str = "Messages about earlier questions"
    """With `memory = "task"`."""


class Chat(CallsModel):
    """A panel in which participants talk to a language model. A condition shows it by its name."""

    system: str = Field("", max_length=100_000)
    """The prompt, which participants never get. It can have [variables](live-models.md#prompts)."""
    opening: str = Field("", max_length=10_000)
    """The assistant's first message on each item, in Markdown. It can have the same variables."""
    suggestions: tuple[Annotated[str, Field(min_length=1, max_length=500)], ...] = Field(
        (), max_length=20
    )
    """Messages that a participant can send with one click. They can have variables too."""
    typing: bool = True
    """If false, the suggestions are the only messages."""
    min_turns: int = Field(0, ge=0, le=100)
    """How many replies a participant must get on each item. A failed call waives it, and so does
    never opening advice that is on demand."""
    max_turns: int = Field(5, ge=1, le=100)
    """How many they can get on each item."""
    max_characters: int = Field(500, ge=1, le=10_000)
    """Of one message."""
    max_tokens: int = Field(400, ge=1, le=100_000)
    """Of one reply, with any reasoning that the model does not show."""
    temperature: float | None = Field(None, ge=0, le=2)
    """If unset, the endpoint's default."""
    parameters: dict[str, JsonValue] = {}
    """Further parameters of each request, such as `{ reasoning_effort = "low" }`."""
    memory: Literal["item", "task"] = "item"
    """Whether the model is sent the conversation about this item only, or also earlier ones."""
    memory_tokens: int = Field(16_000, ge=1, le=1_000_000)
    """With `memory = "task"`, the oldest turns about earlier items are left out once they could
    have more tokens than this."""

    @field_validator("parameters")
    @classmethod
    def _are_further(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := [name for name in OWN_PARAMETERS if name in parameters]:
            raise ValueError(f"The chat sets {taken[0]!r} itself. Remove it here.")
        return parameters

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        if not (self.typing or self.suggestions):
            raise ValueError("Without typing, nothing can be sent. Add `suggestions`.")
        return self._in_order("turns")

    def bound_to(self, endpoints: Mapping[str, Endpoint]) -> Iterator[str]:
        yield from super().bound_to(endpoints)
        if self.endpoint in endpoints and (lack := self.service.unfit_for_chat()):
            yield f".endpoint: {self.endpoint!r} cannot serve a chat. {lack}"

    def misfits(self, bundle: Bundle) -> Iterator[tuple[str, str, str]]:
        texts = {"system": self.system, "opening": self.opening}
        for key, text in (texts | {"suggestions": " ".join(self.suggestions)}).items():
            yield from ((key, *fault) for fault in unfillable(text, bundle))

    @property
    def turns(self) -> tuple[int, int]:
        return self.min_turns, self.max_turns

    def keeps_typed_text(self, bundle: Bundle) -> bool:
        return self.typing or "first_answer" in variables_in(*self.prompts)

    @property
    def prompts(self) -> list[str]:
        return [self.system, self.opening, *self.suggestions]

    @property
    def gives_prediction(self) -> bool:
        return "prediction" in variables_in(self.opening, *self.suggestions)

    @property
    def remembers(self) -> bool:
        return self.memory == "task"


class ChatTables(Settings):
    chats: dict[Name, Chat] = Field({}, max_length=100)


@dataclass(frozen=True)
class ShownText:
    text: str
    rendered: Markup | None
    """Once it has ended."""


@dataclass(frozen=True)
class ShownChat:
    opening: ShownText | None
    suggestions: Sequence[str]
    longest: int | None
    """The characters of a message, if one can be typed."""
    earlier: Sequence[tuple[str, ShownText]]


@dataclass(frozen=True)
class ChatPanel(LiveAdvice):
    words = ChatWords
    heading = "chat"
    table, design_keys = "chats", ChatTables
    event, column = "turn", "turns"
    counters = ("chat_left", "chat_owed")

    settings: Chat

    def describe(self) -> str:
        chat = self.settings
        how = "typed messages" if chat.typing else "messages from a menu"
        return (
            f"the chat “{self.source}” with the language model “{chat.service.model}” "
            f"({chat.from_least} {chat.max_turns} {how} for each item)"
        )

    def setup(self) -> Setup:
        chat, heat = self.settings, self.settings.temperature
        menu = {f"Suggestion {n}": text for n, text in enumerate(chat.suggestions, start=1)}
        texts = {"System prompt": chat.system, "Opening message": chat.opening} | menu
        further = json.dumps(chat.parameters, ensure_ascii=False)
        earlier = f"the task’s earlier items (up to {chat.memory_tokens:,} tokens)"
        settings = [
            f"the language model “{chat.service.model}”",
            "the endpoint’s default temperature" if heat is None else f"temperature {heat:g}",
            f"replies of at most {counted(chat.max_tokens, 'token')}",
            f"the further parameters {further}" * bool(chat.parameters),
            "no system prompt" * (not chat.system),
            f"a memory of {earlier}" if chat.remembers else "no memory of earlier items",
            f"{chat.from_least} {counted(chat.max_turns, 'turn')} for each item",
            f"typed messages of at most {counted(chat.max_characters, 'character')}"
            if chat.typing
            else "a menu in place of typing",
        ]
        sends = "each message, with the conversation so far about "
        sends += "this and earlier items" if chat.remembers else "the item"
        sends += ", and the prompt" * bool(chat.system)
        if quoted := describe_variables(*chat.prompts):
            sends += f". That includes {listed(quoted)}"
        return Setup(
            f"the chat “{self.source}”",
            {what: text for what, text in texts.items() if text},
            list(filter(None, settings)),
            sends,
            chat.service.receiver,
        )

    def show_own(self, trial: Trial) -> ShownChat:
        chat, opening = self.settings, self._filled(self.settings.opening, trial)
        earlier = self.turns(trial.earlier) if chat.remembers else []
        return ShownChat(
            ShownText(opening, render_chat(opening, {}, full=True)) if opening else None,
            self._suggestions(trial),
            chat.max_characters if chat.typing else None,
            [self.show_turn(turn, trial) for turn in earlier if not turn.reply.failed],
        )

    def show_turn(self, turn: Turn, trial: Trial) -> tuple[str, ShownText]:
        """No picture is known to it, so none is loaded."""
        text = turn.reply.text
        return turn.sent, ShownText(
            text, None if turn.reply.writing else render_chat(text, {}, full=True)
        )

    def read(self, form: Mapping[str, str], button: str, trial: Trial) -> str:
        chat, words = self.settings, trial.words
        menu = {str(n): text for n, text in enumerate(self._suggestions(trial), start=1)}
        if button in menu:
            return menu[button]
        if not (chat.typing and (message := form.get("message", "")).strip()):
            raise ValueError(words.live_empty)
        if len(message.encode("utf-16-le")) // 2 > chat.max_characters:
            raise ValueError(fill(words.text_too_long, limit=chat.max_characters))
        return message

    def call(self, sent: str, trial: Trial) -> ChatCall:
        chat = self.settings
        system, opening = self._preamble(trial)
        said = self._messages(self.turns(trial.events))
        messages = [*system, *self._memory(trial), *opening, *said, Message("user", sent)]
        return ChatCall(chat.service, messages, chat.max_tokens, chat.temperature, chat.parameters)

    def probe(self, trial: Trial) -> ChatCall:
        return ChatCall(self.settings.service, [_PROBE], _PROBE_TOKENS)

    def most_cost(self, trial: Trial) -> Decimal:
        chat = self.settings
        trial = replace(trial, first_answer=chr(sys.maxunicode) * LONGEST_ANSWER)
        typed = _MOST_BYTES_A_CHARACTER * chat.max_characters * chat.typing
        sizes = [typed, *(len(text.encode()) for text in self._suggestions(trial))]
        message, reply = MESSAGE_TOKENS + max(sizes), MESSAGE_TOKENS + chat.max_tokens
        system, opening = self._preamble(trial)
        fixed = most_input_tokens(system + opening) + chat.memory_tokens * chat.remembers
        before = [*range(chat.max_turns), *[chat.max_turns - 1] * SPARE_TURNS]
        inputs = (fixed + turns * (message + reply) + message for turns in before)
        return sum((chat.service.cost(each, chat.max_tokens) for each in inputs), Decimal(0))

    def example(self, trial: Trial) -> tuple[dict[str, str], str]:
        if self.settings.suggestions:
            return {}, "1"
        return {"message": "What do you think?"[: self.settings.max_characters]}, ""

    def stand_in(self, trial: Trial) -> str:
        return "This reply is simulated. No model wrote it."

    def verify(self, trials: Sequence[Trial], ask: Callable[[Call], Reply]) -> str:
        call = self.call(self.read(*self.example(trials[0]), trials[0]), trials[0])
        reply = ask(call)
        if reply.status == "empty":
            raise ValueError(
                "The reply is empty. If the model reasons before it writes, raise `max_tokens`."
            )
        said = f"The model {working(reply).model or self.settings.service.model!r} replied"
        text = " ".join(reply.text.split())
        said += f" in {reply.seconds:.1f} s with “{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”."
        if not variables_in(*self.settings.prompts):
            said += " Its prompt has no variable, so it knows only what participants tell it."
        if reply.input_tokens is None:
            return f"{said} It reports no tokens, so each call counts as the most it can cost."
        if call.cost(reply) > call.most_cost:
            raise ValueError(
                f"The endpoint counted {counted(reply.input_tokens, 'token')} in and "
                f"{reply.output_tokens:,} out, which is more than was sent or allowed, so the "
                "budget would not hold. Use an endpoint that adds nothing and keeps `max_tokens`."
            )
        return said + " It was cut off at `max_tokens`." * (reply.status == "truncated")

    def _filled(self, prompt: str, trial: Trial) -> str:
        return fill_prompt(prompt, trial, lambda method: self.quoted[method].as_text(trial))

    def _suggestions(self, trial: Trial) -> list[str]:
        return [self._filled(text, trial) for text in self.settings.suggestions]

    def _preamble(self, trial: Trial) -> tuple[list[Message], list[Message]]:
        """The prompt and the opening, each if there is one."""
        system, opening = (self._filled(text, trial) for text in self.settings.prompts[:2])
        return (
            [Message("system", system)] * bool(system),
            [Message("assistant", opening)] * bool(opening),
        )

    def _messages(self, turns: Sequence[Turn]) -> list[Message]:
        """A turn that failed, or was left before any text, is no part of the conversation."""
        return [
            message
            for sent, reply in turns
            if reply.text and not reply.failed
            for message in (
                Message("user", sent),
                Message("assistant", reply.text, self.settings.max_tokens),
            )
        ]

    def _memory(self, trial: Trial) -> list[Message]:
        """What came before a conversation grew too long is dropped, or every call would fail."""
        chat, kept = self.settings, list[Message]()
        earlier = self.turns(trial.earlier) if chat.remembers else []
        latest_first = reversed([*earlier, *(own := self.turns(trial.events))])
        fitting = list(takewhile(lambda turn: turn.reply.status != "too_long", latest_first))
        room = chat.memory_tokens
        for turn in fitting[len(own) :]:
            messages = self._messages([turn])
            if (room := room - sum(message.most_tokens for message in messages)) < 0:
                break
            kept = messages + kept
        return kept

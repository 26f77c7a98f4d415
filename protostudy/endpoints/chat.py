"""A call to a language model, by OpenAI's chat completions."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from pydantic import BaseModel, JsonValue, NonNegativeInt

from protostudy.endpoints.call import Call, CallError, storable
from protostudy.endpoints.reply import Reply

if TYPE_CHECKING:  # It takes half a second to import, and most commands call no model.
    import httpx2
    import openai

OWN_PARAMETERS = (
    *("model", "messages", "n", "stream", "stream_options"),
    *("max_tokens", "max_completion_tokens", "temperature"),
)
"""Those of a request that a study's `parameters` cannot set."""
# What a chat template adds to each message and to the whole, erring high.
MESSAGE_TOKENS, _TEMPLATE_TOKENS = 8, 128
_MOST_CHARACTERS_A_TOKEN = 32
_ENDINGS = {"length": "truncated", "content_filter": "refused"}


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str
    written_in: int | None = None
    """The `max_tokens` within which a model wrote it."""

    @property
    def most_tokens(self) -> int:
        """No tokeniser makes more tokens of a text than it has bytes."""
        size = len(self.content.encode())
        return MESSAGE_TOKENS + min(size, self.written_in or size)


def most_input_tokens(messages: Sequence[Message]) -> int:
    return _TEMPLATE_TOKENS + sum(message.most_tokens for message in messages)


class _Delta(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None

    def counts(self) -> dict[str, Any]:
        """Some servers send zeros for no count, and some count reasoning only in the total."""
        if not self.prompt_tokens or self.completion_tokens is None:
            return {}
        written = max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)
        return {"input_tokens": self.prompt_tokens, "output_tokens": written}


class _Chunk(BaseModel):
    """The client's own class for this takes many times as long to build, for every token."""

    model: str | None = None
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class ChatCall(Call):
    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None = None
    parameters: Mapping[str, JsonValue] = field(default_factory=dict)

    @property
    def most_cost(self) -> Decimal:
        return self.endpoint.cost(most_input_tokens(self.messages), self.max_tokens)

    def _replies(self) -> Iterator[Reply]:
        reply, text, ending, refused = Reply(), "", None, False
        try:
            for chunk in self._chunks():
                for choice in chunk.choices or ():
                    delta = choice.delta or _Delta()
                    text += delta.content or delta.refusal or ""
                    ending, refused = choice.finish_reason or ending, refused or bool(delta.refusal)
                # Half of a character waits for the rest, so that stored text only ever grows.
                whole = text[:-1] if "\ud800" <= text[-1:] <= "\udbff" else text
                reply = reply._replace(
                    content=storable(whole),
                    model=storable(chunk.model[:200]) if chunk.model else reply.model,
                    **(chunk.usage.counts() if chunk.usage else {}),
                )
                if len(text) > _MOST_CHARACTERS_A_TOKEN * self.max_tokens:
                    ending = "length"  # The server ignores the limit.
                    break
                yield reply
        except CallError:
            if not ending:
                raise
        if not ending:
            raise CallError("broken")
        status = "refused" if refused else _ENDINGS.get(ending, "ok")
        yield reply._replace(status=status if text.strip() or status == "refused" else "empty")

    def _chunks(self) -> Iterator[_Chunk]:
        import httpx2
        import openai

        try:
            deadline = time.monotonic() + self.most_seconds
            with self._open() as stream:
                _end_at(deadline, stream.response)
                yield from map(_Chunk.model_validate, stream)
        except openai.APIStatusError as error:
            raise CallError.of_response(error.status_code, error.response.text) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise CallError("unreachable", str(error.__cause__)) from None
            late = isinstance(error, openai.APITimeoutError)
            raise CallError("timeout" if late else "broken") from None
        except openai.APIError as error:
            raise CallError("broken", error.message) from None
        except ValueError:
            raise CallError("broken", "it is not a chat completion") from None

    def _open(self) -> "openai.Stream[object]":
        import openai

        # OpenAI's newer models refuse `max_tokens`, and several servers ignore the newer name.
        try:
            return self._post("max_tokens")
        except openai.BadRequestError as error:
            if "max_completion_tokens" not in error.response.text:
                raise
        return self._post("max_completion_tokens")

    def _post(self, limit: str) -> "openai.Stream[object]":
        import openai

        endpoint = self.endpoint
        # Many chat templates take no two messages of one role in a row.
        by_role = groupby(self.messages, key=lambda message: message.role)
        body = {
            **self.parameters,
            **({} if self.temperature is None else {"temperature": self.temperature}),
            "model": endpoint.model,
            "messages": [
                {"role": role, "content": "\n\n".join(message.content for message in messages)}
                for role, messages in by_role
            ],
            limit: self.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        # The client would send every endpoint what the environment holds for OpenAI itself.
        unsent = ["OpenAI-Organization", "OpenAI-Project", *["Authorization"] * (not endpoint.key)]
        return _client(endpoint.url, endpoint.key, endpoint.is_local).post(
            "/chat/completions",
            body=body,
            options={
                "timeout": endpoint.timeout_seconds,
                "headers": dict.fromkeys(unsent, openai.omit),
            },
            cast_to=object,
            stream=True,
            stream_cls=openai.Stream[object],
        )


def _end_at(deadline: float, response: "httpx2.Response") -> None:
    """A server can keep a call alive with comments, which the client skips without a word."""
    import httpx2

    pieces = cast(httpx2.SyncByteStream, response.stream)

    class UntilDeadline(httpx2.SyncByteStream):
        def __iter__(self) -> Iterator[bytes]:
            for piece in pieces:
                if time.monotonic() > deadline:
                    raise CallError("timeout")
                yield piece

        def close(self) -> None:
            pieces.close()

    response.stream = UntilDeadline()


@lru_cache(maxsize=16)
def _client(url: str, key: str, local: bool) -> "openai.OpenAI":
    import openai

    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not local)
    return openai.OpenAI(
        base_url=url, api_key=key or "none", admin_api_key="", max_retries=0, http_client=http
    )

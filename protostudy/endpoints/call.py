"""One call to an endpoint, whatever its protocol."""

import re
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from protostudy.endpoints.reply import UNBILLED, Reply
from protostudy.endpoints.settings import Endpoint

_TIMEOUTS_IN_ALL = 5
_LONGEST_DETAIL = 300
# OpenAI, vLLM, llama.cpp, transformers and Anthropic each have their own words for these.
_TOO_LONG = re.compile(
    r"(?i)context[ _](length|size|window)|(prompt|input) is too long"
    r"|too many tokens|model takes at most"
)
_MESSAGE = re.compile(r'"(?:message|error|detail)": ?"((?:[^"\\]|\\.)*)"')
_FILTERED = re.compile(r"(?i)content[ _](filter|policy|management)|invalid_prompt")


class CallError(Exception):
    def __init__(self, status: str, detail: str | None = None) -> None:
        self.status, self.detail = status, detail

    @classmethod
    def of_response(cls, code: int, body: str) -> "CallError":
        """The body of a 401 or 403 is dropped, because it can hold a part of the key."""
        if code in (401, 403):
            return cls("unauthorised", f"status {code}")
        status = "rejected"
        if code in (402, 429):
            status = "rate_limited"
        elif code == 413 or _TOO_LONG.search(body):
            status = "too_long"
        elif code >= 500:
            status = "server_error"
        elif _FILTERED.search(body):
            status = "refused"
        said = found[1] if (found := _MESSAGE.search(body)) else body
        return cls(status, f"status {code}: {said}".removesuffix(": "))


@dataclass(frozen=True)
class Call(ABC):
    """It is sent once and never retried, since a model may have run before the failure."""

    endpoint: Endpoint

    @abstractmethod
    def _replies(self) -> Iterator[Reply]:
        """The reply so far, whenever it changes. Raises `CallError`."""

    @property
    def most_cost(self) -> Decimal:
        return Decimal(0)

    @property
    def most_seconds(self) -> float:
        return _TIMEOUTS_IN_ALL * self.endpoint.timeout_seconds

    def cost(self, reply: Reply) -> Decimal:
        """The most that it can have cost, unless the endpoint counted the tokens."""
        if reply.status in UNBILLED:
            return Decimal(0)
        if reply.input_tokens is None or reply.output_tokens is None:
            return self.most_cost
        return self.endpoint.cost(reply.input_tokens, reply.output_tokens)

    def replies(self) -> Iterator[Reply]:
        """The reply so far, whenever it changes. The last one has ended, well or badly."""
        start, reply, first = time.monotonic(), Reply(), None
        try:
            self._require_key()
            for reply in self._replies():
                if first is None and reply.content:
                    first = round(time.monotonic() - start, 3)
                if not reply.writing:
                    break
                yield reply
        except CallError as error:
            reply = reply._replace(status=error.status, detail=self._without_key(error.detail))
        yield reply._replace(first_seconds=first, seconds=round(time.monotonic() - start, 3))

    def reply(self) -> Reply:
        """Wait for the whole of it."""
        return deque(self.replies(), maxlen=1)[0]

    def _require_key(self) -> None:
        """A client would refuse any other key too, but with an error that quotes it."""
        name = self.endpoint.key_variable
        if name and not re.fullmatch(r"[!-~]+", self.endpoint.key):
            raise CallError("unauthorised", f"the variable {name} holds no key")

    def _without_key(self, detail: str | None) -> str | None:
        if detail and (key := self.endpoint.key):
            detail = detail.replace(key, "…")
        return detail and " ".join(storable(detail).split())[:_LONGEST_DETAIL]


def storable(text: str) -> str:
    """JSON can carry a NUL or half of a character, which no database or page takes."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "")

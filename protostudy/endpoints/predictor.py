"""A call to a classifier, by the protocol of Hugging Face's text classification."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import httpx
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from protostudy.bundle import Probability
from protostudy.endpoints.call import Call, CallError, storable
from protostudy.endpoints.reply import Reply

MODEL_HEADER = "X-Model"
"""In which a predictor may name its model's version."""
Inputs = str | Mapping[str, str]
"""A text, or a record's fields as participants see them."""


class Grounds(BaseModel, coerce_numbers_to_str=True):
    """An example on which a prediction rests."""

    text: str | None = None
    record: dict[str, str] = {}
    label: str | None = None
    vote: Probability | None = None


class Prediction(BaseModel, coerce_numbers_to_str=True):
    label: str
    score: Probability | None = None
    examples: list[Grounds] = Field([], max_length=100)


# Hugging Face's own servers put the list for one text into another.
_RESPONSE: TypeAdapter[list[Prediction] | tuple[list[Prediction]]] = TypeAdapter(
    list[Prediction] | tuple[list[Prediction]]
)


@dataclass(frozen=True)
class PredictorCall(Call):
    """Its reply is the likeliest `Prediction`, or the first of several that are as likely."""

    inputs: Inputs

    def _replies(self) -> Iterator[Reply]:
        response = self._post()
        if response.status_code != 200:
            raise CallError.of_response(response.status_code, response.text)
        try:
            found = _RESPONSE.validate_json(response.content)
        except ValidationError:
            raise CallError("broken", "it is not a list of labels with scores up to 1") from None
        if not (predictions := found[0] if isinstance(found, tuple) else found):
            raise CallError("empty")
        best = max(predictions, key=lambda prediction: prediction.score or 0)
        model = storable(response.headers.get(MODEL_HEADER, "")[:200]) or None
        yield Reply("ok", best.model_dump(exclude_defaults=True), model)

    def _post(self) -> httpx.Response:
        endpoint = self.endpoint
        try:
            return _client(endpoint.is_local).post(
                endpoint.url,
                json={"inputs": self.inputs},
                headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
                timeout=endpoint.timeout_seconds,
            )
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise CallError("unreachable", str(error)) from None
        except httpx.RequestError as error:
            late = isinstance(error, httpx.TimeoutException)
            raise CallError("timeout" if late else "broken") from None


@cache
def _client(local: bool) -> httpx.Client:
    """A connection that the predictor has closed meanwhile would fail a try, so none is kept."""
    return httpx.Client(trust_env=not local, limits=httpx.Limits(max_keepalive_connections=0))

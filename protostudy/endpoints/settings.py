"""An endpoint as `study.toml` describes it."""

import os
import re
from decimal import ROUND_UP, Decimal
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from protostudy.helpers.money import Money
from protostudy.helpers.schema import Settings

_RATE = re.compile(r"\s*(\d{1,9}(?:\.\d{1,6})?)\s*([A-Za-z]{3})\s*")
_OWN_SECRETS = ("DATABASE_URL", "PROLIFIC_TOKEN", "PROTOSTUDY_")
_MILLIONTH = Decimal("0.000001")


class Price(Settings):
    """What a million tokens cost, in the reward's currency."""

    input: str
    """Of the tokens that the model reads, such as `"2.50 USD"`."""
    output: str
    """Of the tokens that it writes."""

    @field_validator("input", "output", mode="before")
    @classmethod
    def _is_a_rate(cls, written: object) -> object:
        if not _RATE.fullmatch(str(written)):
            raise ValueError(f'{written!r} is not a price. Write it like "0.075 USD".')
        return written

    @property
    def rates(self) -> dict[str, Money]:
        found = {key: _RATE.findall(written)[0] for key, written in self}
        return {key: Money(Decimal(sum_), code.upper()) for key, (sum_, code) in found.items()}


class Endpoint(Settings):
    """A server that runs a model: a language model, or a predictor."""

    url: str
    """For a language model, the base address of an OpenAI-compatible API, which usually ends in
    `/v1`. For a predictor, the address that takes the inputs."""
    model: str | None = Field(None, min_length=1)
    """The name by which that API knows the language model."""
    key_variable: str | None = None
    """The environment variable that holds the key. If unset, no key is sent."""
    price: Price | None = None
    recipient: str | None = Field(None, min_length=1, max_length=200)
    """Who receives what participants type, as the consent page names them. If unset, the host of
    `url`, or `words.own_server` if that is this machine."""
    timeout_seconds: float = Field(30, gt=0, le=600)
    """A call fails after so long a silence, or after five times as long in all."""

    # Neither message repeats the value, which may be a key.
    @field_validator("url")
    @classmethod
    def _holds_no_secret(cls, url: str) -> str:
        if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#]*)?", url):
            raise ValueError(
                "This is not a plain web address. Write it like http://127.0.0.1:8080/v1, with "
                "no password and no query. A key belongs in the variable `key_variable` names."
            )
        return url

    @field_validator("key_variable")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
            raise ValueError(
                "This is not the name of an environment variable. Write a name in capitals, such "
                "as OPENAI_API_KEY, and never the key itself."
            )
        if name and name.startswith(_OWN_SECRETS):
            raise ValueError("No endpoint may be sent this secret. Name another variable.")
        return name

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def receiver(self) -> str | None:
        """Who gets what is typed, unless it stays on the study's server."""
        return self.recipient or (None if self.is_local else self.host)

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable or "", "").strip()

    def cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        """Rounded up to a millionth of the price's currency."""
        if self.price is None:
            return Decimal(0)
        rates = self.price.rates
        total = rates["input"].amount * input_tokens + rates["output"].amount * output_tokens
        return (total * _MILLIONTH).quantize(_MILLIONTH, ROUND_UP)

    def unfit_for_chat(self) -> str | None:
        """What it lacks to serve a language model, with a remedy."""
        if not self.model:
            return "It names no model. Add `model`."
        if self.price is None and not self.is_local:
            return "It has no price, so the budget cannot count it. Add `price`, even if that is 0."
        return None

"""The table of `study.toml` that declares one panel, such as `[widgets.NAME]`."""

from collections.abc import Iterator, Mapping
from typing import Self

from pydantic import PrivateAttr

from protostudy.bundle import Bundle
from protostudy.endpoints.settings import Endpoint
from protostudy.errors import suggest
from protostudy.helpers.schema import Settings
from protostudy.trial.prompts import variables_in


class Declared(Settings):
    def misfits(self, bundle: Bundle) -> Iterator[tuple[str, str, str]]:
        """A key, a cause and a remedy for each way in which `bundle` does not suit it."""
        yield from ()

    def bound_to(self, endpoints: Mapping[str, Endpoint]) -> Iterator[str]:
        """Take the endpoint that it names. Each problem that this yields continues its location."""
        yield from ()

    def keeps_typed_text(self, bundle: Bundle) -> bool:
        """Whether an archive must leave out the data of its events."""
        return True

    @property
    def prompts(self) -> list[str]:
        """Its texts that can have a prompt's variables."""
        return []

    @property
    def quoted(self) -> list[str]:
        """The bundle's methods that it draws on."""
        return variables_in(*self.prompts, prefix="advice:")

    @property
    def columns(self) -> list[str]:
        """The items' `meta:` columns that it is given."""
        return variables_in(*self.prompts, prefix="meta:")

    @property
    def needs(self) -> list[str]:
        """The model's outputs that every item must have."""
        return [key for key in variables_in(*self.prompts) if key in ("prediction", "confidence")]

    @property
    def gives_prediction(self) -> bool:
        """Whether participants can read the model's prediction in it."""
        return False

    @property
    def remembers(self) -> bool:
        """Whether it needs the events of earlier trials."""
        return False


class CallsModel(Declared):
    """It declares a panel in which participants query a live model."""

    endpoint: str
    """The name of one of the `[endpoints]`."""

    _service: Endpoint = PrivateAttr()

    def bound_to(self, endpoints: Mapping[str, Endpoint]) -> Iterator[str]:
        if self.endpoint in endpoints:
            self._service = endpoints[self.endpoint]
            return
        add = f"Add `[endpoints.{self.endpoint}]`."
        remedy = suggest(self.endpoint, endpoints) if endpoints else add
        yield f".endpoint: There is no endpoint {self.endpoint!r}. {remedy}"

    @property
    def service(self) -> Endpoint:
        return self._service

    @property
    def turns(self) -> tuple[int, int]:
        """The least and the most that a participant sends on one trial."""
        raise NotImplementedError

    @property
    def from_least(self) -> str:
        """The words that come before the most."""
        return f"{self.turns[0]} to" if self.turns[0] else "up to"

    def _in_order(self, noun: str) -> Self:
        if self.turns[0] > self.turns[1]:
            raise ValueError(f"`min_{noun}` is above `max_{noun}`. Change one of them.")
        return self

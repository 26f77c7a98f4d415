"""Reading what the pages' scripts add to a form. None of it is trusted, or can refuse an answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, get_args

import pydantic

from protostudy.helpers.text import finite_number
from protostudy.trial import TrialPart
from protostudy.trial.events import Event, as_json
from protostudy.trial.fields import Field, Form
from study.definition.snapshot import Snapshot
from study.participation.progress import ParticipantRow
from study.participation.signals import Device, Equipment, Screen, Signals

_LONGEST_PAGE_SECONDS, _LARGEST_COUNT = 86_400, 1_000_000


class _Reported(pydantic.BaseModel, allow_inf_nan=False):
    """An event as a script sends it."""

    panel: pydantic.NonNegativeInt
    event: str = pydantic.Field(pattern=r"^[\w .:-]{1,40}$")
    key: str = pydantic.Field(pattern=r"^[a-z0-9]{1,32}$")
    seconds: Annotated[float, pydantic.Field(ge=0)] | None = None
    value: pydantic.JsonValue = None


def read_events(sent: Sequence[str], listeners: Sequence[tuple[str, TrialPart]]) -> list[Event]:
    """Those that a part of the page accepts. Each is one JSON text."""
    events: list[Event] = []
    for text in sent:
        with suppress(ValueError, IndexError):
            each = _Reported.model_validate_json(text)
            as_json(each.value)
            name, part = listeners[each.panel]
            # The prefix keeps a script's keys apart from the server's.
            event = Event(name, each.event, f"#{each.key}", each.seconds, each.value)
            events += filter(None, [part.respond(event)])
    return events


def read_count(form: Form, name: str) -> int | None:
    number = _number(form, name, _LARGEST_COUNT)
    return None if number is None else int(number)


def read_signals(
    form: Form, participant: ParticipantRow, snapshot: Snapshot, fields: Sequence[Field] = ()
) -> Signals:
    """`fields` are those that the form answers."""
    reloaded = bool(read_count(form, "reloaded"))
    signals = Signals(
        # The browser's clock knows only the last load, and the server's the whole time.
        browser_seconds=None if reloaded else _number(form, "seconds", _LONGEST_PAGE_SECONDS),
        tab_leaves=read_count(form, "tab_leaves") or 0,
        pastes=read_count(form, "pastes") or 0,
        automated=bool(read_count(form, "automated")),
        reloaded=reloaded,
        missing_pictures=read_count(form, "missing_pictures"),
    )
    if not participant.all_signals:
        return signals
    presses, typed = read_count(form, "presses"), read_count(form, "typed")
    texts = (form.get(box.name, "") for field in fields for box in field.boxes)
    written = sum(len(text.replace("\r\n", "\n")) for text in texts)
    return replace(
        signals,
        copies=read_count(form, "copies") or 0,
        untyped=0 if typed is None else max(0, written - typed),
        no_script=presses is None,
        no_input=presses == 0,
        trapped=snapshot.settings.exclusion.trap and bool(form.get("confirmation", "").strip()),
    )


def read_equipment(form: Form) -> Equipment:
    return Equipment(_one_of(form.get("device"), Device), _one_of(form.get("screen"), Screen))


def _number(form: Form, name: str, most: float) -> float | None:
    number = finite_number(form[name]) if name in form else None
    return number if number is not None and 0 <= number <= most else None


def _one_of(given: str | None, names: object) -> Any:
    return given if given in get_args(names) else None

"""What a participant sent to live models, and what those replied."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import JsonValue

from protostudy.bundle import Item, Stimulus
from protostudy.endpoints.predictor import Prediction
from protostudy.endpoints.reply import Reply
from protostudy.helpers.text import percent
from study.admin.people import Person
from study.pages.steps import Step
from study.participation.events import stored_events
from study.participation.status import WITHOUT_CONSENT
from study.storage.studies import load_snapshot


class Exchange(NamedTuple):
    sent: str
    answer: str
    reply: Reply


@dataclass(frozen=True)
class Transcript:
    """Of one panel on one page."""

    position: int
    step: Step
    panel: str
    exchanges: list[Exchange]


def transcripts(person: Person) -> list[Transcript]:
    participant = person.participant
    snapshot = load_snapshot(participant.snapshot)
    if person.status in WITHOUT_CONSENT or not snapshot.settings.live:
        return []
    found: dict[tuple[int, str], list[Exchange]] = defaultdict(list)
    for event in stored_events(participant.id):
        if reply := event.reply and event.reply.read():
            item = snapshot.items[participant.plan[event.position]["item"]]
            exchange = Exchange(_sent(event.data, item), _answer(reply), reply)
            found[event.position, event.panel].append(exchange)
    return [
        Transcript(position, Step(**participant.plan[position]), panel, exchanges)
        for (position, panel), exchanges in found.items()
    ]


def _sent(data: JsonValue, item: Item) -> str:
    """Of a record, only the fields that were changed."""
    if not isinstance(data, dict):
        return str(data)
    changed = (name for name, value in data.items() if value != item.record.get(name))
    return "\n".join(f"{name}: {item.record.get(name)} → {data[name]}" for name in changed)


def _answer(reply: Reply) -> str:
    if not isinstance(reply.content, dict):
        return reply.text
    answer = Prediction.model_validate(reply.content)
    score = "" if answer.score is None else f" ({percent(answer.score)}%)"
    examples = (
        f"– {Stimulus.model_construct(text=each.text, record=each.record).written}"
        + f" ({each.label})" * bool(each.label)
        for each in answer.examples
    )
    return "\n".join([answer.label + score, *examples])

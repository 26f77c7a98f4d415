"""The reasoning that is folded in an item's own text or dialogue."""

from protostudy.trial import TrialPart
from protostudy.trial.events import Event

UNFOLD = "unfold"


class ItemReasoning(TrialPart):
    scripts = ("events.js", "advice/prose.js")

    def respond(self, event: Event) -> Event | None:
        return event._replace(data=None) if event.name == UNFOLD else None

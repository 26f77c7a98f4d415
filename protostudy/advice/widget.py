"""A researcher's own widget as a panel."""

from dataclasses import dataclass

from protostudy.advice.base import Advice
from protostudy.trial import Trial
from protostudy.trial.events import Event
from protostudy.trial.widgets import ShownWidget, Widget, WidgetWords, show_widget


@dataclass(frozen=True)
class WidgetPanel(Advice):
    words = WidgetWords
    scripts = ("events.js", "widgets.js")
    table = "widgets"

    settings: Widget

    def show(self, trial: Trial, candidate: str | None = None) -> ShownWidget:
        return show_widget(self.source, self.settings, trial)

    def describe(self) -> str:
        return f"the widget “{self.source}” ({self.settings.phrase})"

    def respond(self, event: Event) -> Event:
        return event

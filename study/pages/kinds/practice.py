"""An unscored trial. The other pages that show an item are built from this one."""

from dataclasses import replace

from protostudy.trial.fields import ScaleField, numbered
from study.definition.snapshot import Snapshot
from study.pages.kinds.base import PageKind, Section, among_trials
from study.pages.page import Page
from study.pages.trials import answer_field, trial_at, view_trial
from study.pages.visits import Visit


class Practice(PageKind):
    title = "A practice trial"
    section = Section.LIKE_TRIALS
    heading = "practice"
    """The key of `[words]` that counts these pages."""
    asks_questions = True
    """The task's further questions follow the answer."""

    def build(self, snapshot: Snapshot, visit: Visit) -> Page:
        step, words = visit.shown, snapshot.settings.words
        events = tuple(event for page in visit.pages for event in page.events)
        task, trial = trial_at(snapshot, step, events)
        first = answer_field(task, trial).chosen(visit.pages[0].content) if visit.before else None
        trial = replace(
            trial,
            earlier=visit.earlier,
            closed=visit.closed,
            first_answer=first.text if first else "",
            first_response=first.meaning.get("response") if first else None,
        )
        fields = [answer_field(task, trial)]
        if task.confidence:
            scale = numbered("confidence", words.confidence_scale)
            fields += [ScaleField("confidence", words.confidence, scale)]
        if self.asks_questions:
            questions = enumerate(task.questions, start=1)
            fields += [each.field(f"q{n}", each.column, words) for n, each in questions]
        heading = getattr(words, self.heading)
        return replace(
            among_trials(snapshot, step, heading, () if visit.wait_left else fields),
            trial=view_trial(snapshot, step, task, trial, fields[0]),
            credited=bool(snapshot.credits),
        )

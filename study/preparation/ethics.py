"""One self-contained document that shows an ethics board all that participants meet."""

import base64
import io
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from random import Random

from markupsafe import Markup
from PIL import Image

from protostudy import __version__
from protostudy.design import Task
from protostudy.design.description import TaskDescription, describe_exclusion, describe_task
from protostudy.design.flags import describe_flags
from protostudy.errors import UserError
from protostudy.folders import STATIC, StudyFolder
from protostudy.formats.codebook import codebook
from protostudy.helpers.text import fill, listed
from protostudy.trial import Trial
from study.definition.snapshot import Snapshot
from study.pages.build import Content, Page, build_page
from study.pages.steps import PageKind, Step, arm_steps, opening_steps
from study.pages.trials import TRIAL_STYLES, Panel, show_panels
from study.preparation.documents import DOCUMENTS
from study.recruiters.base import Arrival
from study.storage.studies import current_snapshot
from study.storage.tables import now

# An item is shown 288 px wide, and a study can have thousands of pictures.
_PICTURE_PIXELS = 288
_CAPTIONS: dict[PageKind, str] = {
    "instructions": "Instructions",
    "quiz": "Comprehension quiz",
    "before": "Questions before the task",
    "briefing": "The page before this condition’s trials",
    "practice": "A practice trial",
    "feedback": "Feedback on a practice trial",
    "first": "A trial, before the advice",
    "trial": "A trial",
    "check": "An attention check",
    "statement": "An attention check",
    "pause": "A break",
    "rating": "The end of a condition",
    "after": "Questions after the task",
    "debrief": "Debrief",
}

Exhibits = list[tuple[str, Page]]


@dataclass(frozen=True)
class TaskPages:
    task: Task
    description: TaskDescription
    conditions: dict[str, Exhibits]
    like_trials: Exhibits
    """Pages that every condition has, each with its own advice. These have the last one's."""
    shared: Exhibits
    """Pages that are the same in every condition."""


def ethics_document(folder: StudyFolder) -> str:
    snapshot = current_snapshot(folder)
    settings = snapshot.settings
    walk = _walk(snapshot, next(iter(settings.tasks[0].conditions)))
    styles = [
        (STATIC / name).read_text("utf-8") for name in ("study.css", *TRIAL_STYLES, "ethics.css")
    ]
    return DOCUMENTS.get_template("ethics/document.html").render(
        words=settings.words,
        fill=fill,
        listed=listed,
        picture=cache(lambda name: _embed(folder, name)),
        snapshot=snapshot,
        settings=settings,
        bundle=snapshot.sample.bundle,
        style=Markup("\n".join(styles)),
        made=f"{now():%Y-%m-%d} by Protostudy {__version__}",
        hourly=settings.reward * (60 / Decimal(str(settings.minutes))),
        consent=_consent(snapshot),
        opening=_exhibits(
            snapshot, opening_steps(snapshot) + walk, ("instructions", "quiz", "before")
        ),
        tasks=[_task_pages(snapshot, task) for task in settings.tasks],
        closing=_exhibits(snapshot, walk, ("after", "debrief")),
        numbers={key: n for n, key in enumerate(snapshot.sample.bundle.examples, start=1)},
        notes=_notes(snapshot),
        panels=_panels(snapshot),
        codebook=codebook(settings, snapshot.sample),
        exclusion=describe_exclusion(settings),
        flags=describe_flags(settings.exclusion),
    )


def _consent(snapshot: Snapshot) -> Markup:
    """The body of the real consent page."""
    template, words = DOCUMENTS.get_template("study/consent.html"), snapshot.settings.words
    values = {
        "words": words,
        "summary": fill(words.summary, **snapshot.variables),
        "prose": snapshot.prose(snapshot.pages["consent"]),
        "arrival": Arrival(),
    }
    return Markup("".join(template.blocks["content"](template.new_context(values))))


def _walk(snapshot: Snapshot, condition: str) -> list[Step]:
    """The pages of a participant who begins with this condition."""
    arm = next(arm for arm in snapshot.arms.values() if arm.conditions[0] == condition)
    return arm_steps(snapshot, arm, Random(0))


def _task_pages(snapshot: Snapshot, task: Task) -> TaskPages:
    walks = {name: _walk(snapshot, name) for name in task.conditions}
    conditions = {
        name: _exhibits(
            snapshot, [s for s in walk if s.condition == name], ("briefing", "first", "trial")
        )
        for name, walk in walks.items()
    }
    last = [*walks][-1]
    steps = [step.replace(condition=last) for step in walks[last]]
    return TaskPages(
        task,
        describe_task(task, snapshot.sample),
        conditions,
        _exhibits(snapshot, steps, ("practice", "feedback", "check")),
        _exhibits(snapshot, steps, ("statement", "pause", "rating")),
    )


def _exhibits(snapshot: Snapshot, steps: list[Step], kinds: Collection[PageKind]) -> Exhibits:
    """The first page of each of these kinds, and each statement, since their words differ."""
    pages: dict[tuple[PageKind, int], Page] = {}
    previous: Content = {}
    for step in steps:
        key = (step.page, step.check if step.page == "statement" else 0)
        if step.page in kinds and key not in pages:
            pages[key] = page = build_page(snapshot, step, previous)
            # The next page quotes or judges this one's answer.
            answered = step.page in ("first", "practice") and page.fields[0].options
            previous = answered[0].meaning if answered else {}
    return [(_CAPTIONS[kind], page) for (kind, _), page in pages.items()]


def _notes(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each example's captions, which belong to the explanations that it appears in."""
    notes: dict[str, dict[str, None]] = defaultdict(dict)
    for method in snapshot.sample.bundle.methods.values():
        for pick in method.picks():
            if pick.note:
                notes[pick.example][pick.note] = None
    return {example: list(distinct) for example, distinct in notes.items()}


def _panels(snapshot: Snapshot) -> dict[str, dict[str, list[Panel]]]:
    """By item and method, the advice that is not a list of examples, as participants see it."""
    bundle, words = snapshot.sample.bundle, snapshot.settings.words
    conditions = [c for task in snapshot.settings.tasks for c in task.conditions.values()]
    advice = {a.source: a for condition in conditions for a in condition.advice(bundle) if a.row}
    return {
        item.id: {name: show_panels([a], Trial(item, bundle, words)) for name, a in advice.items()}
        for item in bundle.items
    }


def _embed(folder: StudyFolder, name: str) -> str:
    path, smaller = folder.bundle / "images" / name, io.BytesIO()
    try:
        with Image.open(path) as picture:
            picture.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
            picture.save(smaller, kind := str(picture.format))
    except OSError:
        cause = "The picture is missing or damaged."
        raise UserError(cause, file=path, remedy="Make the bundle again.") from None
    return f"data:image/{kind.lower()};base64,{base64.b64encode(smaller.getvalue()).decode()}"

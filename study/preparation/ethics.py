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
from protostudy.design.description import TaskDescription, describe_task
from protostudy.errors import UserError
from protostudy.folders import STATIC, StudyFolder
from protostudy.formats.codebook import CODEBOOK
from protostudy.helpers.text import fill
from protostudy.trial import Trial
from study.definition.snapshot import Snapshot
from study.pages.build import Page, build_page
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
    "briefing": "This condition’s own instructions",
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
    others: Exhibits
    """The pages that differ between its conditions only in the advice that they show."""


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
        codebook=CODEBOOK,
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
    others: tuple[PageKind, ...] = ("practice", "feedback", "check", "statement", "pause", "rating")
    return TaskPages(
        task,
        describe_task(task, snapshot.sample.bundle),
        conditions,
        _exhibits(snapshot, [*walks.values()][-1], others),
    )


def _exhibits(snapshot: Snapshot, steps: list[Step], kinds: Collection[PageKind]) -> Exhibits:
    """The first page of each of these kinds, and each statement, since their words differ."""
    firsts: dict[tuple[PageKind, int], Step] = {}
    for step in steps:
        if step.page in kinds:
            firsts.setdefault((step.page, step.check if step.page == "statement" else 0), step)
    return [(_CAPTIONS[step.page], build_page(snapshot, step)) for step in firsts.values()]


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

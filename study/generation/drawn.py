"""The items that a study needs, found before the method that it shows exists."""

from collections.abc import Iterable

from protostudy.bundle import Method
from protostudy.design.sampling import draw_sample
from study.generation.job import Job


def drawn_items(job: Job) -> list[str]:
    """Those that it would draw if every item had its text.

    A study draws only items that have all of its advice, so it then finds just these.
    """
    drawn = _draw(job, job.calls)
    _draw(job, drawn)  # It must also be able to draw from so few.
    return drawn


def _draw(job: Job, written: Iterable[str]) -> list[str]:
    """Any other method that the bundle lacks may be the next to be generated."""
    bundle = job.bundle
    missing = dict.fromkeys(job.settings.methods, _blank(item.id for item in bundle.items))
    methods = missing | bundle.methods | {job.order.method: _blank(written)}
    bundle = bundle.model_copy(update={"methods": methods})
    sample = draw_sample(job.settings, bundle, str(job.folder.study_file))
    return [item.id for item in sample.bundle.items if item.id in job.calls]


def _blank(items: Iterable[str]) -> Method:
    return Method(kind="prose", rows={item: ({"text": "…"},) for item in items})

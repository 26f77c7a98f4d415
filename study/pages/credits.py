"""How much of a picture's credit a participant may see, so far.

An author, a source or a licence can name what a picture shows, or go with one class or group, and
so can having no credit. Until the trials are over, they see only what all the pictures share.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from protostudy.bundle import Credit
from study.definition.snapshot import Snapshot
from study.pages.steps import Step


def credits_so_far(
    snapshot: Snapshot, pictures: Iterable[str], to_come: Sequence[Step]
) -> dict[str, Credit]:
    if any(step.item for step in to_come):
        of_markdown = set(snapshot.pictures.values())
        return {name: _shared(snapshot) for name in pictures if name not in of_markdown}
    return {name: snapshot.credits[name] for name in pictures if name in snapshot.credits}


@lru_cache(maxsize=16)
def _shared(snapshot: Snapshot) -> Credit:
    names = snapshot.sample.bundle.image_names()
    first, *others = (dict(snapshot.credits.get(name, Credit())) for name in names)
    return Credit(**{key: first[key] for key in first if all(o[key] == first[key] for o in others)})

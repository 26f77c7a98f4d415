"""The bundle: everything that a model hands to a study."""

import re
import shutil
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from protostudy import __version__
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import Record, load_json
from protostudy.helpers.writing import replacing

UNSURE = "unsure"
"""The response that stands for "no idea", and so the one word that cannot be a label."""

_IMAGE_NAME = r"^[0-9a-f]{16,64}\.(jpg|png)$"
ImageName = Annotated[str, Field(pattern=_IMAGE_NAME)]


class Credit(Record):
    author: str = ""
    source: str = ""
    licence: str = ""


class Stimulus(Record):
    """A text or a picture. A picture is named by its content's hash, which gives nothing away."""

    text: str | None = None
    image: ImageName | None = None
    credit: Credit | None = None
    tags: tuple[str, ...] = ()

    @property
    def content(self) -> str:
        return self.image or self.text or ""


class Example(Stimulus):
    label: str | None = None


class Item(Stimulus):
    id: str
    truth: str
    prediction: str | None = None


class Pick(Record):
    """One example's place in an explanation."""

    example: str
    score: float | None = None
    """Why it ranks where it does. Participants never see this."""
    note: str | None = None
    """A caption that participants see."""


Picks = tuple[Pick, ...]


class Method(Record):
    """One way to explain: examples for each item or for each group, or other advice in rows."""

    items: dict[str, Picks] = {}
    groups: dict[str, tuple[Picks, ...]] = {}
    """One or more draws for each group. Participants rotate through them."""
    kind: str = "examples"
    """The kind of advice that shows it."""
    rows: dict[str, tuple[dict[str, JsonValue], ...]] = {}
    """For each item, rows with that kind's columns. One named `image` names a picture."""

    def explains(self, item: Item) -> bool:
        return item.id in self.items or item.id in self.rows or item.truth in self.groups

    def picks(self) -> Iterator[Pick]:
        for picks in self.items.values():
            yield from picks
        for draws in self.groups.values():
            for picks in draws:
                yield from picks


class Provenance(Record):
    data_hash: str
    settings: dict[str, JsonValue] = {}
    seed: int | None = None
    versions: dict[str, str] = {}


class Bundle(Record):
    format: int = 2
    provenance: Provenance
    labels: tuple[str, ...]
    """The classes or, for a grouping study, the groups."""
    positive: str | None = None
    """Of two labels, the one that is detected against a background class."""
    group_sets: dict[str, tuple[str, ...]] = {}
    """For a grouping study, the disjoint sets of groups that are shown together."""
    examples: dict[str, Example]
    items: tuple[Item, ...]
    methods: dict[str, Method]

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if UNSURE in self.labels:
            raise ValueError(f"{UNSURE!r} stands for 'no idea'. Rename that label.")
        if len({item.id for item in self.items}) < len(self.items):
            raise ValueError("Two items have one id. Build the bundle again.")
        labels = {label for item in self.items for label in (item.truth, item.prediction)}
        labels |= {self.positive}.union(*self.group_sets.values())
        examples = {pick.example for method in self.methods.values() for pick in method.picks()}
        if unknown := (labels - {None, *self.labels}) | (examples - self.examples.keys()):
            raise ValueError(f"{unknown.pop()!r} is used but not defined. Build the bundle again.")
        if stray := [name for name in self.image_names() if not re.fullmatch(_IMAGE_NAME, name)]:
            raise ValueError(f"{stray[0]!r} is not a picture's hash. Build the bundle again.")
        return self

    def positive_first(self, positive: str | None = None) -> tuple[str, ...]:
        """The labels. Of two, the first is the P of TP and FP, and the top of the scale."""
        return tuple(sorted(self.labels, key=lambda label: label != (positive or self.positive)))

    def stimuli(self) -> Iterator[Stimulus]:
        yield from self.items
        yield from self.examples.values()

    def image_names(self) -> set[str]:
        rows = (row for m in self.methods.values() for rows in m.rows.values() for row in rows)
        names = [*(stimulus.image for stimulus in self.stimuli()), *(r.get("image") for r in rows)]
        return {str(name) for name in names if name}


def library_versions(*libraries: str) -> dict[str, str]:
    return {"protostudy": __version__} | {name: metadata.version(name) for name in libraries}


def read_bundle(folder: StudyFolder) -> Bundle:
    command = "build" if folder.model_file.exists() else "import"
    remedy = f"Make the bundle with `protostudy {command} {folder.name}`."
    return load_json(folder.bundle / "bundle.json", Bundle, if_missing=remedy)


def write_bundle(
    folder: StudyFolder, bundle: Bundle, images: Mapping[str, Path] | None = None
) -> None:
    """Replace the study's bundle, or on failure leave it whole. `images` maps names to files."""
    with replacing(folder.bundle) as new:
        (new / "bundle.json").write_text(bundle.model_dump_json(exclude_none=True), "utf-8")
        for name in bundle.image_names():
            (new / "images").mkdir(exist_ok=True)
            shutil.copyfile((images or {})[name], new / "images" / name)

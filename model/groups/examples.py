"""The four ways to show a group, and the bundle that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from model.data.stimuli import identity
from model.groups.partition import Group
from model.groups.settings import GroupSettings
from model.mmd_critic import MMDCritic
from model.mmd_critic.kernels import Matrix, Rows
from protostudy.bundle import (
    Bundle,
    Example,
    Item,
    Method,
    Pick,
    Picks,
    Provenance,
    Stimulus,
)


@dataclass(frozen=True)
class Selection:
    """One group's examples, as rows of the collection."""

    prototypes: Rows
    criticisms: Rows
    """Criticisms of the first prototypes, which take the place of the last ones."""
    all: Rows
    random: list[Rows]


def select(
    vectors: Matrix, group: Group, gamma: float, settings: GroupSettings, rng: np.random.Generator
) -> Selection:
    pool, shown = group.pool, settings.examples
    plain = MMDCritic(shown, 0, gamma).fit(vectors[pool])
    criticised = MMDCritic(
        shown - settings.criticisms,
        settings.criticisms,
        gamma,
        regularization=settings.regularization,
        regions=settings.regions,
    ).fit(vectors[pool])
    return Selection(
        prototypes=pool[plain.prototypes_],
        criticisms=pool[criticised.criticisms_],
        all=rng.permutation(pool)[: settings.most_examples],
        random=[rng.choice(pool, shown, replace=False) for _ in range(settings.random_draws)],
    )


def member_id(stimulus: Stimulus) -> str:
    """An id that says nothing of the group, and stays the same from build to build."""
    return sha256(identity(stimulus).encode()).hexdigest()[:16]


def make_bundle(
    stimuli: Sequence[Stimulus],
    groups: Sequence[Group],
    selections: Sequence[Selection],
    note: str,
    provenance: Provenance,
) -> Bundle:
    examples: dict[str, Example] = {}

    def picks(rows: Rows, note: str = "") -> Picks:
        shown = {member_id(stimuli[row]): Example(**dict(stimuli[row])) for row in rows}
        examples.update(shown)
        return tuple(Pick(example=key, note=note or None) for key in shown)

    def with_criticisms(chosen: Selection) -> Picks:
        critics = picks(chosen.criticisms, note)
        ids = {pick.example for pick in critics}
        others = [pick for pick in picks(chosen.prototypes) if pick.example not in ids]
        return (*others[: len(chosen.prototypes) - len(critics)], *critics)

    by_group = {group.name: chosen for group, chosen in zip(groups, selections, strict=True)}
    methods = {
        "all": Method(groups={name: (picks(s.all),) for name, s in by_group.items()}),
        "prototypes": Method(groups={name: (picks(s.prototypes),) for name, s in by_group.items()}),
        "criticisms": Method(groups={name: (with_criticisms(s),) for name, s in by_group.items()}),
        "random": Method(
            groups={name: tuple(map(picks, s.random)) for name, s in by_group.items()}
        ),
    }
    sets: dict[str, tuple[str, ...]] = {}
    for group in groups:
        sets[group.set_name] = (*sets.get(group.set_name, ()), group.name)
    return Bundle(
        provenance=provenance,
        labels=tuple(by_group),
        group_sets=sets,
        examples=examples,
        items=tuple(
            Item(id=member_id(stimuli[row]), truth=group.name, **dict(stimuli[row]))
            for group in groups
            for row in group.items
        ),
        methods=methods,
    )

"""A condition: which advice is shown, when, and from which model."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, PrivateAttr, model_validator

from protostudy.advice import ADVICE_KINDS, BUILT_IN, method_advice
from protostudy.advice.base import Advice
from protostudy.bundle import Bundle, Item
from protostudy.design.short_keys import METHOD_PREFIX, HasShortKeys, expand_condition
from protostudy.helpers.money import WrittenMoney
from protostudy.helpers.schema import Name
from protostudy.helpers.variants import extended_by, one_of
from protostudy.timings import TIMINGS
from protostudy.trial import ModelText
from protostudy.trial.declared import Declared

Reveal = Annotated[str, one_of(name for name, timing in TIMINGS.items() if timing.offered)]
Level = Annotated[
    Name,
    BeforeValidator(lambda level: str(level).lower() if isinstance(level, int | float) else level),
]


@extended_by(kind.keys for kind in ADVICE_KINDS.values())
@extended_by(timing.keys for timing in TIMINGS.values())
class Condition(HasShortKeys):
    """What is shown beside each item. Participants never see the condition's name."""

    show: tuple[str, ...] = ()
    """The panels of advice, in order: the model's `prediction` and `confidence`, the bundle's
    methods, chats, what-if panels and widgets."""
    instructions: str = ""
    """Markdown that is shown before this condition's trials, and only there."""
    model: str | None = None
    """The name of a further model, whose answers are the items' columns `prediction:NAME` and
    `confidence:NAME`. If unset, the main model."""
    reveal: Reveal | None = None
    """When the advice appears: with the item (if unset), after a first answer without it, when the
    participant presses a button, or after `wait_seconds`."""
    factors: dict[Name, Level] = {}
    """This condition's level of each factor, such as `{ explanation = "none" }`."""
    bonus_per_correct: WrittenMoney | None = None
    """Paid for each correct answer under this condition, instead of `pay.bonus_per_correct`."""

    expand: ClassVar = expand_condition
    _declared: Mapping[str, tuple[type[Advice], Declared]] = PrivateAttr({})

    @model_validator(mode="after")
    def _panels_make_sense(self) -> Self:
        if len(set(self.show)) < len(self.show):
            raise ValueError("`show` names a panel twice. Remove the repeat.")
        if problems := [problem for timing in TIMINGS.values() for problem in timing.check(self)]:
            raise ValueError(" ".join(problems))
        if self.reveal and not self.gives_advice:
            raise ValueError("There is no advice to reveal. Set `show`, or remove `reveal`.")
        return self

    def use_declared(self, declared: Mapping[str, tuple[type[Advice], Declared]]) -> None:
        """The design hands over the kind and the table of each panel that it declares."""
        self._declared = {name: declared[name] for name in self.show if name in declared}

    @property
    def declared(self) -> dict[str, Declared]:
        """The table of each of its panels that has one."""
        return {name: table for name, (_, table) in self._declared.items()}

    @property
    def panels(self) -> list[tuple[str, type[Advice] | None]]:
        """Each panel's name and, unless it is one of the bundle's methods, its kind."""
        kinds = BUILT_IN | {name: kind for name, (kind, _) in self._declared.items()}
        return [(name.removeprefix(METHOD_PREFIX), kinds.get(name)) for name in self.show]

    @property
    def methods(self) -> list[str]:
        """The bundle's methods that it shows, or that one of its panels quotes."""
        shown = [name for name, kind in self.panels if kind is None]
        return [*shown, *(method for table in self.declared.values() for method in table.quoted)]

    def needs(self, panel: str) -> list[str]:
        """The model's outputs that every item must have for one of its panels."""
        kind, table = dict(self.panels)[panel], self.declared.get(panel)
        return [*(kind.needs if kind else ()), *(table.needs if table else ())]

    @property
    def gives_advice(self) -> bool:
        return bool(self.show)

    def advice(self, bundle: Bundle) -> list[Advice]:
        def panel(name: str, kind: type[Advice] | None) -> Advice:
            if not (kind and (table := self.declared.get(name))):
                return kind(name, bundle, self) if kind else method_advice(name, bundle, self)
            quoted = {method: method_advice(method, bundle, self) for method in table.quoted}
            return kind(name, bundle, table, quoted)

        return [panel(name, kind) for name, kind in self.panels]

    def model_text(self, item: Item, bundle: Bundle) -> ModelText | None:
        texts = (
            ModelText(each.source, each.passage(item), each.passage_format(item))
            for each in self.advice(bundle)
        )
        return next((found for found in texts if found.text), None)

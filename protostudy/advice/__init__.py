"""The panels that a condition can show with an item: one file for each kind."""

from protostudy.advice.base import Advice
from protostudy.bundle import Bundle, Method, Provenance
from protostudy.helpers.variants import discover

ADVICE_KINDS = discover(__name__, Advice)  # type: ignore[type-abstract]
BUILT_IN = {name: kind for name, kind in ADVICE_KINDS.items() if kind.built_in}
"""The panels that a condition shows by their own name."""
METHOD_KINDS = {
    name: kind for name, kind in ADVICE_KINDS.items() if not (kind.built_in or kind.table)
}
"""The kinds that a bundle's method can have."""


def method_advice(name: str, bundle: Bundle, condition: object = None) -> Advice:
    """One of the bundle's methods, as a condition shows it or else as it is shown by default."""
    kind = METHOD_KINDS[bundle.methods[name].kind]
    return kind(name, bundle, condition or (kind.keys and kind.keys()))


def advice_in_the_making(name: str, methods: dict[str, Method]) -> Advice:
    """To read and check a method's rows before there is a bundle. It may be `of` the others."""
    provenance = Provenance(data_hash="")
    bundle = Bundle(provenance=provenance, labels=(), examples={}, items=(), methods=methods)
    return method_advice(name, bundle)

"""The bundle's public names. They are defined in `protostudy.formats.bundle`."""

from protostudy.formats.bundle import (
    UNSURE,
    Bundle,
    Credit,
    Example,
    Item,
    Method,
    ModelOutput,
    Pick,
    Provenance,
    Stimulus,
    read_bundle,
    write_bundle,
)

__all__ = [
    "UNSURE",
    "Bundle",
    "Credit",
    "Example",
    "Item",
    "Method",
    "ModelOutput",
    "Pick",
    "Provenance",
    "Stimulus",
    "read_bundle",
    "write_bundle",
]

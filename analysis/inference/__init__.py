"""Tests of a difference between two conditions: one file for each. A report shows them all."""

from analysis.inference.base import SignificanceTest
from protostudy.errors import UserError, suggest
from protostudy.helpers.variants import discover

TESTS = {name: kind() for name, kind in discover(__name__, SignificanceTest).items()}  # type: ignore[type-abstract]


def find_test(name: str) -> SignificanceTest:
    if name not in TESTS:
        raise UserError(f"There is no test {name!r}.", remedy=suggest(name, TESTS))
    return TESTS[name]

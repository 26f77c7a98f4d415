"""The calibration benchmark's designs, on fewer runs."""

import pytest

from benchmarks import calibration
from benchmarks.calibration import STRATIFIED, UNSTRATIFIED, UNTIDY, crossed, rejected


@pytest.mark.parametrize("case", UNSTRATIFIED + STRATIFIED + UNTIDY, ids=lambda case: case.label)
def test_the_crossed_test_keeps_its_error_rate_and_its_power(case):
    assert rejected(case, crossed, effect=False, runs=4_000) <= calibration.MOST_FALSE_POSITIVES
    if case.reference_power:
        power = rejected(case, crossed, effect=True, runs=2_000)
        assert power == pytest.approx(case.reference_power, abs=calibration.POWER_TOLERANCE)


def test_independent_answers_mislead_where_the_two_way_bootstrap_does_not():
    case = UNSTRATIFIED[3]
    assert rejected(case, calibration.independent, effect=False, runs=300) > 20
    assert rejected(case, calibration.bootstrap("two-way"), effect=False, runs=300) < 5

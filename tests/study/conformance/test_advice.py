import pytest

from protostudy.advice import ADVICE_KINDS
from study.definition.snapshot import take_snapshot
from tests.study.conformance.suite import Case, TrialPartSuite, body, steps_of


class TestAdvice(TrialPartSuite):
    @pytest.fixture(params=ADVICE_KINDS)
    def variant(self, request):
        return ADVICE_KINDS[request.param]

    def test_its_case_shows_it_alone(self, variant, case):
        snapshot = take_snapshot(case.study(opened=False))
        condition = snapshot.settings.tasks[0].conditions["armtried"]
        assert list(map(type, condition.advice(snapshot.sample.bundle))) == [variant]
        assert variant.names_prediction == case.shows_prediction

    def test_before_the_advice_the_page_is_as_if_there_were_none(self, case):
        advised = take_snapshot(case.study(task={"answer_first": True}, opened=False))
        unadvised = take_snapshot(Case(case.task, {}, case.bundle).study(opened=False))
        for step in steps_of(advised):
            assert body(advised, step.replace(page="first")) == body(unadvised, step)
            assert body(advised, step) != body(unadvised, step)

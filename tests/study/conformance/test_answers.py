import pytest

from protostudy.answers import ANSWER_FORMATS
from protostudy.bundle import UNSURE
from protostudy.formats.codebook import CODEBOOK
from study.definition.snapshot import take_snapshot
from study.export import load_export
from study.pages.build import build_page
from tests.studies import Person
from tests.study.conformance.suite import TrialPartSuite, steps_of


class TestAnswerFormat(TrialPartSuite):
    @pytest.fixture(params=ANSWER_FORMATS)
    def variant(self, request):
        return ANSWER_FORMATS[request.param]

    @pytest.fixture(params=[0, 1])
    def accuracy(self, request):
        return request.param

    def test_it_stores_a_response_and_only_what_is_exported(self, variant, case):
        snapshot = take_snapshot(case.study(opened=False))
        answer = snapshot.settings.tasks[0].answer
        assert (type(answer), answer.kind) == (variant, variant.name)
        field = build_page(snapshot, steps_of(snapshot)[0]).fields[0]
        meanings = [option.meaning for option in field.options] or [{field.key: 1}]
        assert all(meaning.keys() <= CODEBOOK["responses"].keys() for meaning in meanings)
        assert (UNSURE in [meaning["response"] for meaning in meanings]) == answer.offers_unsure

    def test_its_attention_check_is_passed_by_the_answer_that_it_names(self, case, client):
        case.study(checks=[{}])
        Person(client).consent().finish()
        assert load_export("spam").checks["passed"].tolist() == ["1"]

    def test_an_answer_that_was_not_offered_is_asked_for_again(self, variant, case, client):
        case.study()
        person = Person(client).consent().until("Question 1")
        unoffered = ["<b>", "-1e999", *["-1e99"] * (not case.widget)]
        for sent in ("", " ", *(["x" * 2001] if variant.free_text else unoffered)):
            assert (person.send(answer=sent).page.status_code, person.heading) == (
                422,
                "Question 1 of 4",
            )

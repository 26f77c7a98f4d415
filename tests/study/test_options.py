"""An answer's options say what they stand for."""

import re

import pytest

from protostudy.errors import UserError
from study.definition.snapshot import take_snapshot
from study.preparation.check import check_study
from study.storage.connection import open_database
from tests.studies import DECISION, Person, make_study, text_bundle

BARE = ["Definitely", "Probably", "I have no idea", "Probably not", "Definitely not"]


def options(client):
    return re.findall(r"<span>(.*?)</span>", Person(client).consent().until("Question 1").text)


def test_the_scale_names_both_labels_with_the_positive_one_first(client):
    make_study(words={"labels": {"ham": "genuine"}})
    assert options(client) == [
        *("Definitely spam", "Probably spam", "I have no idea"),
        *("Probably genuine", "Definitely genuine"),
    ]


def test_a_yes_or_no_question_can_have_bare_options_which_make_another_version(client):
    named = take_snapshot(make_study(opened=False)).version
    assert take_snapshot(make_study(words={"scale": BARE})).version != named
    assert options(client) == BARE


def test_options_of_ones_own_must_be_five():
    with pytest.raises(UserError, match=r"words\.scale.*this has 4"):
        take_snapshot(make_study(opened=False, words={"scale": BARE[:4]}))


def warnings(question, **study):
    folder = make_study(opened=False, tasks=[DECISION | {"question": question}], **study)
    with open_database():
        return " ".join(map(str, check_study(folder).warnings))


@pytest.mark.parametrize(
    ("question", "clear"),
    [
        ("Is this Spam?", True),
        ("Which label fits?", False),
        ("Is this spam or not spam?", False),
        ("Is this not spam?", False),
    ],
)
def test_check_warns_of_bare_options_unless_the_question_names_their_label(question, clear):
    found = warnings(question, bundle=text_bundle(("not spam", "spam")), words={"scale": BARE})
    assert ("“Definitely” means “spam”" not in found) == clear


def test_check_warns_of_labels_that_are_codes_or_read_the_same():
    bundle = text_bundle(("0", "1"), "1")
    assert "call the labels '0', '1'" in warnings("Is this spam?", bundle=bundle)
    assert not warnings("Is this a 0 or a 1?", bundle=bundle)
    assert "read the same" in warnings("Spam?", bundle=bundle, words={"labels": {"0": "1"}})

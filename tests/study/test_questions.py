"""Further questions: where they stand, tick boxes, and "Other" with a box."""

from protostudy.design.questions import TrialQuestion


def asked(**settings):
    given = {"name": "why", "kind": "choice", "question": "Why?", "options": ("Tone", "Facts")}
    return TrialQuestion(**given | settings)


def test_a_question_stands_below_the_main_answer_unless_it_is_asked_before():
    assert not asked().field("q1", "why").above
    assert asked(when="before").field("q1", "why").above


def test_the_values_of_a_question_are_what_its_options_store():
    assert asked().values == ("Tone", "Facts")
    assert asked(kind="scale").values == (1, 2)

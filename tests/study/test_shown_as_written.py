"""A stimulus keeps its spaces, lines and direction wherever it is shown."""

import pytest

from protostudy.tasks.counterfactual import _boxed, _pieces
from tests.browsing import assert_accessible
from tests.studies import DECISION, Person, edited_bundle, make_study, with_rows
from tests.study.looking import PHONE, first_question, fits
from tests.support import command

CODE = "for k in range({}):\n    total += weights[k] * values[k] + offsets[k]  # wide\n\treturn"
POST = "@noor  وصل الطلب {} متأخرا!"
LOOKS = """(root, word) => [...root.querySelectorAll("p, td, th")]
  .filter((part) => part.textContent.includes(word))
  .map((part) => part.querySelector(".written:last-child") ?? part)
  .map((part) => [part.innerText, getComputedStyle(part).direction])"""


def study_of(text, **settings):
    """Each text is an item's, an edited copy's, an example's, a record's, a bar's or prose."""
    added = {"marks": ("highlights", [{"start": 0, "end": 3, "score": 1}])}
    added["why"] = ("prose", [{"text": text.format(1)}])
    conditions = {"only": {"show": ["marks", "nearest", "shap", "why"]}}
    task = DECISION | {"kind": "counterfactual", "conditions": conditions}
    return make_study(bundle=with_rows(edited_bundle(text), **added), tasks=[task], **settings)


@pytest.mark.parametrize(
    ("text", "kept", "direction"), [(CODE, ":\n    total", "ltr"), (POST, "  وصل", "rtl")]
)
def test_on_a_phone_and_in_the_ethics_document(browser, site, text, kept, direction):
    folder = study_of(text, language="ar")
    page = first_question(browser, site, PHONE)
    on_the_page = page.locator("form").evaluate(LOOKS, kept.split()[-1])
    assert fits(page)
    assert_accessible(page)
    command("ethics", "spam")
    page.goto((folder.path / "ethics.html").as_uri())
    in_the_document = page.locator("#stimuli").evaluate(LOOKS, kept.split()[-1])
    page.context.close()
    for looks in (on_the_page, in_the_document):
        assert len(looks) > 10
        assert {(kept in shown, runs) for shown, runs in looks} == {(True, direction)}


@pytest.mark.parametrize(
    ("original", "copy", "boxed"),
    [
        ("if a:\n    b\nc", "if a:\n    b\n    c", "if a:\n    b\n[    ]c"),
        ("if a:\n    b\n    c", "if a:\n    b\nc", "if a:\n    b\n[]c"),
        ("a\nb c", "a\nnew line\nb  d", "a\n[new line]\nb  [d]"),
        ("खाना अच्छी है", "खाना अच्छा है", "खाना [अच्छा] है"),
        ("ฉันชอบดีมาก", "ฉันไม่ชอบดูมาก", "ฉัน[ไม่]ชอบ[ดู]มาก"),
        ("很好看 👍🏻", "很难看 👍🏿", "很[难]看 [👍🏿]"),
    ],
)
def test_an_edit_is_boxed_with_its_indentation_and_its_vowel_signs(original, copy, boxed):
    assert "".join(f"[{text}]" if new else text for text, new in _pieces(original, copy)) == boxed


def test_an_edit_of_markdown_is_boxed_in_what_is_rendered():
    boxed = _boxed(_pieces("It is **very bad**.", "It is **very good**."))
    assert boxed == "<p>It is <strong>very <ins>good</ins></strong>.</p>\n"


def test_a_browser_may_translate_the_consent_form_and_nothing_after_it(client):
    make_study()
    person = Person(client)
    assert "translate" not in person.text
    person.consent().until("Question 1")
    assert '<main translate="no">' in person.text
    assert '<meta name="google" content="notranslate">' in person.text

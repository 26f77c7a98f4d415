"""What honest people do raises no flag, and what the flags are for still does."""

import pytest

from study.export import load_export
from tests.studies import DECISION, REMARK, Person, make_study, prose_bundle

SENTENCE = "I thought that most of the messages looked like advertising."
JAPANESE = "このメッセージは広告のように見えたので迷惑メールだと思いました。" * 3
LEAVE = """() => {
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


@pytest.fixture
def page(browser, client, site):
    """A page with one box for text, and a link."""
    make_study(questions=[REMARK])
    person = Person(client).consent().until(REMARK["question"])
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site + person.page.url.path)
        page.locator("textarea").click()
        yield page


def sent(page, name):
    return int(page.evaluate("name => new FormData(document.forms[0]).get(name)", name))


def untyped(page):
    return max(0, len(page.locator("textarea").input_value()) - sent(page, "typed"))


def compose(page, text):
    """As an input method or dictation does: shown as provisional, and then committed."""
    devtools, end = page.context.new_cdp_session(page), len(text)
    devtools.send(
        "Input.imeSetComposition", {"text": text, "selectionStart": end, "selectionEnd": end}
    )
    page.keyboard.insert_text(text)


def test_swiped_suggested_composed_and_dictated_text_is_typed_and_a_programs_is_not(page):
    for stroke in (
        "responsibilities ",
        "Donaudampfschifffahrtsgesellschaftskapitän ",
        "looking forward to hearing ",
        "我觉得这条消息看起来很像广告所以我认为它是垃圾邮件",
        "ฉันคิดว่าข้อความนี้เป็นโฆษณา",
    ):
        page.keyboard.insert_text(stroke)
        assert untyped(page) == 0, stroke
    for composed in (JAPANESE, SENTENCE):
        compose(page, composed)
        assert untyped(page) == 0, composed
    page.keyboard.insert_text(SENTENCE)
    page.keyboard.insert_text(JAPANESE)
    assert untyped(page) == len(SENTENCE + JAPANESE)


def test_moving_ones_own_words_is_no_paste_and_bringing_in_others_is(page):
    page.keyboard.type("My own words")
    for keys in ("a", "x", "v"):
        page.keyboard.press(f"ControlOrMeta+{keys}")
    assert page.locator("textarea").input_value() == "My own words"
    assert (sent(page, "pastes"), sent(page, "copies"), untyped(page)) == (0, 0, 0)

    page.locator("h1").click()
    page.keyboard.press("ControlOrMeta+c")
    page.locator(".study-title").evaluate("title => title.textContent = 'lab@example.org'")
    page.locator(".study-title").select_text()
    page.keyboard.press("ControlOrMeta+c")
    assert sent(page, "copies") == 0
    page.locator("h1").select_text()
    for keys in ("c", "v"):
        page.keyboard.press(f"ControlOrMeta+{keys}")
    assert (sent(page, "pastes"), sent(page, "copies")) == (0, 1)
    typed = sent(page, "typed")
    page.locator("textarea").press("ControlOrMeta+v")
    assert "A few questions" in page.locator("textarea").input_value()
    assert (sent(page, "pastes"), sent(page, "typed")) == (1, typed)


def test_neither_a_reload_nor_reading_a_link_of_the_page_is_leaving_it(page):
    page.reload()
    page.evaluate(LEAVE)
    assert sent(page, "tab_leaves") == 1
    page.clock.install()
    page.get_by_role("link").first.click(button="middle")
    for _ in range(2):
        page.clock.run_for(10_000)
        page.evaluate(LEAVE)
    assert sent(page, "tab_leaves") == 1


def test_leaving_counts_only_where_something_is_asked(client):
    make_study(tasks=[DECISION | {"break_every": 1, "instructions": "Read on.", "practice": 1}])
    for on_questions in (0, 1):
        person = Person(client).consent()
        while person.under_way:
            leaves = on_questions if 'type="radio"' in person.text else 3
            person.send(tab_leaves=leaves, presses=1, seconds=5)
    found = load_export("spam").participants[["tab_leaves", "flags"]].to_numpy().tolist()
    assert found == [["0", ""], ["5", "left_tab"]]


def test_quoting_the_item_in_a_draft_raises_no_flag_and_survives_a_reload(browser, client, site):
    task = DECISION | {"kind": "editing", "conditions": {"one": {"show": ["alpha"]}}}
    make_study(bundle=prose_bundle("A report of some length, number {}"), tasks=[task])
    person = Person(client).consent().until("Question 1")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site + person.page.url.path)
        draft, item = page.input_value("textarea"), page.inner_text(".item p")
        page.locator(".item p").select_text()
        page.keyboard.press("ControlOrMeta+c")
        page.focus("textarea")
        page.keyboard.press("ControlOrMeta+v")
        page.reload()
        assert page.input_value("textarea").replace(item, "").strip() == draft
        assert len(page.input_value("textarea")) > len(draft)
        assert (sent(page, "copies"), sent(page, "pastes"), untyped(page)) == (0, 0, 0)

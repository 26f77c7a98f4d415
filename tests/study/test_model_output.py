"""Real model output, from a table to the page, the export and the ethics document."""

import json
import re

import pandas as pd
import pytest

from protostudy.advice import method_advice
from protostudy.bundle import read_bundle
from protostudy.folders import StudyFolder
from study.definition.snapshot import take_snapshot
from study.export import load_export
from tests.browsing import assert_accessible, click, count
from tests.studies import DECISION, Person, make_study
from tests.study.looking import address_of_first, fits, go_on
from tests.support import command

ANSWER = r"""Use the **quadratic formula**[^1], which costs $5 and $6 less:
\[
x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a} = \frac{-3 \pm \sqrt{9 + 40}}{2}
= \frac{-3 \pm 7}{2} \in \{2, -5\}
\]
So $x = 2$, as [this page](https://a.invalid) says. <script>alert(1)</script>

```python
def roots(a, b, c):  # Both, whether or not they are real numbers.
    return [(-b + sign * (b * b - 4 * a * c) ** 0.5) / (2 * a) for sign in (1, -1)], "done"
```

| Coefficient | Meaning | Substitution | Discriminant | Verification |
|---|---|---|---|---|
| $a$ | Leading | 1 | 49 | Unnecessary |

[^1]: Known to Brahmagupta."""
THOUGHT = "<think>\nPerhaps $b^2 - 4ac$ is **positive**.\n</think>\n\n"
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Solve $x^2 + 3x = 10$."},
]
OPTIONS = ["$|x| = 2$", "```python\nprint(roots(1, 3, -10))\n```", "None"]


def span(word, score, text=THOUGHT + ANSWER):
    start = text.index(word)
    marks = {"method": "doubt", "kind": "highlights", "of": "own", "score": score}
    return marks | {"start": start, "end": start + len(word)}


PROSE = {"method": "own", "kind": "prose", "text": THOUGHT + ANSWER}
ROWS = [PROSE, span("quadratic formula**[^1], which", 0.9), span("x = 2", 0.2), span("def r", 0.5)]


@pytest.fixture
def imported(instance, tmp_path):
    folder = StudyFolder.named("spam")
    folder.path.mkdir(parents=True)

    def run(item=None, rows=ROWS, options=("--format", "markdown"), fails=False, suffix="jsonl"):
        usual = {"dialogue": MESSAGES, "options": OPTIONS, "truth": OPTIONS[0]}
        items = [
            usual | {"id": f"i{n}", "prediction": OPTIONS[n % 2]} | (item or {}) for n in range(8)
        ]
        save = {
            "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
            "csv": lambda table, path: table.to_csv(path, index=False),
            "parquet": pd.DataFrame.to_parquet,
        }[suffix]
        save(pd.DataFrame(items), path := tmp_path / f"items.{suffix}")
        advice = pd.DataFrame([row | {"item": each["id"]} for each in items for row in rows])
        advice.to_csv(tmp_path / "advice.csv", index=False)
        tables = ["--items", path, "--explanations", tmp_path / "advice.csv"]
        run.said = " ".join(command("import", "spam", *tables, *options, fails=fails).split())
        return run.said if fails else read_bundle(folder)

    return run


def study_of(bundle, *show, **task):
    conditions = {"only": {"show": list(show)}}
    return make_study(bundle=bundle, tasks=[DECISION | {"conditions": conditions} | task])


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_dialogue_is_read_from_a_real_list_and_is_what_a_prompt_gets(imported, suffix):
    item = imported({"options": json.dumps(OPTIONS)}, suffix=suffix).items[0]
    assert item.written == "system: Be brief.\n\nuser: Solve $x^2 + 3x = 10$."
    assert (item.text, item.format, list(item.options)) == (None, "markdown", OPTIONS)


def test_so_are_sharegpt_s_messages_and_openai_s_parts_and_calls(imported):
    messages = [
        {"from": "system", "value": ""},
        {"from": "human", "value": "Hi"},
        {"from": "gpt", "value": "Yes?"},
        {"role": "Dr Noor", "content": [{"type": "text", "text": "Add."}]},
        {"role": "assistant", "tool_calls": [{"function": {"name": "add", "arguments": "1"}}]},
    ]
    turns = imported({"dialogue": {"conversations": messages}}).items[0].dialogue
    assert [f"{turn.speaker}: {turn.text}" for turn in turns] == [
        *("user: Hi", "assistant: Yes?", "Dr Noor: Add.", "assistant: add(1)")
    ]


def test_a_leading_thought_is_reasoning_and_highlights_count_in_the_cell(imported):
    bundle = imported()
    item, marks = bundle.items[0], method_advice("doubt", bundle)
    (row,) = bundle.methods["own"].rows[item.id]
    assert row["reasoning"] == "Perhaps $b^2 - 4ac$ is **positive**."
    assert marks.passage(item) == method_advice("own", bundle).passage(item) == ANSWER
    assert [ANSWER[s.start : s.end] for s in marks.rows(item)][1:] == ["x = 2", "def r"]
    assert not marks.marks_text


def test_reasoning_has_100_000_characters_at_most(imported):
    row = PROSE | {"text": "Yes.", "reasoning": "x" * 100_000}
    assert len(imported(rows=[row]).methods["own"].rows["i0"][0]["reasoning"]) == 100_000
    said = imported(rows=[row | {"reasoning": "x" * 100_001}], fails=True)
    assert "reasoning has 100,001 characters. Shorten it to 100,000." in said


@pytest.mark.parametrize(
    ("item", "rows", "message"),
    [
        ({"format": "html"}, ROWS, "There is no format 'html'."),
        ({"dialogue": "A: Hi"}, ROWS, "The dialogue is not JSON"),
        ({"dialogue": [{"content": "Hi"}]}, ROWS, "Message 1 of the dialogue has no role."),
        ({"dialogue": [{"role": "user", "content": [{"image_url": "a"}]}]}, ROWS, "not all text"),
        ({"dialogue": MESSAGES * 101}, ROWS, "has 202 messages. Keep 200 at most."),
        ({}, [PROSE | {"text": "<think>Cut off"}], "has reasoning and no answer."),
        ({}, [PROSE, PROSE | {"text": "More.", "format": "text"}], "rows of two formats."),
        ({}, [PROSE, span("Perhaps", 1)], "The span is in the reasoning"),
        ({}, [PROSE, span("Use", 1) | {"of": "owl"}], "no method of prose named 'owl'."),
        ({}, [PROSE, PROSE | {"text": "More."}, span("Use", 1)], "'own' has 2 rows for item"),
        ({}, [*ROWS, span("Use", 1) | {"of": ""}], "The rows of method 'doubt' differ in `of`."),
        ({}, [PROSE | {"of": "own"}], "Only highlights"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_its_line(imported, item, rows, message):
    assert re.search(rf"line \d+: .*{re.escape(message)}", imported(item, rows, fails=True))


def test_without_a_format_nothing_changes_and_import_says_so(imported, client):
    study_of(imported(rows=[PROSE], options=()), "own")
    assert imported.said.count("Texts without a format have code or maths: 8, from line") == 2
    page = Person(client).consent().until("Question 1").text
    assert "Solve $x^2 + 3x = 10$." in page and "<think>" in page and "<strong>positive" in page
    assert "<math" not in page


def test_prose_whose_format_is_text_is_shown_verbatim(imported, client):
    study_of(imported(rows=[PROSE | {"format": "text"}]), "own")
    assert THOUGHT + ANSWER in Person(client).consent().until("Question 1").text


def test_an_item_in_markdown_can_have_highlights(imported, client):
    text = "Is **this** so?"
    study_of(imported({"text": text}, [span("this** so", -1, text) | {"of": ""}]), "doubt")
    page = Person(client).consent().until("Question 1").text
    mark = '<mark class="against strength-3">'
    assert f'Is <strong>{mark}this</mark></strong>{mark} so</mark><span class="spoken">' in page
    assert page.count('class="spoken"') == 1 and "Be brief." in page


def test_options_are_rendered_also_in_the_prediction_and_the_feedback(imported, client):
    study_of(imported(), "prediction", practice=1)
    person = Person(client).consent().until("Practice 1")
    for page in (person.text, person.send(answer="2").text):
        assert not re.search(r"\$\|x|```", re.sub(r'aria-label="[^"]*"', "", page))
    notice = re.search(r'(?s)role="status">(.*?)<div class="shown"', person.text)[1]
    assert "<mo" in notice and '"code-name">print<' in notice


def test_on_a_phone_it_fits_and_only_unfolding_and_real_links_are_logged(imported, phone, site):
    study_of(imported(), "own", "doubt")
    phone.goto(address_of_first("item", site))
    ids = phone.evaluate("[...document.querySelectorAll('[id]')].map((part) => part.id)")
    assert len(set(ids)) == len(ids) >= 4 and not re.search("own|doubt", " ".join(ids))
    assert not count(phone, "details[open], main script, main [style]")
    assert phone.inner_text(".key").split("\n") == [
        *("Highlighted words", "A thicker line is a stronger mark.")
    ]
    for expected in (1, 0, 1):
        click(phone, ".highlights summary")
        phone.wait_for_function("new Promise((done) => setTimeout(() => done(true)))")
        assert count(phone, ".reasoning[open]") == expected
    click(phone, ".highlights [role=doc-noteref]")
    assert count(phone, ".highlights .footnote:target") == 1
    assert phone.evaluate("document.fonts.load('1em Maths').then((fonts) => fonts.length)") == 1
    assert fits(phone)
    assert_accessible(phone)
    click(phone, ".option", "None")
    go_on(phone)
    export = load_export("spam")
    assert export.events[["panel", "event"]].to_numpy().tolist() == [["doubt", "unfold"]] * 2
    assert export.responses["clicks"].tolist() == ["0"]


def test_reasoning_in_an_item_or_its_dialogue_is_folded_and_logged(imported, phone, site):
    said = {"role": "assistant", "content": "With no opening tag.\n</think>\nTwo."}
    bundle = imported({"text": f"{THOUGHT}It is 2.", "dialogue": [said]}, rows=[PROSE])
    assert "--quoting" not in imported.said
    study_of(bundle, "own")
    phone.goto(address_of_first("item", site))
    assert not re.search("think|Perhaps|opening", phone.inner_text(".item"))
    for summary in (".item > details summary", ".dialogue summary", ".passage summary"):
        click(phone, summary)
    assert re.search("(?s)Perhaps.*It is 2.*opening.*Two", phone.inner_text(".item"))
    click(phone, ".option", "None")
    go_on(phone)
    assert load_export("spam").events["panel"].tolist() == ["item", "item", "own"]


def test_a_study_of_highlights_alone_keeps_their_text_and_documents_it(imported, app):
    folder = study_of(imported({"draft": "A first draft."}), "doubt")
    assert list(take_snapshot(folder).sample.bundle.methods) == ["doubt", "own"]
    command("simulate", "spam", "--participants", 4)
    assert "unfold" in set(load_export("spam", "simulated").events["event"])
    command("ethics", "spam")
    document = (folder.path / "ethics.html").read_text("utf-8")
    assert "with its reasoning folded above it, marked with unsigned highlights" in document
    stimuli = document.partition('id="stimuli"')[2]
    for shown in ('"reasoning" open', "<strong>positive", "Be brief.", "A first draft.", "<math"):
        assert shown in stimuli
    ids = re.findall(r' id="(.*?)"', document)
    assert len(set(ids)) == len(ids)

import re

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from protostudy.bundle import Example, Method
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import read_toml
from study.definition.snapshot import take_snapshot
from study.preparation.check import check_study
from study.preparation.check.wording import PAGE_VARIABLES
from study.preparation.freeze import freeze_study
from study.preparation.starter import write_starter
from study.storage.connection import open_database
from study.storage.tables import Study, db
from tests.studies import DECISION, GROUPING, QUIZ, Person, group_bundle, make_study, text_bundle
from tests.support import command


def check(folder):
    """Errors and warnings, as text without the folder's path."""
    with open_database():
        found = check_study(folder)
    return tuple(
        [str(problem).replace(f"{folder.path}/", "") for problem in problems]
        for problems in (found.errors, found.warnings)
    )


def draft(**keys):
    return make_study(opened=False, **keys)


def places(problems):
    return [problem.partition(": ")[0].removeprefix("study.toml, ") for problem in problems]


def leaky_bundle():
    bundle = text_bundle()
    twin = Example(text=" MESSAGE  0", label="ham")
    return bundle.model_copy(update={"examples": bundle.examples | {"e0": twin}})


def test_a_sound_study_has_no_findings_and_checking_stores_nothing():
    assert check(draft()) == ([], [])
    with open_database():
        assert db.session.get(Study, "spam") is None


def test_the_command_reports_every_problem_at_once():
    conditions = {"a": {"examples": "nerest"}, "b": {"exampels": "nearest"}}
    folder = draft(
        bundle=leaky_bundle(),
        quiz_trys=2,
        seed=-1,
        reward="0.50 USD",
        items={"count": 400},
        tasks=[DECISION | {"conditions": conditions}],
        recruiters={"prolific": {}},
        analysis={"contrasts": [{"a": "a", "b": "c"}, {"a": "a", "b": "b", "outcome": "acuracy"}]},
    )
    (folder.pages / "consent.md").write_text("Hello.\nWrite to [CONTACT ADDRESS].")
    (folder.pages / "debrief.md").unlink()
    output = command("check", "spam", fails=True)
    for expected in [
        r"Error: .*quiz_trys: .*Did you mean 'quiz_tries'",
        r"Error: .*conditions.b.exampels: .*Did you mean 'examples'",
        r"Error: .*seed: ",
        r"Error: .*No condition is 'c'",
        r"Error: .*no method 'nerest'. Did you mean 'nearest'",
        r"Error: .*Stratum 'TP' needs 100 items and has 6",
        r"Error: .*debrief.md: There is no such file",
        r"Warning: .*among its own examples: 'item0'",
        r"Warning: .*consent.md, line 2: .*\[CONTACT ADDRESS\]",
        r"Warning: .*recruiters.prolific.completion_code: This is missing",
        r"Warning: .*3.00 USD an hour, under the target of 10.00 USD. Pay at least 1.67 USD",
        r"Warning: .*under Prolific's minimum of 8.00 USD. Pay at least 1.34 USD",
        r"Error: .*contrasts\[2\].outcome: .*Did you mean 'accuracy'",
    ]:
        assert len(re.findall(expected, output)) == 1, f"{expected}\n{output}"


def test_open_refuses_errors_and_only_prints_warnings():
    draft(items={"count": 400}, reward="0.50 USD")
    assert "needs 100 items" in command("open", "spam", fails=True)
    draft(reward="0.50 USD")
    assert "spam can run, with 1 warning." in command("check", "spam")
    output = command("open", "spam")
    assert "low pay" in output
    assert "spam is open" in output


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"reward": 2, "pay": {"screen_out": "0.20 EUR"}}, "reward"),
        ({"minutes": "ten"}, "minutes"),
        ({"items": {"count": 4, "min_words": -1}}, "items.min_words"),
        ({"items": {"count": 0}}, "items.count"),
        (
            {"recruiters": {"prolific": {"completion_code": 5}}},
            "recruiters.prolific.completion_code",
        ),
        (
            {"recruiters": {"prolific": {"completon_code": "A"}}},
            "recruiters.prolific.completon_code",
        ),
        ({"tasks": [DECISION | {"kind": "simulation"}]}, "tasks[1]"),
        ({"tasks": 3}, "tasks"),
        ({"quiz": [QUIZ[0] | {"options": 4}]}, "quiz[1].options"),
    ],
)
def test_one_mistake_is_one_finding(keys, place):
    plan = {"contrasts": [{"a": "armplain", "b": "armadvised"}]}
    errors, warnings = check(draft(analysis=plan, **keys))
    assert (places(errors), warnings) == ([place], [])


@pytest.mark.parametrize("written", [{"kind": "groupin"}, {"knd": "grouping"}])
def test_a_mistaken_kind_is_not_also_held_against_the_bundle(written):
    task = {key: value for key, value in GROUPING.items() if key != "kind"} | written
    errors, _ = check(draft(bundle=group_bundle()[0], tasks=[task]))
    assert places(errors) == [f"tasks[1].{next(iter(written))}"]


def task_with(condition=None, **keys):
    return {"tasks": [DECISION | {"conditions": {"c": condition or {}}} | keys]}


def unpredicted_bundle():
    bundle = text_bundle(labels=tuple("abc"), positive=None)
    items = tuple(item.model_copy(update={"prediction": None}) for item in bundle.items)
    return bundle.model_copy(update={"items": items})


def bundle_with(**methods):
    bundle = text_bundle()
    return bundle.model_copy(update={"methods": bundle.methods | methods})


@pytest.mark.parametrize(
    ("keys", "bundle", "expected"),
    [
        (
            task_with({"show": ["predicton"]}),
            None,
            "c.show: The bundle has no method 'predicton'. Did you mean 'prediction'?",
        ),
        (task_with({"show": ["nearest"], "prediction": True}), None, "`show` lists every panel"),
        (task_with({"show": ["nearest", "nearest"]}), None, "names a panel twice"),
        (task_with({"show": "nearest"}), None, "c.show: A list belongs here"),
        (task_with({"show": ["prediction"]}, kind="simulation"), None, "shows the prediction"),
        (
            task_with({"show": ["prediction"]}),
            bundle_with(prediction=Method()),
            "is both a built-in",
        ),
        (
            task_with({"show": ["odd"]}),
            bundle_with(odd=Method(kind="odd")),
            "no advice of kind 'odd'",
        ),
        (
            task_with({"prediction": True}),
            unpredicted_bundle(),
            "c.prediction: This shows the model",
        ),
        (task_with(kind="simulation"), unpredicted_bundle(), "kind: A simulation task needs the"),
        (task_with(answer={"kind": "five_point"}), unpredicted_bundle(), "and there are 3"),
        (task_with(answer={"kind": "choise"}), None, "answer: There is no answer of kind 'choise'"),
        (task_with(answer="choice"), None, "answer: Name the format in a table"),
        (
            task_with(answer={"kind": "choice", "unsur": True}),
            None,
            "answer.unsur: This key is unk",
        ),
        ({"analysis": {"test": "bootsrap"}}, None, "analysis.test: There is no test 'bootsrap'"),
    ],
)
def test_parts_that_do_not_fit_together_are_one_error(keys, bundle, expected):
    [error], _ = check(draft(bundle=bundle, **keys))
    assert expected in error


def test_grouping_needs_a_method_that_explains_groups():
    bundle = group_bundle()[0]
    picks = {item.id: bundle.methods["few"].groups[item.truth][0] for item in bundle.items}
    bundle = bundle.model_copy(update={"methods": bundle.methods | {"few": Method(items=picks)}})
    [error], _ = check(draft(bundle=bundle, tasks=[GROUPING]))
    assert "armfew.examples: The method 'few' explains single items, and not groups." in error


def test_a_method_named_like_a_built_in_panel_is_still_shown_by_examples(client):
    bundle = bundle_with(prediction=text_bundle().methods["nearest"])
    make_study(bundle=bundle, **task_with({"examples": "prediction"}))
    page = Person(client).consent().until("Question 1").text
    assert ("Message example" in page, "The model’s answer" in page) == (True, False)


def test_a_missing_key_or_a_broken_condition_hides_nothing_beside_it():
    task = {"name": "t", "conditions": {"a": 1, "b": {"examples": "nerest"}}}
    errors, _ = check(draft(tasks=[task], analysis={"contrasts": [{"a": "a", "b": "c"}]}))
    assert places(errors) == [
        "tasks[1].question",
        "tasks[1].conditions.a",
        "study.toml",
        "tasks[1].conditions.b.examples",
    ]
    assert "No condition is 'c'" in errors[2]


def test_a_broken_task_does_not_renumber_the_next():
    second = {"name": "second", "question": "?", "conditions": {"c": {"examples": "absent"}}}
    errors, _ = check(draft(tasks=[DECISION | {"kind": "simulation"}, second]))
    assert places(errors) == ["tasks[1]", "tasks[2].conditions.c.examples"]


def test_unreadable_settings_do_not_hide_the_other_files():
    folder = draft()
    folder.study_file.write_text("title = ")
    (folder.bundle / "bundle.json").unlink()
    (folder.pages / "consent.md").write_text("TODO")
    errors, warnings = check(folder)
    assert places(errors) == ["study.toml", "bundle/bundle.json"]
    assert places(warnings) == ["pages/consent.md, line 1"]


def locations(value, at=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*at, key)
            yield from locations(inner, (*at, key))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.data())
def test_there_are_errors_exactly_when_the_study_cannot_run(app, data):
    plan = {"contrasts": [{"a": "armplain", "b": "armadvised"}]}
    folder = draft(quiz=QUIZ, checks=[{}], analysis=plan, recruiters={"link": {}}, pay={})
    written = read_toml(folder.study_file)
    for _ in range(data.draw(st.integers(1, 4))):
        *around, key = data.draw(st.sampled_from(list(locations(written))))
        holder = written
        for part in around:
            holder = holder[part]
        change = data.draw(st.sampled_from(["remove", "misspell", -1, "x!", True, [], [1], {}]))
        if change == "remove":
            del holder[key]
        elif change == "misspell" and isinstance(key, str):
            holder[f"{key}x"] = holder.pop(key)
        else:
            holder[key] = change.copy() if isinstance(change, list | dict) else change
    folder.study_file.write_text(tomli_w.dumps(written))
    try:
        runs = bool(take_snapshot(folder))
    except UserError:
        runs = False
    with app.app_context():
        assert runs == (not check_study(folder).errors)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"title": "About {{ minutes }}"}, "title: Nothing fills the variable {{ minutes }}"),
        ({"tasks": [DECISION | {"instructions": "{{ itmes }}"}]}, "Did you mean 'items'?"),
        ({"words": {"progress": "{{ number }}/{{ totl }}"}}, "Did you mean 'total'?"),
        ({"words": {"labels": {"spma": "Junk"}}}, "words.labels.spma: The bundle has no label"),
        ({"pay": {"fee_percent": {"prolfic": 20}}}, "Did you mean 'prolific'?"),
        ({"pay": {"target_hourly": "12.01 USD"}}, "Pay at least 2.01 USD."),
        ({"bar_participants_of": ["spam", "spam0"]}, "no study 'spam0'"),
        ({"recruiters": {"sona": {}}}, "recruiters.sona.credit_url: This is missing"),
        ({"words": {"summary": "{{ minuts }} minutes"}}, "mean 'minutes'?"),
        (
            {"recruiters": {"prolific": {"completion_code": "A1"}}, "quiz": QUIZ, "quiz_tries": 1},
            "quiz_tries: Prolific requires at least 2 tries",
        ),
    ],
)
def test_each_warning(keys, expected):
    errors, [warning] = check(draft(**keys))
    assert not errors
    assert expected in warning


def test_links_and_working_variables_are_not_leftovers():
    folder = draft(pay={"target_hourly": "12.00 USD"})
    assert set(PAGE_VARIABLES) == set(take_snapshot(folder).variables)
    text = "[GDPR](https://eu.test), [IRB][IRB], [x], {{reward}}\n\n[IRB]: https://irb.test"
    (folder.pages / "consent.md").write_text(text)
    assert check(folder) == ([], [])


def test_each_example_value_and_placeholder_of_a_starter_is_caught():
    folder = StudyFolder.named("mine")
    write_starter(folder, "own")
    text = folder.study_file.read_text()
    start = text.index("[recruiters.link]")
    uncommented = re.sub(r"^# (\[|\w+ = )", r"\1", text[start:], flags=re.MULTILINE)
    folder.study_file.write_text(text[:start] + uncommented)
    _, warnings = check(folder)
    assert sum("placeholder" in warning for warning in warnings) == 3
    assert set(places(warning for warning in warnings if "example value" in warning)) >= {
        "recruiters.prolific.completion_code",
        "recruiters.prolific.early.declined",
        "recruiters.prolific.early.failed_quiz",
        "recruiters.connect.completion_url",
        "recruiters.sona.credit_url",
    }


def test_a_missing_picture_is_an_error_and_an_item_in_its_group_a_warning(tmp_path):
    bundle, images = group_bundle(tmp_path)
    twin = Example(image=bundle.items[0].image, label="cluster0")
    bundle = bundle.model_copy(update={"examples": bundle.examples | {"cluster0-5": twin}})
    folder = draft(bundle=bundle, images=images, tasks=[GROUPING])
    (folder.bundle / "images" / twin.image).unlink()
    [error], [warning] = check(folder)
    assert twin.image in error
    assert "method 'all': An item is among its own examples: 'item0-0'" in warning


def test_a_change_of_version_is_announced_only_when_it_strands_live_participants(client):
    make_study()
    assert check(draft(seed=1)) == ([], [])
    Person(client).consent()
    assert check(draft(per_condition=9)) == ([], [])
    _, [warning] = check(draft(seed=1))
    assert "opening starts version" in warning


def test_a_departure_from_the_frozen_design_is_announced():
    with open_database():
        freeze_study(draft())
    _, [warning] = check(draft(per_condition=9))
    assert "frozen in: per_condition." in warning

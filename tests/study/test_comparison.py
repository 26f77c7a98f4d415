"""Two methods side by side: what is shown, how it is balanced, and what is stored."""

import re
from collections import Counter
from itertools import combinations, permutations
from random import Random

import pytest

from protostudy.sources import SOURCES
from protostudy.sources.base import Share
from study.definition.snapshot import take_snapshot
from study.export import load_export
from study.pages.sequence import arm_steps
from tests.researcher import Researcher, set_password
from tests.studies import Person, make_study, prose_bundle, rich_bundle
from tests.support import command, on_both_databases

METHODS = ["alpha", "beta", "gamma"]


def comparison(show=METHODS, bundle=None, task=(), condition=(), **settings):
    conditions = {"all": {"show": show, **dict(condition)}}
    usual = {"name": "better", "kind": "comparison", "question": "Which?", "conditions": conditions}
    return make_study(bundle=bundle or prose_bundle(), tasks=[usual | dict(task)], **settings)


def uneven(counts):
    return max(counts) - min(counts)


@pytest.mark.parametrize("count", range(2, 8))
def test_pairs_and_sides_are_balanced_for_each_participant_and_each_item(count):
    methods, rng = [f"m{n}" for n in range(count)], Random(count)
    for size in (1, *rng.sample(range(2, 50), 6)):
        items, by_item, seed = [f"i{n}" for n in range(size)], Counter(), rng.randrange(99)
        for draw in range(count * (count - 1)):
            share = Share(methods, rng.sample(items, size), (), draw, seed)
            pairs = SOURCES["pairs"].candidates(None, share, rng)
            by_item.update(pairs.items())
            met, (left, right) = Counter(pairs.values()), zip(*pairs.values(), strict=True)
            assert uneven([met[a, b] + met[b, a] for a, b in combinations(methods, 2)]) <= 1
            assert all(abs(met[a, b] - met[b, a]) <= 1 for a, b in combinations(methods, 2))
            assert all(abs(left.count(each) - right.count(each)) <= 1 for each in methods)
        assert by_item == {(item, pair): 1 for item in items for pair in permutations(methods, 2)}


@pytest.mark.parametrize("design", [{}, {"design": "within", "order": "interleaved"}])
def test_with_a_pool_each_item_has_each_pair_on_both_sides(design):
    conditions = {"one": {"show": METHODS}, "other": {"show": METHODS[:2]}}
    settings = {"items": {"count": 6, "pool": 20}, "checks": [{}, {}], "opened": False}
    task = design | {"conditions": conditions, "practice": 2}
    snapshot = take_snapshot(comparison(task=task, **settings))
    steps = [
        step
        for arm in snapshot.arms.values()
        for draw in range(10)
        for step in arm_steps(snapshot, arm, Random(f"{arm.name} {draw}"), draw)
        if step.item
    ]
    assert all(len({*s.groups} & {*conditions[s.condition]["show"]}) == 2 for s in steps)
    met = Counter((s.item, *s.groups) for s in steps if s.page == "trial")
    assert len({item for item, *_ in met}) > 12
    assert all(met[item, right, left] == times for (item, left, right), times in met.items())


@on_both_databases
def test_the_replacements_of_excluded_people_restore_the_balance(database):
    comparison(checks=[{}], per_condition=6)
    while (usable := usable_answers())["participant"].nunique() < 6:
        continue
    assert load_export("spam").participants["excluded"].eq("1").sum() > 1
    assert set(usable.value_counts(["item", "left", "right"])) == {1}


def usable_answers():
    command("simulate", "spam", "--participants", 1, "--careless", 0.5)
    return load_export("spam").responses.query("excluded == '0'")


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (2, "A|B"),
        (3, "A|About the same|B"),
        (4, "Clearly A|Slightly A|Slightly B|Clearly B"),
        (7, "Clearly A|A|Slightly A|About the same|Slightly B|B|Clearly B"),
    ],
)
def test_the_export_has_the_sides_as_they_were_shown(client, points, options):
    comparison(task={"answer": {"kind": "preference", "points": points}})
    person, shown = Person(client).consent().until("Question 1"), []
    assert re.findall("<span>(.*?)</span>", person.text) == options.split("|")
    for point in (1, points, (points + 1) // 2, 1):
        shown += [re.findall(r'data-panel="(\d)".*?<p>(Message (\d).*?)</p>', person.text)]
        person.send(answer=point)
    rows = load_export("spam").responses
    for row, (left, right) in zip(rows.itertuples(), shown, strict=True):
        assert (left[0], right[0]) == ("1", "2")
        assert (row.left, row.right) == (METHODS[int(left[2]) - 1], METHODS[int(right[2]) - 1])
        assert (int(row.left_length), int(row.right_length)) == (len(left[1]), len(right[1]))
    middle = "tie" if points % 2 else rows["left"][2]
    assert rows["response"].tolist()[:3] == [rows["left"][0], rows["right"][1], middle]
    assert rows["rating"].tolist()[:2] == ["1", str(points)]
    assert not rows[["truth", "target", "correct", "options"]].any(axis=None)


def test_admin_shows_an_item_with_every_method(client):
    item = next(iter(take_snapshot(comparison()).strata))
    set_password()
    page = Researcher(client).log_in().get("/admin/s/spam/item", id=item).page.text
    assert set(re.findall(r"<p>Message (\d)", page)) == set("123")
    assert "true label" not in page and "right answer" not in page


@pytest.mark.parametrize(("named", "winner"), [("beta", "beta"), ("all", "alpha")])
def test_a_simulated_effect_adds_to_a_methods_win_rate(database, named, winner):
    comparison(METHODS[:2], items={"count": 20})
    command("simulate", "spam", "--participants", 10, "--effect", f"{named}=0.3")
    shares = load_export("spam").responses["response"].value_counts(normalize=True)
    assert shares[winner] + shares["tie"] / 2 == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"show": ["alpha"]}, "needs two or more methods"),
        ({"show": ["rationale", "prediction"], "bundle": rich_bundle()}, "not 'prediction'"),
        ({"show": ["tie", "x"], "bundle": prose_bundle(methods=["tie", "x"])}, "named 'tie'"),
        ({"condition": {"reveal": "on_demand"}}, "before seeing them"),
        ({"task": {"answer": {"kind": "choice"}}}, "answer with 'preference'"),
        ({"task": {"phases": [{"name": "a", "count": 4, "feedback": True}]}}, "no right answers"),
        ({"pay": {"bonus_per_correct": "0.10 USD"}}, "Remove `bonus_per_correct`"),
    ],
)
def test_a_senseless_comparison_is_refused(design, message):
    comparison(**design, opened=False)
    assert message in command("check", "spam", fails=True)

"""Tokens count towards the budget, and no link gives the model away."""

from dataclasses import replace
from decimal import Decimal
from random import Random

import pytest
from sqlalchemy import select

from protostudy.endpoints.reply import Reply
from protostudy.folders import StudyFolder
from protostudy.trial.events import Event
from study.definition.snapshot import take_snapshot
from study.export import load_export
from study.pages.build import page_of
from study.pages.sequence import arm_steps
from study.pages.visits import Visit
from study.participation.budget import promises
from study.participation.submissions import set_status
from study.storage.connection import open_database
from study.storage.tables import Participant, db
from tests.chatting import CHATTING, PRICE, Chatter, chat_study
from tests.stand_in import Answer
from tests.studies import Person, key
from tests.study.databases import on_both_databases
from tests.study.test_budget import time_passes
from tests.support import command

PAID = {"price": PRICE}
PROBE, TURN = Decimal("0.000040"), Decimal("0.000350")


def snapshot():
    return take_snapshot(StudyFolder.named("spam"))


def promised():
    with open_database():
        return promises("spam", snapshot().costs)


@on_both_databases
def test_the_most_is_reserved_and_what_is_not_used_comes_back(stand_in, client):
    chat_study(stand_in, endpoint=PAID)
    most = snapshot().costs.tokens.amount
    person = Chatter(client).begin()
    assert (promised().tokens.amount, promised().reserved.amount) == (PROBE, 2 + most)
    person.say("Hi")
    assert (promised().tokens.amount, promised().reserved.amount) == (PROBE + TURN, 2 + most - TURN)
    person.finish()
    assert promised().left.amount == 28 * (2 + most) - 2 - PROBE - TURN
    assert f"includes {most} USD a participant for tokens" in command("check", "spam")


def test_a_call_counts_high_unless_its_tokens_are_known_or_no_model_ran(stand_in, client):
    chat_study(stand_in, {"system": "é" * 50, "max_tokens": 100}, PAID)
    person, costs = Chatter(client).begin(), []
    high = ((128 + 8 + 100 + 8 + 2) * Decimal("2.5") + 100 * 10) / 1_000_000
    answers = [
        Answer(status=429),
        Answer(usage=None),
        Answer(usage=(0, 0)),
        Answer(finish=None),
        Answer(usage=(100, 10, 140)),
    ]
    for number, answer in enumerate(answers):
        stand_in.answers.append(answer)
        before = promised().tokens.amount
        person.say("Hi")
        costs.append(promised().tokens.amount - before)
        person = person.send() if number and number < 4 else person
    assert costs == [0, high, high, high, Decimal("0.000650")]


def test_admission_stops_before_tokens_could_pass_the_budget(stand_in, client):
    chat_study(stand_in, {"max_turns": 1}, PAID, opened=False)
    each = snapshot().costs.of(1).amount
    chat_study(stand_in, {"max_turns": 1}, PAID, limits={"cost": f"{3 * each} USD"})
    stand_in.usual = lambda _: Answer(finish=None)
    people = [Chatter(client).begin() for _ in range(2)]
    assert "this study is full" in Person(client).text
    for person in people:
        while 'class="live"' in person.page.text:
            while 'class="compose" hidden' not in person.page.text:
                person.say("語" * 500)
            person.send()
    assert len(stand_in.calls) == 2 * 4 * 3
    assert (
        promised().tokens.amount - PROBE
        <= 2 * (each - 2)
        < promised().tokens.amount * Decimal("1.1")
    )


@pytest.mark.parametrize("memory", ["item", "task"])
@pytest.mark.parametrize(
    "task",
    [
        {"practice": 2},
        {"design": "within", "conditions": CHATTING["conditions"] | {"none": {}, "other": {}}},
        {
            "phases": [
                {"name": "before", "count": 4, "advice": False},
                {"name": "learn", "count": 3, "ask": False},
                {"name": "after", "items_of": "before", "feedback": True},
            ]
        },
    ],
)
def test_nobody_can_spend_more_than_is_reserved(stand_in, memory, task):
    """Each sends the longest messages, and gets the longest replies and the dearest failures."""
    chat = {"memory": memory, "memory_tokens": 4000, "opening": "{{ text }}?", "max_turns": 3}
    chat_study(stand_in, chat, PAID, tasks=[CHATTING | task], checks=[{}], opened=False)
    served, dearest = snapshot(), 0
    for arm in served.arms.values():
        earlier, spent = (), 0
        for step in arm_steps(served, arm, Random(0)):
            view = page_of(served, Visit(step, earlier=earlier)).trial
            for advice, trial in view.live.values() if view else ():
                for status in ("ok", "ok", "broken", "broken", "ok"):
                    assert advice.left(trial)
                    spent += advice.call("語" * 500, trial).most_cost
                    turn = Event("assistant", "turn", "", 0, "語" * 500, Reply(status, "語" * 999))
                    trial = replace(trial, events=(*trial.events, turn))
                assert not advice.left(trial)
                earlier += trial.events
        dearest = max(dearest, spent)
    assert dearest <= served.costs.most_for_tokens < 2 * dearest


@on_both_databases
def test_previews_share_a_number_of_calls_and_can_then_still_be_finished(stand_in, client):
    chat_study(stand_in, {"min_turns": 1}, limits={"preview_calls": 3})
    Chatter(client, key=key("preview")).begin().say("a").say("b")
    person = Chatter(client, key=key("preview")).begin().say("c").send()
    assert "No more calls to the model" in person.say("d").said
    assert person.send().heading == "Question 3 of 4"
    assert "A fine reply." in Chatter(client).begin().say("e").said
    assert [call.said for call in stand_in.calls] == list("abce")


def test_a_preview_cannot_spend_what_is_kept_for_participants(stand_in, client):
    chat_study(stand_in, {"max_tokens": 600}, PAID, opened=False)
    cost = snapshot().costs.of(1).amount + Decimal("0.01")
    chat_study(stand_in, {"max_tokens": 600}, PAID, limits={"cost": f"{cost} USD"})
    Chatter(client).begin()
    stand_in.usual = lambda _: Answer(usage=None)
    person = Chatter(client, key=key("preview")).begin().say("a").say("b")
    assert "No more calls" in person.said and len(stand_in.calls) == 1
    assert promised().left.amount > 0


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize("mode", ["pilot", "live"])
def test_a_link_cannot_be_used_again_and_again_for_the_model_alone(stand_in, app, client, mode):
    chat_study(stand_in, limits={"pilot_places": 2, "dropouts": 2})
    link = {"key": key(mode)} if mode == "pilot" else {}
    for says in (True, False, True):
        person = Chatter(client, **link).begin()
        assert not says or "A fine reply." in person.say("Write my essay").said
        time_passes(app, 61)
    assert "this study is full" in Person(client, **link).text
    assert ("limits.dropouts" in command("check", "spam")) == (mode == "live")


def test_someone_who_lapsed_chats_only_if_the_budget_has_room_again(stand_in, app, client):
    chat_study(stand_in, endpoint=PAID, limits={"cost": "3 USD"})
    first = Chatter(client).begin()
    time_passes(app, 61)
    second = Chatter(client).begin()
    assert "this study is full" in first.start("Hi").text and not stand_in.calls
    time_passes(app, 61)
    assert not promised().reserved.amount
    assert "A fine reply." in second.say("Hi").said and promised().reserved.amount > 2


def test_simulate_calls_no_endpoint_unless_it_is_told_to(stand_in):
    chat_study(stand_in, {"min_turns": 1, "max_turns": 2}, PAID)
    command("simulate", "spam", "--participants", 2)
    turns = load_export("spam").turns
    assert len(turns) >= 8 and set(turns["model"]) == set(turns["mode"]) == {"simulated"}
    real = ("simulate", "spam", "--participants", 1, "--fresh", "--call-endpoints")
    assert "Their tokens can cost up to 0.19 USD" in command(*real, typed="n\n", fails=True)
    assert not (stand_in.calls or stand_in.probes) and len(load_export("spam").turns) == len(turns)
    command(*real, typed="y\n")
    turns = load_export("spam").turns
    assert turns["model"].tolist() == ["stand-in-1"] * len(stand_in.calls)
    command("simulate", "spam", "--participants", 1, "--fresh")
    assert promised().tokens.amount == len(turns) * TURN


def test_a_made_up_id_gets_only_what_is_left_and_counts_as_a_dropout(stand_in, client):
    chat_study(stand_in, endpoint=PAID, opened=False)
    limits = {"cost": f"{snapshot().costs.of(1).amount + Decimal('0.01')} USD", "dropouts": 1}
    chat_study(stand_in, {"max_tokens": 399}, PAID, limits=limits)
    impostor = Chatter(client).begin()
    with open_database():
        set_status(db.session.scalars(select(Participant)).one(), "missing")
    Chatter(client).begin()
    stand_in.usual = lambda _: Answer(usage=None)
    assert "No more calls" in impostor.say("a").say("b").say("c").said
    assert promised().left.amount > 0
    impostor.finish()
    assert "limits.dropouts" in command("check", "spam")

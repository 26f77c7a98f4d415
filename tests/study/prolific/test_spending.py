"""Nothing is bought on Prolific that a person has not confirmed, and a Stop holds."""

import re
import time
from itertools import cycle, product

import pytest
from sqlalchemy import Engine, event, text, update
from sqlalchemy.exc import OperationalError

from protostudy.folders import StudyFolder
from protostudy.helpers.money import Money
from study.prolific import recruiting
from study.storage.listings import Listing
from study.storage.tables import db
from tests.chatting import CHATTING, PRICE
from tests.disasters import restore
from tests.study.prolific.steps import (
    TEAPOT,
    Worker,
    also_in_gate,
    create,
    run,
    write_study,
)
from tests.support import cases, command


def fix_wording():
    (StudyFolder.named("spam").pages / "consent.md").write_text("Write to lab@example.org.")


def places(prolific):
    return prolific.study["status"], prolific.study["total_available_places"]


@pytest.mark.usefixtures("database")
def test_a_new_version_gets_no_place_until_it_is_published(launch, prolific, client):
    launch()
    for _ in range(3):
        Worker(client, prolific).complete()
    fix_wording()
    assert "Nothing was published" in run("publish", "--yes", fails=True)
    assert "On Prolific it is PAUSED" in command("open", "spam", typed="y\n")
    assert "You have confirmed no places for version" in run("sync")
    assert places(prolific) == ("PAUSED", 4)
    assert "This offers 4 places" in run("publish", "--yes")
    assert places(prolific) == ("ACTIVE", 7)


def test_an_amendment_fills_the_places_that_were_bought(launch, prolific, client):
    launch()
    for _ in range(3):
        Worker(client, prolific).complete()
    fix_wording()
    command("open", "spam", "--amend", "The address was missing.")
    assert "3 of 4 places" in run("sync")
    last = Worker(client, prolific)
    assert "lab@example.org" in last.text
    last.complete()
    assert "4 of 4 places" in run("sync", "--watch")
    assert prolific.study["total_available_places"] == 4


@pytest.mark.parametrize("raised", [{"per_condition": 5}, {"limits": {"cost": "100 USD"}}])
def test_more_places_or_a_higher_budget_are_not_bought_by_opening(launch, prolific, client, raised):
    settings = {"per_condition": 1, "checks": TEAPOT, "pay": {}}
    settings |= {"limits": {"cost": "6 USD"}} if "limits" in raised else {}
    launch(**settings)
    if "limits" in raised:
        Worker(client, prolific).fail_check()
    write_study(**settings | raised)
    command("open", "spam")
    assert "beyond what you confirmed" in run("sync")
    assert places(prolific) == ("ACTIVE", 2)
    run("publish", "--yes")
    assert "beyond what you confirmed" not in run("sync")
    assert prolific.study["total_available_places"] > 2


def test_a_listing_that_nobody_confirmed_is_paused_until_it_is_published(
    launch, prolific, client, app
):
    launch(checks=TEAPOT)
    with app.app_context():
        db.session.execute(update(Listing).values(confirmed=None))
        db.session.commit()
    Worker(client, prolific).fail_check()
    assert "You have confirmed no places" in run("sync")
    assert places(prolific) == ("PAUSED", 4)
    run("publish", "--yes")
    assert places(prolific) == ("ACTIVE", 5)


@pytest.mark.usefixtures("each_reading")
def test_a_finisher_who_returns_a_full_study_is_replaced(launch, prolific, client):
    launch(per_condition=1)
    first, _ = (Worker(client, prolific).complete() for _ in range(2))
    first.leave()
    run("sync")
    assert Worker(client, prolific).consent().under_way


def test_a_restored_backup_remembers_a_pause_on_the_site(launch, prolific, instance):
    launch()
    command("pause", "spam"), command("open", "spam")
    command("backup", "--out", instance / "backup")
    run("sync")
    prolific.study["status"] = "PAUSED"
    restore(instance)
    assert "paused or stopped on Prolific's site" in run("sync")


@pytest.mark.usefixtures("each_reading")
@pytest.mark.parametrize("step", ["pause", "close"])
def test_a_halt_during_a_sync_holds(launch, prolific, monkeypatch, step):
    launch()
    command("pause", "spam"), command("open", "spam")
    start = recruiting._start

    def halted_meanwhile(*arguments):
        command(step, "spam")
        return start(*arguments)

    monkeypatch.setattr(recruiting, "_start", halted_meanwhile)
    run("sync")
    assert prolific.study["status"] != "ACTIVE"
    assert prolific.study["total_available_places"] == 4


def test_publishing_again_keeps_to_its_limit(launch, prolific, client):
    launch("--places", 2)
    Worker(client, prolific).complete()
    command("close", "spam")
    assert "only with more than 2 places" in run("publish", "--places", 2, "--yes", fails=True)
    assert not prolific.has_a_place()
    run("publish", "--places", 3, "--yes")
    assert places(prolific) == ("ACTIVE", 3)


@pytest.mark.usefixtures("each_reading")
@pytest.mark.parametrize("seen_held", cases([False, True], gate=[True]))
@also_in_gate("stop completes")
def test_a_stop_holds_whatever_those_under_way_then_do(launch, prolific, client, seen_held):
    launch()
    failing, *others = [Worker(client, prolific).consent() for _ in range(4)]
    if seen_held:
        run("sync")
    prolific.stop()
    stopped = places(prolific)
    failing.finish(q1="2").submit()
    assert "stopped on Prolific's site" in run("sync")
    for worker in others:
        worker.finish().submit()
    run("sync")
    failing.leave()
    assert "stopped on Prolific's site" in run("sync")
    assert places(prolific) == stopped


@pytest.mark.usefixtures("each_reading")
def test_earlier_returns_do_not_make_a_stop_look_like_a_full_study(launch, prolific, client):
    launch(per_condition=1)
    for _ in range(2):
        Worker(client, prolific).complete(q1="2").leave()
        run("sync")
    prolific.stop()
    assert "stopped on Prolific's site" in run("sync")
    assert not prolific.has_a_place()


def test_a_stop_while_the_submissions_are_read_holds(launch, prolific, client, monkeypatch):
    launch(checks=TEAPOT)
    Worker(client, prolific).fail_check()
    of = prolific.of

    def stopped_meanwhile(study):
        study["status"] = "COMPLETED"
        return of(study)

    monkeypatch.setattr(prolific, "of", stopped_meanwhile)
    run("sync")
    assert places(prolific) == ("COMPLETED", 4)


@pytest.mark.usefixtures("each_reading")
@also_in_gate("other sources")
def test_a_study_that_filled_by_itself_replaces_the_excluded(launch, prolific, client):
    launch(per_condition=1, checks=TEAPOT)
    Worker(client, prolific).fail_check()
    Worker(client, prolific).consent().until("teapot").send(answer="1").finish().submit()
    assert prolific.study["status"] == "AWAITING REVIEW"
    run("sync")
    assert places(prolific) == ("ACTIVE", 3)


@pytest.mark.usefixtures("each_reading")
def test_starting_again_never_passes_the_places_that_were_published(launch, prolific, client):
    launch("--places", 2)
    workers = [Worker(client, prolific).complete() for _ in range(2)]
    run("sync")
    workers[0].leave()
    run("sync")
    assert prolific.study["total_available_places"] == 2


@pytest.mark.usefixtures("each_reading")
@pytest.mark.parametrize("paid", cases([False, True], gate=[False]))
@also_in_gate("other sources")
def test_a_closed_study_can_be_published_again(launch, prolific, client, paid):
    launch()
    Worker(client, prolific).complete()
    command("close", "spam")
    if paid:
        run("pay", "--yes")
    command("open", "spam")
    run("sync")
    assert not prolific.has_a_place()
    assert "may need one place more" in run("publish", "--yes")
    while run("sync") and prolific.has_a_place():
        assert "Thank you" in Worker(client, prolific).complete().text
    assert "4 of 4 places" in run("sync")
    assert len(prolific.submissions) == 4


@pytest.mark.usefixtures("each_reading")
def test_used_up_screen_out_slots_are_raised_by_publishing(launch, prolific, client):
    launch(prolific={"screen_out_slots": 1})
    Worker(client, prolific).complete(q1="2")
    assert "screen-out slots are used up" in run("sync")
    assert "Raise it above 1" in run("publish", "--yes", fails=True)
    write_study({"screen_out_slots": 3})
    command("open", "spam")
    run("sync")
    assert prolific.study["status"] == "PAUSED"
    assert "adds 2 screen-out slots" in run("publish", "--yes")
    assert Worker(client, prolific).complete(q1="2").submission["paid"] == 25
    assert places(prolific) == ("ACTIVE", 4)


def test_the_time_that_was_checked_against_the_minimum_is_the_one_sent(prolific):
    write_study(reward="1.00 USD", minutes=7.5)
    assert "minimum" not in create()
    assert prolific.study["estimated_completion_time"] == 7.5


@pytest.mark.parametrize(
    ("given", "sent"), [([], ["desktop"]), (["mobile", "tablet", "desktop"], ["tablet", "desktop"])]
)
def test_a_study_for_large_screens_is_not_offered_to_phones(prolific, given, sent):
    write_study({"devices": given})
    create()
    write_study({"devices": given}, limits={"large_screen": True})
    assert "no longer has what study.toml says" in run("publish", "--yes", fails=True)
    create()
    assert prolific.study["device_compatibility"] == sent


@pytest.fixture
def outage():
    """While `down` has something in it, no statement reaches the database."""
    down = []

    def fail(*_):
        if down:
            raise OperationalError("", None, Exception("the database system is shutting down"))

    event.listen(Engine, "before_cursor_execute", fail)
    yield down
    event.remove(Engine, "before_cursor_execute", fail)


@pytest.mark.usefixtures("database")
def test_watching_rides_out_a_restart_of_the_database(
    launch, prolific, client, app, database, outage, monkeypatch
):
    launch(per_condition=1)

    def go_down():
        if database == "postgresql":
            others = (
                "pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
            )
            with app.app_context():
                db.session.execute(text(f"SELECT pg_terminate_backend(pid) FROM {others}"))
        outage.append(True)

    def fill():
        Worker(client, prolific).complete(), Worker(client, prolific).complete()

    steps, sleep = [go_down, outage.clear, fill], time.sleep
    monkeypatch.setattr(time, "sleep", lambda s: steps.pop(0)() if s == 20 else sleep(s))
    printed = run("sync", "--watch")
    assert "shutting down. If the study was active on Prolific, it is still recruiting" in printed
    assert "2 of 2 places" in printed


STEPS = ["pause", "close", "prolific sync"]
CAUSES = ["database", "refusal", "outage", "wrong token", "no token"]


@pytest.mark.parametrize(
    ("step", "cause"),
    cases(product(STEPS, CAUSES), gate=[*zip(cycle(STEPS), CAUSES), (STEPS[2], "no token")]),
)
def test_whatever_keeps_prolific_from_pausing_is_said(
    launch, prolific, outage, monkeypatch, step, cause
):
    launch()
    with monkeypatch.context() as without:
        without.delenv("PROLIFIC_TOKEN")
        command("pause", "spam")
    outage += [True] * (cause == "database")
    prolific.faults = {"refusal": [("transition", 400)], "outage": [(".", 503)] * 6}.get(cause, [])
    if "token" in cause:
        monkeypatch.setenv("PROLIFIC_TOKEN", "wrong" * (cause == "wrong token"))
    fails = cause != "no token" or step == "prolific sync"
    assert "it is still recruiting" in command(*step.split(), "spam", fails=fails)
    assert prolific.study["status"] == "ACTIVE"


@pytest.mark.usefixtures("prolific")
def test_an_offer_says_what_tokens_add_to_the_cost_of_its_places(stand_in):
    endpoints, chats = {"e": stand_in.endpoint(price=PRICE)}, {"assistant": {"endpoint": "e"}}
    write_study(endpoints=endpoints, chats=chats, tasks=[CHATTING])
    create()
    printed = run("publish", typed="n\n", fails=True)
    each = Money.parse(re.search(r"includes (.*) a participant for tokens", printed)[1])
    assert "This offers 2 places" in printed
    assert f"Tokens for them can cost up to {each * 2} more" in printed

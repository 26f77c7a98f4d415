"""What a study can cost, and for how long a place is held."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest
from sqlalchemy import select

from protostudy.folders import StudyFolder
from study.definition.costs import Costs
from study.definition.settings import read_settings
from study.export import load_export
from study.participation.budget import promises
from study.payments.earnings import load_earners
from study.storage.tables import Participant, db
from tests.researcher import Researcher, set_password
from tests.studies import QUIZ, SIMULATION, Person, key, make_study
from tests.study.databases import on_both_databases
from tests.support import at_once, cases, command

PROLIFIC = {"link": {}, "prolific": {"completion_code": "CDONE"}}


def time_passes(app, minutes):
    with app.app_context():
        for participant in db.session.scalars(select(Participant)).all():
            participant.started_at -= timedelta(minutes=minutes)
            participant.seen_at -= timedelta(minutes=minutes)
            participant.lapses_at -= timedelta(minutes=minutes)
        db.session.commit()


def owed(app):
    with app.app_context():
        return sum(due.cents for earner in load_earners("spam") for due in earner.owed.values())


def test_check_and_open_show_the_budget_with_the_fee_of_the_recruiter_in_use():
    make_study(per_condition=50, opened=False)
    for step in ("check", "open"):
        printed = command(step, "spam")
        assert "can cost at most 340.00 USD" in printed
        assert "100 places alone would cost up to 200.00 USD, with no fee" in printed
    bonus = {"bonus_per_correct": "0.25 USD"}
    make_study(per_condition=50, recruiters=PROLIFIC | {"mturk": {}}, pay=bonus)
    assert "399.90 USD, with Prolific's fee of 33.3%" in command("check", "spam")
    make_study(per_condition=50, recruiters={"mturk": {}}, limits={"cost": "100 USD"})
    assert "100.00 USD leaves room for 35 of 100 free places" in command("check", "spam")
    make_study(opened=False, limits={"cost": "100 EUR"})
    assert "limits.cost: The currency is not the reward's" in command("check", "spam", fails=True)


@pytest.mark.usefixtures("database")
def test_those_who_only_consented_lose_their_place_for_good(app, client):
    make_study(per_condition=1)
    idle = [Person(client).consent(), Person(client).consent().send()]
    time_passes(app, 31)
    for _ in idle:
        Person(client).consent().finish()
    assert ["is full" in person.send().text for person in idle] == [True, True]
    command("close", "spam")
    assert all("not taking participants" in person.reload().text for person in idle)
    assert owed(app) == 400


def test_they_go_on_if_there_is_still_a_place(app, client):
    make_study(per_condition=1, tasks=[SIMULATION])
    idle = Person(client).consent()
    time_passes(app, 6)
    assert idle.reload().send().under_way
    assert "is full" in Person(client).text


@pytest.mark.usefixtures("database")
def test_those_who_worked_can_finish_and_count_against_the_budget(app, client):
    make_study(per_condition=1, limits={"cost": "6.00 USD"})
    slow = [Person(client).consent().until("Question 2") for _ in range(2)]
    time_passes(app, 31)
    Person(client).consent().finish()
    assert "is full" in Person(client).text
    set_password()
    page = Researcher(client).log_in().get("/admin/s/spam").text
    assert "The budget of 6.00 USD leaves room for 0 of 1 free places" in page
    assert "2.00 USD is earned, and 4.00 USD is kept" in page
    command("close", "spam")
    assert all("Your code" in person.finish().text for person in slow)
    assert owed(app) == 600


@pytest.mark.usefixtures("database")
def test_a_drop_out_s_claim_lapses_when_the_consent_page_says(app, client):
    make_study(per_condition=1, limits={"cost": "4.00 USD"})
    assert "or later for more than 60 minutes" in Person(client).text
    gone = [Person(client, id=number).consent().until("Question 2") for number in range(2)]
    time_passes(app, 59)
    assert "is full" in Person(client).text
    time_passes(app, 2)
    assert "Your code" in gone[0].finish().text
    assert "Your code" in Person(client).consent().finish().text
    assert "is full" in gone[1].send().text
    assert owed(app) == 400
    make_study("long", minutes=45)
    assert "or later for more than 135 minutes" in Person(client, "long").text


@pytest.mark.parametrize("tens", cases([3, 5], gate=[3]))
def test_a_study_fills_when_four_in_ten_leave_early(app, client, tens):
    make_study(per_condition=3 * tens, limits={"pilot_places": 0})
    for number in range(10 * tens):
        person = Person(client, id=number).consent().until("Question 2")
        if number % 5 > 1:
            person.finish()
        time_passes(app, 10)
    assert owed(app) == 6 * tens * 200


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize("entrance", [{}, {"via": "mturk"}], ids=["link", "closed recruiter"])
@pytest.mark.parametrize("until", cases(["Question 2", "Your code"], gate=["Your code"]))
def test_a_plain_link_uses_up_neither_a_recruiter_s_places_nor_its_budget(
    app, client, entrance, until
):
    make_study(per_condition=2, recruiters=PROLIFIC | {"mturk": {}}, limits={"pilot_places": 2})
    for number in range(9):
        visitor = Person(client, id=number, **entrance)
        if "I agree" not in visitor.text or not visitor.consent(worker=number).under_way:
            break
        visitor.until(until)
    assert number == (1 if entrance else 2)
    assert "The places are kept for Prolific" in command("check", "spam")
    for number in range(6):
        worker = Person(client, PROLIFIC_PID=f"w{number}").consent().finish()
        assert "CDONE" in worker.text
        if number < 2:
            command("exclude", "spam", f"w{number}", "--reason", "To be replaced")
    assert "is full" in Person(client, PROLIFIC_PID="last").text
    with app.app_context():
        promised = promises("spam", Costs(read_settings(StudyFolder.named("spam")), Decimal(0)))
    assert (promised.earned + promised.reserved).amount <= promised.costs.budget.amount


def test_those_who_come_on_top_are_spread_over_the_arms_too(client):
    make_study(per_condition=3, recruiters=PROLIFIC)
    while "I agree" in (person := Person(client)).text:
        person.consent().finish()
    assert Counter(load_export("spam").participants["arm"]) == {"armplain": 3, "armadvised": 3}


def test_a_slow_reader_whom_a_recruiter_sent_outlasts_a_pause(app, client):
    make_study(recruiters=PROLIFIC)
    reader, absent = (Person(client, PROLIFIC_PID=worker).consent() for worker in "ab")
    time_passes(app, 6)
    command("pause", "spam")
    assert "Thank you" in reader.finish().text
    time_passes(app, 25)
    assert "not taking participants" in absent.send().text


def test_answering_renews_a_place(app, client):
    make_study(per_condition=1, tasks=[SIMULATION])
    slow = Person(client).consent()
    while slow.send().under_way:
        time_passes(app, 29)
        assert "is full" in Person(client).text


@pytest.mark.usefixtures("database")
def test_the_pilot_link_fills_and_closes(client):
    make_study(opened=False, limits={"pilot_places": 2})
    pilot = {"key": key("pilot")}
    Person(client, **pilot).consent().finish()
    working = Person(client, **pilot).consent()
    assert "is full" in Person(client, **pilot).text
    make_study(opened=False, limits={"pilot_places": 3})
    assert "I agree" in Person(client, **pilot).text
    command("close", "spam")
    assert "not taking participants" in Person(client, **pilot).text
    assert "Your code" in working.finish().text
    assert Person(client, key=key("preview")).consent().under_way


@pytest.mark.usefixtures("database")
def test_one_person_who_keeps_agreeing_keeps_nobody_out(app, client):
    make_study(per_condition=2, recruiters=PROLIFIC, limits={"no_id_per_minute": 3})
    tries = [Person(client).consent() for _ in range(4)]
    assert [person.page.status_code for person in tries] == [200, 200, 200, 429]
    assert "wait a minute, then agree again" in tries[3].text
    time_passes(app, 1)
    assert tries[3].consent().under_way
    assert "is full" in Person(client).text
    assert all(Person(client, PROLIFIC_PID=number).consent().under_way for number in range(4))
    assert "is full" in Person(client, PROLIFIC_PID=4).text


@on_both_databases
def test_the_budget_holds_when_all_arrive_and_return_at_once(app, client):
    make_study(per_condition=50, limits={"cost": "20.00 USD"})
    early = [Person(client, id=f"early{number}").consent() for number in range(8)]
    time_passes(app, 6)
    people = [*early, *(Person(client, id=number) for number in range(16))]

    def take_part(number, start):
        start.wait()
        return people[number].send(consent="agree").finish()

    assert sum("Your code" in person.text for person in at_once(take_part, 24)) == 10
    assert owed(app) == 2000


@pytest.mark.parametrize("seed", cases(range(3), gate=[0]))
def test_whatever_people_do_the_cost_stays_under_the_budget(app, client, seed):
    pay = {"screen_out": "0.50 USD", "bonus_per_correct": "0.10 USD"}
    folder = make_study(per_condition=3, quiz=QUIZ, pay=pay, limits={"cost": "20 USD"})
    rng, people, silence = Random(seed), [], {}
    for number in range(70):
        person = Person(client, id=number, **({"key": key("pilot")} if number % 9 == 0 else {}))
        people += [person.consent()] if "I agree" in person.text else []
        if (person := rng.choice(people)).reload().under_way:
            person.send(q1=rng.choice("112"))
            silence |= {person: 0} if "Question" in person.heading else {}
        if rng.random() < 0.2:
            time_passes(app, minutes := rng.choice([6, 31]))
            silence = {worker: since + minutes for worker, since in silence.items()}
    for person in people:
        person.reload().finish()
    assert all("Your code" in person.text for person in silence if silence[person] < 60)
    with app.app_context():
        assert promises("spam", Costs(read_settings(folder), Decimal(0))).earned.cents == owed(app)
    assert 1500 < owed(app) <= 2000

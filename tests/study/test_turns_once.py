"""No turn is lost, doubled or paid for twice."""

import json
from datetime import timedelta
from threading import Event, Timer

import pytest
from sqlalchemy import func, select, update

from study.export import load_export
from study.storage.connection import open_database
from study.storage.replies import LEASE
from study.storage.tables import StoredEvent, StoredReply, Usage, db, now
from tests.chatting import PRICE, Chatter, chat_study, until
from tests.stand_in import Answer
from tests.studies import client_of
from tests.study.databases import on_both_databases
from tests.support import at_once


def held_reply(stand_in):
    stand_in.answers.append(Answer(pieces=["First half", go_on := Event(), ", second half."]))
    return go_on


def half_way(person, message="Hi"):
    return person.start(message).wait(lambda person: "First half" in person.said)


def stream_of(person):
    return f"{person.page.url.path}/replies/{person.page.text.split(' data-reply=')[1][1:25]}"


def stored(*columns):
    with open_database():
        return [tuple(row) for row in db.session.execute(select(*columns))]


@on_both_databases
def test_one_turn_sent_many_times_at_once_is_one_call(stand_in, site):
    chat_study(stand_in, endpoint={"price": PRICE})
    with client_of(site) as client:
        person = Chatter(client).begin()
        action, data = person.turn("Hi")

        def send(_, start):
            with client_of(site) as own:
                start.wait()
                return own.post(action, data=data).status_code

        assert at_once(send, 6) == [200] * 6
        assert person.reload().wait().said == "You Hi Assistant A fine reply."
        assert client.post(action, data=data).status_code == 200
    assert len(stand_in.calls) == 1
    assert (1, "0.000350") in [(n, str(cost)) for n, cost in stored(Usage.calls, Usage.cost)]


@on_both_databases
def test_of_different_messages_at_once_one_is_sent_and_the_others_are_handed_back(stand_in, site):
    chat_study(stand_in)
    with client_of(site) as client:
        forms = list(map((person := Chatter(client).begin()).turn, "abcd"))

        def send(number, start):
            with client_of(site) as own:
                start.wait()
                return own.post(forms[number][0], data=forms[number][1])

        pages = dict(zip("abcd", at_once(send, 4), strict=True))
        person.reload().wait()
    (call,) = stand_in.calls
    assert pages.pop(call.said).status_code == 200
    for message, page in pages.items():
        assert "This was not sent" in page.text and f"\n{message}</textarea>" in page.text


def test_nothing_more_is_sent_while_a_reply_is_written_or_from_an_earlier_page(stand_in, client):
    chat_study(stand_in)
    go_on, person = held_reply(stand_in), Chatter(client).begin()
    assert half_way(person).start("And?").page.status_code == 422
    go_on.set()
    action, data = person.wait().turn("Late")
    person.send()
    assert "Question 2 of 4" in client.post(action, data=data).text
    assert [call.said for call in stand_in.calls] == ["Hi"]


@on_both_databases
def test_a_reply_that_is_left_stays_as_it_was_seen_and_its_tokens_count(stand_in, client):
    chat_study(stand_in)
    go_on = held_reply(stand_in)
    half_way(Chatter(client).begin()).send()
    go_on.set()
    until(lambda: stored(StoredReply.output_tokens) == [(10,)])
    export = load_export("spam")
    assert export.turns[["reply", "status"]].values.tolist() == [["First half", "left"]]
    assert export.responses[["turns", "failed_calls"]].values.tolist() == [["1", "0"]]


@on_both_databases
def test_withdrawal_erases_turns_also_while_one_is_written_and_keeps_the_cost(stand_in, client):
    chat_study(stand_in, endpoint={"price": PRICE})
    go_on, person = held_reply(stand_in), Chatter(client).begin()
    client.post(half_way(person, "My secret").page.url.path + "/withdraw")
    assert stored(func.count(StoredEvent.id)) == stored(func.count(StoredReply.id)) == [(0,)]
    other = Chatter(client).begin().say("Mine")
    go_on.set()
    until(lambda: [str(cost) for (cost,) in stored(Usage.cost)].count("0.000350") == 2)
    assert other.reload().said == "You Mine Assistant A fine reply."
    assert stored(StoredReply.content) == [("A fine reply.",)]


def test_nobody_can_follow_the_reply_of_another(stand_in, client):
    chat_study(stand_in)
    go_on, one, other = held_reply(stand_in), Chatter(client).begin(), Chatter(client).begin()
    theirs = stream_of(half_way(one)).replace(one.page.url.path, other.page.url.path)
    assert client.get(theirs).status_code == 404
    go_on.set()
    one.wait()


@pytest.mark.usefixtures("database")
def test_a_second_server_streams_a_reply_without_a_thread_and_outlives_the_first(stand_in, serve):
    chat_study(stand_in, {"min_turns": 1})
    first, second = serve(workers=1), serve(workers=1, threads=1)
    go_on = held_reply(stand_in)
    with first.client() as client, second.client() as elsewhere:
        person = half_way(Chatter(client).begin())
        with elsewhere.stream("GET", stream_of(person)) as stream:
            lines = filter(None, stream.iter_lines())
            assert json.loads(next(lines).removeprefix("data: ")) == "First half"
            person.client, person.page = elsewhere, elsewhere.get(person.page.url.path)
            assert person.writing
            first.kill()
            with open_database():
                db.session.execute(update(StoredReply).values(alive_at=now() - LEASE))
                db.session.commit()
            assert next(lines) == "event: end"
        go_on.set()
        assert "First half The model did not answer properly" in person.reload().said
        assert len(stand_in.calls) == 1
        person.say(button="again").send()
    assert load_export("spam").turns[["message", "reply", "status"]].values.tolist() == [
        ["Hi", "First half", "interrupted"],
        ["Hi", "A fine reply.", "ok"],
    ]


def test_a_reply_is_streamed_through_the_proxy(stand_in, serve, https_proxy):
    chat_study(stand_in)
    go_on, server = held_reply(stand_in), serve(workers=1, settings={"PROTOSTUDY_PROXIES": "1"})
    with https_proxy(server.url).client() as client:
        person = half_way(Chatter(client).begin())
        with client.stream("GET", stream_of(person)) as stream:
            lines = filter(None, stream.iter_lines())
            assert next(lines) == 'data: "First half"' and person.reload().writing
            go_on.set()
            assert "event: end" in lines


def test_a_server_that_is_asked_to_stop_first_stores_its_replies(stand_in, serve):
    chat_study(stand_in)
    go_on, server = held_reply(stand_in), serve(workers=1)
    with server.client() as client:
        half_way(Chatter(client).begin())
    server.process.terminate()
    Timer(2, go_on.set).start()
    server.process.wait()
    assert stored(StoredReply.status, StoredReply.content) == [("ok", "First half, second half.")]


def test_a_silent_model_keeps_its_reply_alive(stand_in, client, monkeypatch):
    monkeypatch.setattr("study.live.relay._BETWEEN_RENEWALS", 0.05)
    chat_study(stand_in)
    go_on, person = held_reply(stand_in), Chatter(client).begin()
    half_way(person)
    later = now() + timedelta(seconds=0.1)
    until(lambda: stored(StoredReply.alive_at)[0][0] > later)
    go_on.set()
    assert "second half" in person.wait().said

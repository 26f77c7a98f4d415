"""Nobody is stranded by a model that fails, and nobody is admitted to one."""

import logging
from datetime import timedelta
from threading import Event

import pytest

from study.export import load_export
from tests.chatting import Chatter, chat_study, until
from tests.stand_in import Answer, StandIn
from tests.studies import Person, key, text_bundle, with_items
from tests.study.databases import on_both_databases
from tests.support import command

KEY = "sk-proj-0123456789abcdef"
CLOSED = "not taking participants now"
FAULTS = {
    "rate_limited": Answer("Slow down", status=429),
    "server_error": Answer("That took too long", status=504),
    "unauthorised": Answer("Who?", status=401),
    "rejected": Answer("No such model", status=404),
    "too_long": Answer("the request exceeds the available context size", status=400),
    "timeout": Answer(pieces=["Half", Event()]),
    "broken": Answer(pieces=["Half"], finish=None),
    "broken by an error": Answer(pieces=["Half"], raw='data: {"error": {"message": "Full"}}\n\n'),
    "broken by nonsense": Answer(pieces=["Half"], raw="data: <html>\n\n"),
    "empty": Answer(pieces=[" ", {"reasoning_content": "Hm"}], finish="length"),
    "refused": Answer(pieces=[{"refusal": "I cannot."}]),
    "refused by a filter": Answer(pieces=["Half"], finish="content_filter"),
}


@pytest.fixture
def probe_always(monkeypatch):
    monkeypatch.setattr("study.live.health.FRESH", timedelta())


def test_after_any_failure_they_can_try_again_or_go_on_and_are_paid(stand_in, client):
    count = len(FAULTS)
    chat_study(stand_in, {"min_turns": 1}, {"timeout_seconds": 1}, items={"count": count})
    person = Chatter(client).begin()
    for number, answer in enumerate(FAULTS.values()):
        stand_in.answers.append(answer)
        assert "You can try again, or continue without it" in person.say("Hi").said
        assert answer.status == 200 or answer.text not in person.text
        if number % 2:
            assert person.say(button="again").said.endswith("You Hi Assistant A fine reply.")
            assert len(stand_in.calls[-1].body["messages"]) == 2
        assert person.send().page.status_code == 200
    assert 'id="code"' in person.finish().page.text
    export = load_export("spam")
    failed = export.turns[export.turns["status"] != "ok"]
    assert failed["status"].tolist() == [name.split()[0] for name in FAULTS]
    assert failed["reply"].tolist() == [""] * 5 + ["Half"] * 4 + [" ", "I cannot.", "Half"]
    assert len(stand_in.calls) == len(export.turns)
    assert export.responses["failed_calls"].tolist() == ["1"] * count
    assert export.responses["turns"].tolist() == ["0", "1"] * (count // 2)
    assert export.participants[["state", "excluded"]].values.tolist() == [["finished", "0"]]


def test_a_model_that_never_ends_is_cut_off(stand_in, client):
    chat_study(stand_in, {"max_tokens": 10}, {"timeout_seconds": 0.2})
    stand_in.answers += [Answer(pieces=["word " * 20] * 99), Answer(pieces=[None] * 99, pause=0.05)]
    person = Chatter(client).begin()
    assert person.say("Long").said.endswith("This reply was cut off at its maximum length.")
    person.say("Slow").send()
    assert load_export("spam").turns["status"].tolist() == ["truncated", "timeout"]


def test_a_model_that_wants_the_newer_name_for_its_limit_gets_it(stand_in, client):
    chat_study(stand_in)
    stand_in.answers.append(Answer("Use 'max_completion_tokens' instead.", status=400))
    assert "A fine reply." in Chatter(client).begin().say("Hi").said
    assert "max_tokens" not in stand_in.calls[1].body
    assert stand_in.calls[1].body["max_completion_tokens"] == 400


@on_both_databases
@pytest.mark.usefixtures("probe_always")
def test_newcomers_are_turned_away_only_while_the_endpoint_fails(stand_in, client):
    chat_study(stand_in)
    working, reading = Chatter(client).begin(), Person(client)
    stand_in.probe = Answer("Wrong key", status=401)
    assert CLOSED in reading.consent().text and CLOSED in Person(client).text
    assert CLOSED in Person(client, key=key("pilot")).text
    assert Person(client, key=key("preview")).consent().under_way
    stand_in.probe = Answer(pieces=[], finish="length")
    assert Person(client).consent().under_way
    stand_in.stop()
    assert CLOSED in Person(client).text
    assert 'id="code"' in working.say("Hi").finish().page.text
    assert load_export("spam").turns["status"].tolist() == ["unreachable"]


def test_a_crowd_causes_one_probe_and_a_failed_turn_another(stand_in, client):
    chat_study(stand_in)
    person, *_ = [Chatter(client).begin() for _ in range(3)]
    assert len(stand_in.probes) == 1
    stand_in.probe = Answer("No credit", status=429)
    stand_in.answers.append(stand_in.probe)
    person.say("Hi")
    assert CLOSED in Person(client).text


def test_a_corrected_address_reaches_those_under_way(stand_in, client):
    chat_study(stand_in)
    person = Chatter(client).begin()
    stand_in.stop()
    chat_study(moved := StandIn().start())
    assert "A fine reply." in person.say("Hi").said
    chat_study(moved, endpoint={"recipient": "Someone else"})
    assert "did not answer properly" in person.say("Hi").said
    moved.stop()


@pytest.mark.usefixtures("probe_always")
def test_the_key_and_the_prompt_stay_on_the_server(stand_in, client, instance, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HELPER_KEY", f"{KEY}\n")
    chat_study(stand_in, {"system": "Secret prompt"}, {"key_variable": "HELPER_KEY"})
    echo = f"Secret prompt for {KEY}"
    stand_in.answers += [Answer(echo, status=400), Answer(f"Wrong: {KEY[:12]}**", status=401)]
    person = Chatter(client).begin()
    steering = {"role": "system", "model": "dear", "url": "http://127.0.0.1:9", "stand_in": "1"}
    pages = [person.say("Hi", **steering).page.text for _ in range(3)]
    stand_in.probe = Answer(echo, status=500)
    pages += [person.finish().page.text, Person(client).page.text]
    assert not any("Secret prompt" in page or stand_in.url in page for page in pages)
    for call in stand_in.calls:
        assert call.headers["authorization"] == f"Bearer {KEY}"
        assert (call.body["model"], call.body["messages"][-1]["role"]) == ("stand-in", "user")
    stand_in.answers.append(Answer(echo, status=400))
    command("export", "spam", "--out", instance / "export")
    printed = command("check", "spam", fails=True) + caplog.text
    files = [file.read_bytes() for file in instance.rglob("*") if file.is_file()]
    assert len(stand_in.calls) == 4 and KEY[:12] not in "".join([printed, *pages])
    assert not any(KEY[:12].encode() in content for content in files)


def test_an_endpoint_gets_no_key_that_it_was_not_given(stand_in, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    chat_study(stand_in)
    command("check", "spam")
    (call,) = stand_in.calls
    assert KEY not in str(call.headers) and "authorization" not in call.headers


@pytest.mark.parametrize(
    ("endpoint", "said"),
    [
        ({"key_variable": KEY}, "never the key itself"),
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "no password and no query"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "no password and no query"),
        ({"key_variable": "PROLIFIC_TOKEN"}, "No endpoint may be sent this secret"),
        ({"key_variable": "UNSET_KEY"}, "the variable UNSET_KEY holds no key"),
        ({"url": "https://models.invalid/v1"}, "It has no price, so the budget cannot count it"),
        ({"price": {"input": "1 EUR", "output": "1 USD"}}, "price.input: The currency is not"),
    ],
)
def test_check_names_a_mistake_in_an_endpoint_without_repeating_a_key(stand_in, endpoint, said):
    chat_study(stand_in, endpoint=endpoint, opened=False)
    printed = command("check", "spam", fails=True)
    assert said in printed and KEY not in printed and not stand_in.calls


def test_check_makes_one_real_call_and_says_what_came_of_it(stand_in):
    chat_study(stand_in, opened=False)
    stand_in.answers += [Answer(usage=None), Answer(pieces=[], finish="length"), FAULTS["rejected"]]
    assert "“A fine reply.”. It reports no tokens" in command("check", "spam")
    assert stand_in.calls[0].body["messages"][0]["content"].startswith("About: Message")
    assert "raise `max_tokens`" in command("check", "spam", fails=True)
    assert "No such model" in command("check", "spam", fails=True)
    assert len(stand_in.calls) == 3


def test_with_an_address_check_has_the_server_make_the_call(stand_in, serve, monkeypatch):
    chat_study(stand_in, {"min_turns": 1}, {"key_variable": "HELPER_KEY"}, opened=False)
    server = serve(workers=1)
    monkeypatch.setenv("HELPER_KEY", KEY)
    printed = command("check", "spam", "--url", server.url, fails=True)
    assert "On the server" in printed and "HELPER_KEY holds no key" in printed
    assert "A preview went through" in printed and not stand_in.calls
    with server.client() as client:
        assert client.post("/health/spam", params={"key": key("preview")}).status_code == 404


def test_check_warns_of_a_prompt_that_holds_the_answer(stand_in):
    def columns(n, item):
        return {"meta": {"gold": f"It is {item.truth}.", "hint": "ham or spam"}}

    system = "{{ truth }} {{ meta:gold }} {{ meta:hint }} {{ prediction }}"
    chat_study(stand_in, {"system": system}, bundle=with_items(text_bundle(), columns))
    printed = command("check", "spam")
    assert printed.count("holds the right answer") == 2
    assert "{{ truth }} holds" in printed and "{{ meta:gold }} holds" in printed


def test_the_consent_page_says_who_receives_what_is_typed(stand_in, client):
    chat_study(stand_in)
    assert "goes to the researchers’ own server" in Person(client).text
    chat_study(stand_in, endpoint={"recipient": "A <firm>"})
    assert "goes to A &lt;firm&gt;," in Person(client).page.text
    remote = {"url": "https://models.invalid/v1", "price": {"input": "0 USD", "output": "0 USD"}}
    chat_study(stand_in, endpoint=remote, opened=False)
    assert "goes to models.invalid," in Person(client, key=key("preview")).text


def test_a_pilot_can_be_the_first_thing_that_a_study_stores(stand_in, client):
    chat_study(stand_in, opened=False)
    assert "A fine reply." in Chatter(client, key=key("pilot")).begin().say("Hi").said


def test_a_call_that_was_given_up_on_counts_as_failed_if_it_then_fails(stand_in, client):
    chat_study(stand_in, endpoint={"timeout_seconds": 0.5})
    stand_in.answers.append(Answer(pieces=[Event()]))
    Chatter(client).begin().start("Hi").send()
    until(lambda: load_export("spam").turns["status"].tolist() == ["timeout"])
    assert load_export("spam").responses[["turns", "failed_calls"]].values.tolist() == [["0", "1"]]


def test_nobody_is_admitted_or_turned_away_while_a_probe_hangs(stand_in, client, monkeypatch):
    monkeypatch.setattr("study.live.health._OWN_PATIENCE", 0.1)
    monkeypatch.setattr("study.live.health._OTHERS_PATIENCE", timedelta())
    chat_study(stand_in)
    stand_in.probe = Answer(pieces=[go_on := Event(), "OK"])
    person = Person(client).consent()
    assert "not ready just yet" in person.text and not person.under_way
    go_on.set()
    until(lambda: person.consent().under_way)


def test_a_broken_draft_does_not_close_the_open_study(stand_in, client):
    chat_study(stand_in)
    chat_study(stand_in, endpoint={"key_variable": "UNSET_KEY"}, opened=False)
    assert CLOSED in Person(client, key=key("pilot")).text
    assert Person(client).consent().under_way

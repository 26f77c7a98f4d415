"""What a chat sends to its model, shows and stores."""

import csv
import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

import pytest

from protostudy.export import read_export
from study.export import load_export
from study.storage.connection import open_database
from study.storage.tables import Study, db
from tests.chatting import CHATTING, PRICE, Chatter, chat_study
from tests.stand_in import Answer
from tests.studies import client_of, number_bundle, rich_bundle, with_items, with_rows
from tests.study.databases import on_both_databases
from tests.support import THOROUGH, command


def conversation(request):
    return [(message["role"], message["content"]) for message in request.body["messages"]]


def task_with(**condition):
    return [CHATTING | {"conditions": {"armchat": {"show": ["assistant"]} | condition}}]


def item_of(person):
    return person.text.partition('<div class="item">')[2].split(">")[3].partition("<")[0]


@on_both_databases
def test_a_conversation_is_sent_shown_and_exported(stand_in, client):
    chat = {"opening": "Hello!", "temperature": 0.2, "max_tokens": 50, "parameters": {"seed": 7}}
    chat_study(stand_in, chat)
    stand_in.answers += [Answer("It is **spam**."), Answer("=Because", usage=None, model="v2")]
    person = Chatter(client).begin().say("What is\r\nit?").say("Why?")
    assert "<strong>spam</strong>" in person.page.text
    assert conversation(stand_in.calls[1]) == [
        ("system", f"About: {item_of(person)}"),
        ("assistant", "Hello!"),
        ("user", "What is\nit?"),
        ("assistant", "It is **spam**."),
        ("user", "Why?"),
    ]
    asked = stand_in.calls[0]
    assert asked.path == "/v1/chat/completions"
    assert asked.body.items() >= {"temperature": 0.2, "max_tokens": 50, "seed": 7}.items()
    person.finish()
    export = load_export("spam")
    columns = ["turn", "message", "reply", "status", "model", "input_tokens", "output_tokens"]
    assert export.turns[columns].values.tolist() == [
        ["1", "What is\nit?", "It is **spam**.", "ok", "stand-in-1", "100", "10"],
        ["2", "Why?", "=Because", "ok", "v2", "", ""],
    ]
    assert (
        export.turns["seconds"].astype(float) >= export.turns["first_seconds"].astype(float)
    ).all()
    counts = export.responses[["turns", "tries", "failed_calls", "used"]].values.tolist()
    assert counts == [["2", "", "0", "1"], *[["0", "", "0", "0"]] * 3]
    assert json.loads(export.events["data"][1]) == {
        "message": "Why?",
        "reply": "=Because",
        "status": "ok",
    }


def test_the_prompt_gets_the_item_its_columns_other_advice_and_the_first_answer(stand_in, client):
    spans = [{"start": 0, "end": 7, "score": -0.5}]
    bundle = with_items(
        with_rows(rich_bundle(), lime=("highlights", spans)),
        lambda n, item: {"meta": {"level": "{{ truth }}"}},
    )
    names = ["text", "question", "options", "feature:Message α", "meta:level", "confidence"]
    names += ["first_answer", "advice:lime", "advice:shap", "advice:nearest", "prediction"]
    system = "|".join(f"{{{{ {name} }}}}" for name in names)
    words = {"labels": {"ham": "Fine", "spam": "Junk"}}
    tasks = task_with(reveal="after_answer")
    chat_study(stand_in, {"system": system}, bundle=bundle, tasks=tasks, words=words)
    person = Chatter(client).begin().say("Hi")
    *values, examples, prediction = conversation(stand_in.calls[0])[0][1].split("|")
    text = item_of(person)
    assert values == [
        *(text, "Is this spam?", "- Fine\n- Junk", text, "{{ truth }}", "75%", "Definitely Junk"),
        "- Message: -0.5",
        "- Message 1: −0.80\n- Message 0: +0.20\n- Message 2: 0.00",
    ]
    assert examples.count("- Message example") == 3 and "(Junk)" in examples
    assert prediction == ("Junk" if int(text.split()[1]) // 6 % 2 else "Fine")
    assert "|" not in person.page.text and "Message example" not in person.page.text


@pytest.mark.parametrize(
    ("chat", "said"),
    [
        ({"system": "{{ txet }}"}, "chats.assistant.system: There is no variable 'txet'"),
        ({"opening": "{{ meta:hint }}"}, "chats.assistant.opening: There is no variable"),
        ({"system": "{{ first_answer }}"}, "uses the first answer, and this condition asks for"),
        ({"system": "{{ confidence }}"}, "the model's confidence, and the bundle has none"),
        ({"endpoint": "helpr"}, "There is no endpoint 'helpr'. Did you mean 'helper'?"),
        ({"typing": False}, "Without typing, nothing can be sent"),
        ({"min_turns": 6}, "`min_turns` is above `max_turns`"),
        ({"parameters": {"n": 9}}, "The chat sets 'n' itself"),
    ],
)
def test_check_names_a_mistake_in_a_chat_and_calls_nothing(stand_in, chat, said):
    chat_study(stand_in, chat, opened=False)
    assert said in command("check", "spam", fails=True)
    assert not stand_in.calls


def test_a_menu_sends_only_its_own_messages(stand_in, client):
    chat_study(stand_in, {"typing": False, "suggestions": ["Why?", "Is {{ text }} odd?"]})
    person = Chatter(client).begin()
    assert "<textarea" not in person.page.text
    assert person.say("Write my essay").page.status_code == 422
    assert person.say(button="3").page.status_code == 422
    person.say("Write my essay", button="2")
    assert [call.said for call in stand_in.calls] == [f"Is {item_of(person)} odd?"]


def test_the_least_and_the_most_turns_and_the_longest_message_hold(stand_in, client):
    chat_study(stand_in, {"min_turns": 2, "max_turns": 3, "max_characters": 6})
    person = Chatter(client).begin()
    assert "Please shorten this to 6 characters" in person.say("1234😀😀").said
    assert "1234😀😀</textarea>" in person.text
    assert person.say("1234😀").send().page.status_code == 422
    assert "before you continue. Messages needed: 1" in person.said
    assert 'value="1" required checked' in person.page.text
    person.say("b").say("c")
    assert 'class="compose" hidden' in person.page.text
    assert person.say("d").page.status_code == 422
    assert [call.said for call in stand_in.calls] == ["1234😀", "b", "c"]
    assert person.send().heading == "Question 2 of 4"


@pytest.mark.parametrize(
    ("chat", "remembered"),
    [({}, ""), ({"memory": "task"}, "ab"), ({"memory": "task", "memory_tokens": 40}, "b")],
)
def test_the_model_remembers_earlier_items_as_far_as_it_is_set_to(
    stand_in, client, chat, remembered
):
    chat_study(stand_in, chat)
    person = Chatter(client).begin().say("a").send().say("b").send().say("c")
    system, *said = conversation(stand_in.calls[-1])
    assert system == ("system", f"About: {item_of(person)}")
    assert "".join(text for role, text in said if role == "user") == f"{remembered}c"
    assert ("Messages about earlier questions You a" in person.said) == bool(chat)


def test_a_memory_that_has_grown_too_long_is_dropped_so_that_trying_again_works(stand_in, client):
    chat_study(stand_in, {"memory": "task"})
    stand_in.answers += [Answer(), Answer("the maximum context length is 9 tokens", status=400)]
    Chatter(client).begin().say("a").send().say("b").say(button="again").send().say("c")
    sent = [
        [text for role, text in conversation(call) if role == "user"] for call in stand_in.calls
    ]
    assert sent == [["a"], ["a", "b"], ["b"], ["b", "c"]]


@pytest.mark.parametrize(
    "timing",
    [
        {"reveal": "on_demand"},
        {"reveal": "after_answer"},
        {"reveal": "after_wait", "wait_seconds": 60},
    ],
)
def test_a_chat_that_is_held_back_takes_no_turn(stand_in, client, timing):
    chat_study(stand_in, tasks=task_with(**timing))
    person = Chatter(client).consent().until('class="item"')
    person.send(**{"ask": "1 ", "panel1.turn": "0", "panel1.message": "Psst"})
    assert person.heading == "Question 1 of 4" and 'class="live"' not in person.page.text
    assert not stand_in.calls


def test_a_chat_on_demand_counts_no_turns_until_it_is_opened(stand_in, client):
    chat_study(stand_in, {"min_turns": 1}, tasks=task_with(reveal="on_demand"))
    Chatter(client).consent().until('class="item"').send(reveal="").say("Hi").finish()
    counts = load_export("spam").responses[["opened", "turns", "used"]].values.tolist()
    assert counts == [["1", "1", "1"], *[["0", "0", "0"]] * 3]


def test_feedback_shows_the_conversation_again_and_takes_no_more(stand_in, client):
    chat_study(stand_in, tasks=[CHATTING | {"practice": 1}])
    person = Chatter(client).begin().say("Hi").send()
    assert "The answer is" in person.text and "You Hi Assistant A fine reply." in person.said
    assert 'class="compose" hidden' in person.page.text
    person.say("More").finish()
    assert len(stand_in.calls) == 1
    assert load_export("spam").turns["position"].tolist() == [""]


def test_without_script_a_turn_keeps_the_answer_and_the_page_asks_for_the_reply(stand_in, client):
    chat_study(stand_in)
    stand_in.answers.append(Answer(pieces=["Half", go_on := Event(), " and half."]))
    person = Chatter(client).begin()
    action, data = person.turn("Hi")
    person.page = client.post(action, data=data | {"answer": "4"})
    person.wait(lambda person: "Half" in person.said)
    assert 'http-equiv="refresh"' in person.page.text and "The model is answering" in person.said
    go_on.set()
    assert "Half and half." in person.wait().said and "refresh" not in person.page.text
    assert 'value="4" required checked' in person.page.text


def test_a_reply_stays_text_and_loads_nothing(stand_in, client):
    chat_study(stand_in)
    hostile = "<script>x</script> ![a](https://host.invalid/a.png) [b](javascript:x) \0"
    stand_in.answers.append(Answer(pieces=[hostile, "\ud83d", "\ude00 \udc00"]))
    person = Chatter(client).begin().say("<img src=x>")
    log = person.page.text.partition('class="live"')[2]
    assert not any(part in log for part in ("<script", "<img", 'href="javascript'))
    person.send()
    assert load_export("spam").turns["reply"][0] == f"{hostile[:-1]}😀 \ufffd"


def test_an_archive_has_no_typed_message_unless_it_is_asked_to(stand_in, client, tmp_path):
    chat_study(stand_in)
    Chatter(client).begin().say("I am Someone").finish()
    command("archive", "spam", "--out", tmp_path / "plain.zip")
    command("archive", "spam", "--out", tmp_path / "whole.zip", "--free-text")
    plain, whole = (read_export(tmp_path / f"{name}.zip") for name in ("plain", "whole"))
    assert plain.turns[["message", "reply", "status"]].values.tolist() == [["", "", "ok"]]
    assert plain.events["data"].tolist() == [""]
    assert whole.turns["message"].tolist() == ["I am Someone"]


def test_only_the_model_and_the_prompt_make_another_version(stand_in):
    def version(*changes):
        chat_study(stand_in, *changes)
        return command("open", "spam").partition("version ")[2][:10]

    moved = {"url": "http://localhost:1/v1", "key_variable": "KEY", "timeout_seconds": 5}
    assert version() == version({}, moved | {"price": {"input": "1 USD", "output": "0.075 USD"}})
    assert len({version(), version({"system": "Lie."}), version({}, {"model": "other"})}) == 3


def test_real_conversations_come_back_exactly(real_data, stand_in, site, tmp_path):
    """HALIE's. Before a release all are replayed, and otherwise those with the oddest turns."""
    with (real_data / "studies/lee2022_turns.csv").open(encoding="utf-8", newline="") as file:
        people = defaultdict(lambda: defaultdict(list))
        for row in filter(lambda row: row["message"], csv.DictReader(file)):
            people[row["participant"]][row["item"]].append((row["message"], row["reply"]))

    def oddness(who):
        return sum(r[:1] in "=+-@" or "\n" in m for own in people[who].values() for m, r in own)

    chosen = list(people) if THOROUGH else sorted(people, key=oddness)[-5:]
    # The same message can get different replies, so people who send it take turns.
    due, locks = {}, defaultdict(Lock)

    def reply_to(request):
        text = due[request.said]
        return Answer(pieces=[text[at : at + 7] for at in range(0, len(text), 7)])

    stand_in.usual = reply_to
    settings = {"per_condition": 400, "limits": {"no_id_per_minute": 400}, "items": {"count": 8}}
    chat_study(stand_in, {"max_turns": 20, "max_characters": 600}, **settings)

    def replay(who):
        with client_of(site) as client:
            person = Chatter(client).begin()
            for turns in people[who].values():
                for message, reply in turns:
                    with locks[message]:
                        due[message] = reply
                        person.say(message)
                person.send()

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(replay, chosen))
    command("export", "spam", "--out", tmp_path / "export")
    turns = read_export(tmp_path / "export").turns
    stored = [
        [
            list(zip(own["message"], own["reply"], strict=True))
            for _, own in rows.groupby("position")
        ]
        for _, rows in turns.groupby("participant")
    ]
    assert sorted(stored) == sorted(list(people[who].values()) for who in chosen)
    assert ((turns["status"] == "empty") == (turns["reply"] == "")).all()
    assert len(stand_in.calls) == len(turns)


def test_a_menu_that_quotes_a_first_answer_counts_as_typed_text(stand_in, client, tmp_path):
    menu = {"typing": False, "suggestions": ["Is {{ first_answer }} right?"]}
    chat_study(stand_in, menu, tasks=task_with(reveal="after_answer"))
    Chatter(client).begin().say(button="1").finish()
    command("archive", "spam", "--out", tmp_path / "plain.zip")
    assert read_export(tmp_path / "plain.zip").turns["message"].tolist() == [""]


def test_a_prompt_cannot_list_the_true_values_of_an_estimation_task(stand_in):
    tasks = [CHATTING | {"kind": "estimation"}]
    chat = {"system": "{{ options }}"}
    chat_study(stand_in, chat, bundle=number_bundle(), tasks=tasks, opened=False)
    assert "this task's items have none" in command("check", "spam", fails=True)


def test_check_says_when_the_model_is_never_told_the_item_and_stores_no_study(stand_in):
    chat = {"system": 'Review: {text} {meta:a b}. Reply as {"text": 1} or {x}.'}
    chat_study(stand_in, chat, {"price": PRICE}, opened=False)
    printed = command("check", "spam")
    assert printed.count("is not filled in") == 2 and "Write {{ meta:a b }}." in printed
    assert "knows only what participants tell it" in printed
    with open_database():
        assert db.session.get(Study, "spam") is None


def test_whoever_has_sent_enough_is_asked_only_to_wait_for_the_reply(stand_in, client):
    chat_study(stand_in, {"min_turns": 1})
    stand_in.answers.append(Answer(pieces=[go_on := Event(), "Done."]))
    person = Chatter(client).begin().start("Hi").send()
    assert "Please wait for the reply" in person.said and "needed" not in person.said
    go_on.set()
    assert person.wait().send().heading == "Question 2 of 4"

import pytest
from sqlalchemy import update

from study.storage.connection import open_database
from study.storage.replies import LEASE
from study.storage.tables import Participant, StoredReply, db, now
from tests.chatting import CHATTING, PRICE, Chatter, chat_study, what_if_study
from tests.researcher import Researcher, set_password
from tests.stand_in import Answer
from tests.studies import Person, key, make_study, text_bundle, with_items
from tests.study.databases import on_both_databases
from tests.support import command

STUDY = "/admin/s/spam"
HOSTILE = "<b onclick=x>bold</b>"


@pytest.fixture
def researcher(client):
    set_password()
    return Researcher(client).log_in()


def change(table, *which, **values):
    with open_database():
        db.session.execute(update(table).where(*which).values(**values))
        db.session.commit()


def open_latest_participant(researcher):
    return researcher.get(researcher.get(f"{STUDY}/participants").link("p[0-9a-f]{14}"))


def test_a_transcript_has_every_turn_as_text_and_needs_consent(stand_in, client, researcher):
    chat_study(stand_in)
    stand_in.answers.extend([Answer(HOSTILE), Answer(f"Down {HOSTILE}", 500)])
    person = Chatter(client).begin().say(HOSTILE).send().say("Second").say("Third")
    said = open_latest_participant(researcher).text.partition("Transcripts")[2]
    in_order = [
        *("assistant · armchat", f"Sent {HOSTILE} Reply {HOSTILE}"),
        *("ok · stand-in-1 · 100 tokens in, 10 out · 0.", "assistant · armchat", "Sent Second"),
        *(f"Down {HOSTILE}", "server_error", "Sent Third Reply A fine reply."),
    ]
    for part in in_order:
        _, found, said = said.partition(part)
        assert found, part
    assert HOSTILE not in researcher.page.text + researcher.get(STUDY).page.text

    change(Participant, submission_status="returned")
    assert "Third" not in open_latest_participant(researcher).text
    assert "Down" not in researcher.get(STUDY).text
    change(Participant, submission_status=None)
    client.post(f"{str(person.page.url).partition('#')[0]}/withdraw")
    assert "Transcripts" not in open_latest_participant(researcher).text


def test_a_try_shows_what_was_changed_and_the_answer(stand_in, client, researcher):
    record = {"age": "30", "hours": "40"}
    bundle = with_items(text_bundle(), lambda *_: {"text": None, "record": record})
    what_if_study(stand_in, bundle=bundle)
    examples = [{"record": record, "label": "ham"}]
    stand_in.usual = lambda _: Answer(raw=[{"label": "ham", "score": 0.8, "examples": examples}])
    Chatter(client).begin().say(f1="31", f2="40")
    said = open_latest_participant(researcher).text
    assert "Sent age: 30 → 31 Reply ham (80%) – age: 30; hours: 40 (ham) ok" in said
    assert "Ask the model" in researcher.get(researcher.link(r"item\d+")).text


@on_both_databases
def test_the_overview_counts_failures_and_model_versions(database, stand_in, client, researcher):
    chat_study(stand_in)
    assert "Nobody has sent anything yet" in researcher.get(STUDY).text
    stand_in.answers.extend(
        [Answer("First", 429), Answer("Later", 429), Answer(), Answer(model="stand-in-2")]
    )
    stand_in.answers.append(Answer(model="lost"))
    Chatter(client).begin().say("a").say("b").say("c").send().say("d").say("e")
    change(StoredReply, StoredReply.model == "lost", status="writing", alive_at=now() - 2 * LEASE)
    researcher.get(STUDY)

    assert researcher.table("Calls by arm") == [["armchat", "5", "3 (60%)", "2", "1"]]
    lost, limited = researcher.table("Failed calls")
    assert (lost[0], limited[0]) == ("1 interrupted in armchat", "2 rate_limited in armchat")
    assert "Later" in limited[1]
    assert "3 of 5 calls to live models failed" in researcher.text
    assert "helper reported more than one model" in researcher.text
    assert "turned away" not in researcher.text


def test_the_overview_says_why_newcomers_are_turned_away(stand_in, client, researcher):
    chat_study(stand_in, limits={"dropouts": 1})
    Chatter(client).begin().say("Hello")
    change(Participant, lapses_at=now(), submission_status="returned")
    assert "[recruiters.link] are being turned away" in researcher.get(STUDY).text

    chat_study(stand_in, name="other")
    stand_in.probe = Answer(status=401)
    Person(client, "other")
    said = researcher.get("/admin/s/other").text
    assert "UTC, failed because the key is missing or was refused (status 401)." in said
    command("close", "other")
    assert "turned away" not in researcher.get("/admin/s/other").text


def test_pay_tokens_and_reserves_add_up_to_the_budget(stand_in, client, researcher, tmp_path):
    chat_study(stand_in, endpoint={"price": PRICE}, limits={"cost": "50.00 USD"})
    stand_in.usual = lambda _: Answer(usage=(1_000, 400))
    Chatter(client).begin().say("a").say("b").finish()
    Chatter(client).begin()
    rows = researcher.get(STUDY).table("Cost")
    earned, tokens, kept, left, budget = (int(sum_[:-4].replace(".", "")) for _, sum_ in rows)
    assert (earned, tokens, budget) == (200, 2, 5000)
    assert f"That includes {(kept - 200) / 100:.2f} USD a participant for tokens" in researcher.text
    assert earned + tokens + kept + left == budget
    assert "with fees and 0.02 USD for tokens: 2.02 USD." in command(
        "payments", "spam", "--out", tmp_path / "paid"
    )


def test_items_and_previews_show_a_chat_without_calling_it(stand_in, client, researcher):
    chat = {"opening": "Ask me about {{ text }}", "suggestions": ["Why?"]}
    chat_study(stand_in, chat, tasks=[CHATTING], opened=False)
    item = researcher.get(researcher.get(f"{STUDY}/items").link(r"item\d+"))
    assert "Ask me about Message" in item.text
    assert "Preview armchat" in researcher.get(f"{STUDY}/preview").text
    assert not stand_in.calls
    Chatter(client, key=key("preview", arm="armchat")).begin().say(button="1")
    assert researcher.get(STUDY).table("Calls by arm") == [["armchat", "1", "0", "0", "0"]]


def test_a_study_without_live_models_says_nothing_of_them(client, researcher):
    make_study()
    Person(client).consent().finish()
    pages = researcher.get(STUDY).text + open_latest_participant(researcher).text
    assert "So far 2.00 USD is earned" in pages
    assert not any(word in pages for word in ("live model", "oken", "Transcripts"))

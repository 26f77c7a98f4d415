import os
import shlex
import signal
import subprocess
import sys
import time
from threading import Barrier, Event

import pytest
from tenacity import wait_none

from protostudy.bundle import read_bundle, write_bundle
from study.export import load_export
from study.generation import asking
from tests.chatting import PRICE
from tests.stand_in import Answer
from tests.studies import (
    DECISION,
    SIMULATION,
    Person,
    edited_bundle,
    make_study,
    rich_bundle,
    text_bundle,
    with_items,
)
from tests.support import command

KEY = "sk-never-shown"
SHOWING = DECISION | {"conditions": {"armwhy": {"show": ["why"]}}}


class Writer:
    """A study of eight items that shows the method `why`, before there is one."""

    def __init__(self, stand_in, file):
        self.stand_in, self.file = stand_in, file
        stand_in.usual = lambda request: Answer(f"On {request.said}")
        file.write_text("{{ text }}")

    def study(self, bundle=None, endpoint=(), **settings):
        keys = {"price": PRICE, "key_variable": "WRITER_KEY"} | dict(endpoint)
        usual = {"endpoints": {"writer": self.stand_in.endpoint(**keys)}, "tasks": [SHOWING]}
        self.folder = make_study(
            bundle=bundle or text_bundle(each=2), opened=False, **usual | settings
        )
        return self

    def arguments(self, *options, method="why"):
        return ["generate", "spam", method, "--endpoint", "writer", "--prompt", self.file, *options]

    def run(self, *options, method="why", **outcome):
        self.stand_in.calls.clear()
        consent = [] if "typed" in outcome else ["--yes"]
        return command(*self.arguments(*options, *consent, method=method), **outcome)

    def answer(self, **by_item):
        """For example `item3=Answer(...)`. Other items get a usable reply."""
        self.stand_in.usual = lambda request: by_item.get(
            request.said.replace("Message ", "item"), Answer(f"On {request.said}")
        )

    @property
    def asked(self):
        return sorted(call.said for call in self.stand_in.calls)

    @property
    def method(self):
        return read_bundle(self.folder).methods.get("why")


@pytest.fixture
def writer(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("WRITER_KEY", KEY)
    monkeypatch.setattr(asking, "_BACKOFF", wait_none())
    return Writer(stand_in, tmp_path / "prompt.txt").study()


def test_the_texts_reach_participants_and_the_export_says_how_they_were_made(writer, client):
    writer.study(rich_bundle(each=2), words={"labels": {"ham": "Wanted", "spam": "Junk"}})
    writer.file.write_text(prompt := "{{ text }} is {{ prediction }}. {{ advice:nearest }}")
    printed = writer.run("--temperature", 0.5, "--max-tokens", 50)
    sent = writer.stand_in.calls[0]
    assert sent.said.startswith("Message 0 is Wanted. - Message example 0 (Wanted)")
    assert (sent.body["temperature"], sent.body["max_tokens"]) == (0.5, 50)
    assert f"Bearer {KEY}" in sent.headers.values()

    command("open", "spam")
    Person(client).consent().until("On Message").finish()
    exported = load_export("spam").sample.bundle.methods["why"]
    assert exported.prompt == prompt
    assert exported.description == (
        "texts written beforehand by the language model “stand-in”, which its endpoint reported "
        "as “stand-in-1”, at temperature 0.5 and within 50 tokens"
    )
    files = (file for file in writer.folder.path.rglob("*") if file.is_file())
    assert KEY not in printed
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_it_quotes_the_most_that_it_can_cost_and_sends_nothing_unless_told_to(writer):
    printed = writer.run("--max-tokens", 10_000, typed="n\n", fails=True)
    assert "This sends 8 items to 'stand-in' at 127.0.0.1.\nThat can cost up to 0.81 USD" in printed
    assert "draws only 4 of the 8 items. With --drawn, this sends 4, for up to 0.41 USD" in printed
    assert (writer.asked, writer.method) == ([], None)
    assert "This run cost up to 0.01 USD" in writer.run("--max-tokens", 10_000, typed="y\n")


def test_calls_run_side_by_side(writer):
    others = Barrier(7, timeout=20)
    writer.stand_in.answers.append(Answer())
    writer.stand_in.usual = lambda _: Answer(f"Number {others.wait()}")
    writer.run("--parallel", 7)
    assert len({rows[0]["text"] for rows in writer.method.rows.values()}) == 8


def test_only_what_was_asked_in_another_way_is_paid_for_again(writer):
    writer.run()
    first = writer.method
    assert "Go on?" not in writer.run(typed="")
    writer.study(with_items(text_bundle(each=2), lambda n, _: {"text": "New"} if n == 3 else {}))
    assert "This sends 1 item " in writer.run()
    assert (writer.asked, writer.method.rows["item3"]) == (
        ["New"],
        ({"text": "On New", "format": "markdown"},),
    )
    for options in (["--temperature", 0], ["--max-tokens", 99]):
        assert "This sends 8 items" in writer.run(*options, typed="n\n", fails=True)
    assert "sends 8 items" in writer.study(endpoint={"model": "b"}).run(typed="n\n", fails=True)
    writer.study().run()
    assert (writer.asked, writer.method) == ([], first)
    writer.file.write_text("{{ text }}?")
    assert "This sends 8 items" in writer.run(typed="n\n", fails=True)


def test_an_import_names_the_command_that_brings_the_method_back_for_nothing(writer, tmp_path):
    writer.run("--temperature", 0)
    items = read_bundle(writer.folder).items
    rows = [f"{item.id},{item.text},{item.truth},{item.prediction}" for item in items]
    (tmp_path / "items.csv").write_text("\n".join(["id,text,truth,prediction", *rows]))
    printed = command("import", "spam", "--items", tmp_path / "items.csv")
    assert writer.method is None
    command(*shlex.split(printed.partition("items that changed: protostudy")[2]))
    assert (len(writer.asked), len(writer.method.rows)) == (8, 8)


def test_unusable_replies_are_named_and_then_asked_again_or_left_out(writer):
    unusable = {
        "item1": Answer("Cut", finish="length"),
        "item2": Answer("<think>Well.</think>"),
        "item4": Answer(" "),
        "item7": Answer("No.", finish="content_filter"),
    }
    writer.answer(**unusable, item6=Answer("Half", finish=None))
    printed = writer.run(fails=True)
    assert "('item1'), the reply reached --max-tokens." in printed
    assert "('item2'), the text has reasoning and no answer." in printed
    assert all(f"('item{n}')" in printed for n in (4, 6, 7))
    assert "3 of 8 items have a usable reply" in printed
    assert (len(writer.asked), writer.method) == (8, None)

    writer.answer(**unusable)
    assert "leaves out 4 items" in writer.run("--leave-out")
    assert writer.asked == ["Message 6"]
    assert list(writer.method.rows) == ["item0", "item3", "item5", "item6"]
    assert writer.method.description.endswith("were left out")

    writer.answer(item1=Answer(model="stand-in-2"))
    assert "more than one model: 'stand-in-1', 'stand-in-2'" in writer.run()
    assert (len(writer.asked), len(writer.method.rows)) == (4, 8)


def test_failures_that_cost_nothing_are_tried_again(writer):
    writer.stand_in.answers.extend([Answer(status=429), Answer(status=503)])
    writer.run()
    assert (len(writer.asked), len(writer.method.rows)) == (10, 8)


@pytest.mark.parametrize(
    ("answer", "calls", "said"),
    [
        (Answer(f"Wrong key {KEY}", 401), 1, "the key is missing or was refused"),
        (Answer(f"No such model for {KEY}", 404), 1, "Check the endpoint, its `url` and `model`"),
        (Answer(status=429), 6, "Check your credit"),
        (Answer(usage=(9_000, 400)), 1, "more tokens than were sent or allowed"),
        (Answer(finish="length"), 10, "10 unusable replies in a row"),
    ],
)
def test_a_fault_that_every_item_would_meet_stops_the_run(writer, answer, calls, said):
    writer.study(text_bundle()).stand_in.usual = lambda _: answer
    printed = writer.run("--parallel", 1, "--leave-out", fails=True)
    assert said in printed
    assert (len(writer.asked), writer.method) == (calls, None)
    assert KEY not in printed + "".join(f.read_text() for f in writer.folder.path.rglob("*.json"))


@pytest.mark.parametrize(("ending", "left"), [(signal.SIGKILL, 5), (signal.SIGINT, 4)])
def test_a_run_that_is_ended_loses_no_reply_and_needs_no_torch(writer, ending, left):
    writer.answer(item3=Answer(pieces=["Slow", release := Event()]))
    code = "import sys; sys.modules['torch'] = None; from protostudy.__main__ import main; main()"
    code = f"import signal; signal.signal(2, signal.default_int_handler); {code}"
    arguments = map(str, writer.arguments("--yes", "--parallel", 1))
    with subprocess.Popen([sys.executable, "-c", code, *arguments]) as process:
        while len(writer.asked) < 4:
            assert process.poll() is None
            time.sleep(0.02)
        assert "Another `generate` is writing" in command(*writer.arguments("--yes"), fails=True)
        os.kill(process.pid, ending)
        time.sleep(0.2)
        release.set()
    writer.run()
    assert (len(writer.asked), len(writer.method.rows)) == (left, 8)


@pytest.mark.parametrize(
    ("bundle", "task"),
    [(text_bundle, {"practice": 2}), (edited_bundle, {"kind": "counterfactual"})],
)
def test_a_study_runs_on_texts_for_only_the_items_that_it_draws(writer, bundle, task):
    two = {"armwhy": {"show": ["why"]}, "armhow": {"show": ["how"]}}
    writer.study(bundle(), tasks=[SHOWING | task | {"conditions": two}])
    assert "can leave none out" in writer.run("--drawn", "--leave-out", fails=True)
    writer.run("--drawn")
    first = writer.asked
    writer.run("--drawn", method="how")
    assert 4 < len(first) <= 8
    assert writer.asked == first
    assert "spam can run" in command("check", "spam")


def test_the_prompt_has_the_prediction_of_the_model_that_the_condition_shows(writer):
    weak = {"armwhy": {"show": ["why"], "model": "weak"}}
    writer.file.write_text("{{ text }}: {{ truth }} {{ prediction }}")
    writer.study(rich_bundle(each=2), tasks=[SIMULATION | {"conditions": weak}])
    printed = writer.run()
    assert writer.asked[0] == "Message 0: ham spam"
    assert "{{ truth }} holds the right" in printed
    assert "{{ prediction }} holds the right" in printed
    both = weak | SHOWING["conditions"] | {"armweak": weak["armwhy"]}
    writer.study(rich_bundle(each=2), tasks=[DECISION | {"conditions": both}])
    assert "Give each of them a method of its own" in writer.run(fails=True)


def test_items_that_lack_a_value_are_named_and_not_sent(writer):
    writer.study(with_items(text_bundle(each=2), lambda n, _: {"confidence": 0.5 if n else None}))
    writer.file.write_text("{{ text }} {{ confidence }}")
    assert "cannot be filled for 1 item: 'item0'" in writer.run()
    assert len(writer.asked) == 7


@pytest.mark.parametrize(
    ("prompt", "method", "said"),
    [
        ("{{ text }} {{ first_answer }}", "why", "before anyone answers"),
        ("{{ txet }}", "why", "Did you mean 'text'?"),
        ("Explain.", "why", "the same for every item"),
        ("{{ confidence }}", "why", "No item has a value"),
        ("{{ text }}", "../why", "cannot name"),
        ("{{ text }}", "prediction", "A panel is already named"),
        ("{{ text }}", "nearest", "add --replace"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_sent(writer, prompt, method, said):
    writer.file.write_text(prompt)
    assert said in writer.run(method=method, fails=True)
    assert not writer.asked


def test_another_method_is_replaced_when_told_but_a_newer_bundle_never_is(writer):
    writer.run("--replace", method="nearest")
    assert read_bundle(writer.folder).methods["nearest"].kind == "prose"
    writer.stand_in.usual = lambda _: write_bundle(writer.folder, text_bundle()) or Answer()
    assert "changed in the meantime" in writer.run(fails=True)
    assert read_bundle(writer.folder) == text_bundle()

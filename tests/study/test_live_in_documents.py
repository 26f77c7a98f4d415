"""What the report, the preregistration, the ethics document and `power` say of live models."""

import html
import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from analysis.analyse import analyse
from analysis.data.dataset import from_export
from analysis.report.methods import methods
from protostudy.bundle import Method
from protostudy.export import write_export
from protostudy.pooling import pool
from study.export import load_export
from study.preparation.analysis_plan import unanswerable
from study.preparation.freeze import preregistration
from study.storage.connection import open_database
from study.storage.studies import current_snapshot
from tests.analysis.studies import without_gpboost
from tests.chatting import CHATTING, PRICE, Chatter, chat_study, what_if_study
from tests.stand_in import Answer
from tests.studies import DECISION, make_study, rich_bundle, text_bundle, with_items
from tests.support import command

PROMPT = "\n  Help <b>& 100%</b> -- {{ text }}\n````\n# \\input{x} 'a' \"b\""
BOTH = DECISION | {"conditions": {"armplain": {}, "armchat": {"show": ["assistant"]}}}
REMOTE = {"url": "https://llm.invalid/v1", "recipient": "Acme Ltd", "price": PRICE}
QUICK = {"analysis": {"draws": 100}}


@pytest.fixture(autouse=True)
def quick_reports(no_figures):
    with without_gpboost():
        yield


def words(markup):
    markup = re.sub(r"(?s)<style>.*?</style>|<wbr>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def blocks(markup):
    """As a browser reads them, which drops a line break that follows <pre>."""
    return [html.unescape(text) for text in re.findall(r"(?s)<pre[^>]*>\n?(.*?)</pre>", markup)]


def ethics_of(folder):
    command("ethics", folder.name)
    return (folder.path / "ethics.html").read_text("utf-8")


def preregistration_of(folder):
    command("freeze", folder.name)
    return next(folder.path.glob("preregistration-*.md")).read_text("utf-8")


def report_of(source, out):
    command("report", source, "--out", out)
    return json.loads((out / "results.json").read_text("utf-8"))


def without_predictions():
    return with_items(text_bundle(), lambda n, item: {"prediction": None})


def test_the_report_counts_failures_versions_and_tokens_and_gives_the_prompt(
    stand_in, client, tmp_path
):
    chat = {"system": PROMPT, "temperature": 0.3, "parameters": {"top_p": 0.5}}
    folder = chat_study(stand_in, chat, bundle=without_predictions(), **QUICK)
    stand_in.answers += [Answer(), Answer(status=429), Answer(status=500), Answer(finish="length")]
    Chatter(client).begin().say("One").say("Two").say("Two").say("Two").finish()
    stand_in.answers += [Answer(model="stand-in-2", usage=None), Answer(status=500)]
    Chatter(client).begin().say("Three").finish()
    Chatter(client).begin().say("Never finished")

    results = report_of("spam", out := tmp_path / "out")
    assert results["calls"]["arms"] == [
        {"task": "recognition", "arm": "armchat", "calls": 6}
        | {"failed": {"server_error": 2, "rate_limited": 1}}
        | {
            "participants": 2,
            "trials": 2,
            "trials_analysed": 1,
            "usable": 2,
            "users": 2,
            "answered": 3,
            "unscored": 0,
        }
    ]
    usage = results["calls"]["endpoints"]["helper"]
    assert [usage[key] for key in ("with_tokens", "input_tokens", "output_tokens")] == [2, 200, 20]
    found = results["tasks"]["recognition"]
    means = {name: found[name]["conditions"]["armchat"]["mean"] for name in ("turns", "used")}
    assert means == {"turns": 3 / 8, "used": 2 / 8}
    assert results["flow"]["arms"][0]["analysed"] == 2

    page, text = ((out / name).read_text("utf-8") for name in ("report.html", "methods.txt"))
    versions = "“stand-in-1” in 2 calls by 1 participant and “stand-in-2” in 1 call by 1 part"
    failing, changed = (next(w for w in results["warnings"] if k in w) for k in ("fail", "chang"))
    assert "1 trial in the analysis (1 under armchat)" in failing
    assert versions in changed
    for expected in [
        "had the language model “stand-in”, temperature 0.3, replies of at most 400 tokens, the "
        'further parameters {"top_p": 0.5}, no memory of earlier items, up to 5 turns',
        versions,
        "Of 6 calls, 3 failed, on 2 trials of 2 participants.",
        "no rule excluded anyone for a failure. The limit on tokens cut off 1 of the replies.",
        f"System prompt of the chat “assistant”:\n{PROMPT}\n",
    ]:
        assert expected in text
    assert blocks(page) == [PROMPT]
    assert "the endpoint had an error of its own (2)" in words(page)
    assert not re.search(r"(?i)model alone|reliance|agreement|model (right|wrong)", words(page))
    assert stand_in.url not in page
    latex = (out / "tables/prompts.tex").read_text("utf-8")
    assert r"\ \ Help\ \textless{}b\textgreater{}\&\ 100\%" in latex
    assert r"\mbox{}\#\ \textbackslash{}input\{x\}\ \textquotesingle{}a" in latex

    command("archive", "spam")
    archived = report_of(next(folder.path.rglob("*.zip")), tmp_path / "archived")
    assert (archived["calls"], archived["tasks"]) == (results["calls"], results["tasks"])


def test_simulated_replies_are_no_version_and_pooled_versions_add_up(stand_in, tmp_path):
    chat_study(stand_in, {"min_turns": 1}, tasks=[BOTH], **QUICK)
    command("simulate", "spam", "--participants", 4)
    export = load_export("spam")

    def described(export):
        dataset = from_export(export, tmp_path)
        return (results := analyse(dataset)), " ".join(methods(dataset, results))

    results, text = described(export)
    assert "The replies in “assistant” were simulated" in text
    assert "“the model”, it means the prediction stored with the item" in text
    assert results.tasks["recognition"]["turns"].conditions["armplain"].mean is None

    def version(name):
        tables = {t: getattr(export, t) for t in ("participants", "responses", "turns")}
        tables = {t: own.assign(participant=own["participant"] + name) for t, own in tables.items()}
        tables["turns"] = tables["turns"].assign(model=name)
        manifest = export.manifest.model_copy(update={"version": name})
        return replace(export, manifest=manifest, **tables)

    results, _ = described(pool([export, version("one")]))
    assert not any("changed" in warning for warning in results.warnings)
    results, _ = described(pool([version("one"), version("two")]))
    calls = f"{len(export.turns)} calls by 2 participants"
    assert any(f"“one” in {calls} and “two” in {calls}" in w for w in results.warnings)


def test_an_export_from_before_live_models_reads_as_it_did(tmp_path):
    folder = make_study(**QUICK)
    command("simulate", "spam", "--participants", 2)
    export, added = load_export("spam"), ["turns", "tries", "used", "failed_calls"]
    write_export(replace(export, responses=export.responses.drop(columns=added)), tmp_path / "old")
    (tmp_path / "old/turns.csv").unlink()
    results = report_of(tmp_path / "old", out := tmp_path / "out")
    assert results["calls"] is None
    documents = [(out / "report.html").read_text("utf-8"), preregistration_of(folder)]
    assert not re.search(r"(?i)live model|prompt|chat", words(" ".join(documents)))
    assert not re.search(r"(?i)prompt|turns\.csv|is sent to", words(ethics_of(folder)))


@pytest.mark.parametrize(
    ("b", "outcome", "refusal"),
    [
        ("armother", "turns", None),
        ("armprobe", "used", None),
        ("armprobe", "turns", "'armprobe' collects no outcome 'turns'"),
        ("armprobe", "tries", "'armchat' collects no outcome 'tries'"),
        ("armplain", "used", "'armplain' collects no outcome 'used'"),
    ],
)
def test_a_plan_can_name_what_both_conditions_count(stand_in, b, outcome, refusal):
    further = {"armother": {"show": ["prediction", "assistant"]}, "armprobe": {"show": ["probe"]}}
    folder = chat_study(
        stand_in,
        tasks=[BOTH | {"conditions": BOTH["conditions"] | further}],
        what_if={"probe": {"endpoint": "helper"}},
        analysis={"contrasts": [{"a": "armchat", "b": b, "outcome": outcome}]},
        opened=False,
    )
    with open_database():
        problems = list(unanswerable(*current_snapshot(folder).draw, folder.study_file))
    assert [refusal in problem.cause for problem in problems] == [True] * bool(refusal)


def test_the_preregistration_has_each_prompt_and_only_the_design_is_frozen(stand_in):
    bundle = rich_bundle()
    written = bundle.methods["rationale"].model_copy(update={"prompt": "Explain {{ text }}."})
    unseen = Method(**dict(written) | {"prompt": "Unseen."})
    methods = bundle.methods | {"rationale": written, "unseen": unseen}
    chat = {"system": PROMPT, "opening": "{{ advice:rationale }}", "suggestions": ["*Why*?"]}

    def study(changes=(), **endpoint):
        own = bundle.model_copy(update={"methods": methods})
        return chat_study(stand_in, chat | dict(changes), endpoint, bundle=own, opened=False)

    text = preregistration_of(folder := study())
    fenced = [token.content[:-1] for token in MarkdownIt().parse(text) if token.type == "fence"]
    assert fenced == [PROMPT, "{{ advice:rationale }}", "*Why*?", "Explain {{ text }}."]
    assert blocks(ethics_of(folder)) == fenced
    assert "has the language model “stand-in”, the endpoint’s default temperature" in text
    assert "No participant or trial is left out because a call to a live model fails." in text

    def deviations(folder):
        with open_database():
            snapshot = current_snapshot(folder)
            return [each.place for each in preregistration(snapshot, snapshot.settings).deviations]

    assert deviations(study(url="https://llm.invalid/v1", key_variable="KEY", price=PRICE)) == []
    assert deviations(study({"system": "Other", "temperature": 0}, model="newer")) == [
        "chats.assistant.system",
        "endpoints.helper.model",
        "chats.assistant.temperature",
    ]


def test_the_ethics_document_says_who_gets_what(stand_in, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "sk-secret")
    chat = {"system": "{{ text }} {{ first_answer }}", "memory": "task"}
    task = CHATTING | {"answer_first": True}
    endpoint = REMOTE | {"key_variable": "ACME_KEY"}
    document = ethics_of(chat_study(stand_in, chat, endpoint, tasks=[task], opened=False))
    consent = words(document.partition('<section id="consent"')[2].partition("</figure>")[0])
    assert "What you send goes to Acme Ltd, so please include nothing personal." in consent
    for expected in [
        "sends Acme Ltd each message, with the conversation so far about this and earlier items, "
        "and the prompt. That includes the item’s text and the participant’s first answer.",
        "No id or pseudonym of the participant goes along",
        "It cannot recall what Acme Ltd received.",
        "Nobody vets a reply",
        "Copying is not counted on a page with a live model’s panel",
        "A live model’s replies are the exception.",
        "Ask the assistant",
        "turns.csv",
    ]:
        assert expected in words(document)
    assert not re.search(r"sk-secret|llm\.invalid", document)


def test_a_local_what_if_panel_is_described_with_no_recipient(stand_in):
    bundle = with_items(rich_bundle(), lambda n, _: {"text": None, "record": {"a": "1", "b": "x"}})
    panel = {"fields": ["b"], "choices": {"b": ["x", "y"]}, "max_tries": 3, "confidence": False}
    document = words(ethics_of(what_if_study(stand_in, panel, bundle=bundle, opened=False)))
    for expected in [
        "What they send stays on the study’s server.",
        "the item’s record, as the participant edited it",
        "It has “b” open to editing, the choices x | y for “b”, up to 3 tries for each item",
        "with any examples from the predictor",
    ]:
        assert expected in document
    assert "cannot recall" not in document


def test_power_adds_the_most_for_tokens_without_a_fee(stand_in, tmp_path):
    folder = chat_study(stand_in, endpoint=REMOTE, tasks=[BOTH], opened=False)
    with open_database():
        each = current_snapshot(folder).costs.tokens

    def forecast():
        sizes = ("--participants", 10, "--items", 4, "--items", 8, "--runs", 50)
        said = command("power", "spam", *sizes, "--recruiter", "mturk", "--out", tmp_path)
        found = json.loads((tmp_path / "power.json").read_text("utf-8"))["sizes"]
        costs = pd.DataFrame(found)["cost"].str.removesuffix(" USD").astype(float)
        return costs, " ".join(said.split())

    with_tokens, said = forecast()
    assert f"It includes {each} for the tokens" in said
    assert "That is the most that one can use" in said
    folder.bundle.rename(tmp_path / "away")
    without, said = forecast()
    assert "It also leaves out tokens" in said
    most = 10 * float(each.amount)
    assert most > 0
    assert list(with_tokens - without) == pytest.approx([most, 2 * most])

"""Small studies, and people and servers to try them with."""

import hashlib
import html
import io
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import httpx
import tomli_w
from PIL import Image

from protostudy.bundle import (
    Bundle,
    Credit,
    Example,
    Item,
    Method,
    ModelOutput,
    Pick,
    Provenance,
    write_bundle,
)
from protostudy.folders import StudyFolder
from study.participation.tokens import Pass, sign_pass
from study.preparation.launch import open_study
from study.simulation.browser import find_form
from study.storage.connection import open_database
from tests.forking import Forked
from tests.support import THOROUGH

A_PICTURE = Path(__file__).parents[1] / "docs/images/trial.png"
DECISION = {
    "name": "recognition",
    "question": "Is this spam?",
    "conditions": {"armplain": {}, "armadvised": {"examples": "nearest", "prediction": True}},
}
SIMULATION = {
    "name": "simulation",
    "kind": "simulation",
    "question": "Would the model call this spam?",
    "conditions": {"armguess": {"examples": "nearest", "labels": False}},
}
GROUPING = {
    "name": "grouping",
    "kind": "grouping",
    "design": "within",
    "question": "Which group?",
    "conditions": {"armall": {"examples": "all"}, "armfew": {"examples": "few"}},
}
QUIZ = [{"question": "Two and two?", "options": ["Four", "Five"], "answer": "Four"}]
REMARK = {"name": "why", "when": "before", "kind": "text", "question": "Why?"}
# httpx would read every public authority's certificate for each client, though none uses HTTPS.
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def within(conditions):
    return DECISION | {"design": "within", "conditions": {f"c{n}": {} for n in range(conditions)}}


def text_bundle(labels=("ham", "spam"), positive="spam", each=6, text="Message {}"):
    cells = list(product(labels, labels, range(each)))
    items = [
        Item(id=f"item{n}", text=text.format(n), truth=truth, prediction=prediction)
        for n, (truth, prediction, _) in enumerate(cells)
    ]
    examples = {
        f"e{n}": Example(text=text.format(f"example {n}"), label=labels[n % len(labels)])
        for n in range(6)
    }
    picks = {
        item.id: tuple(Pick(example=f"e{(n + rank) % 6}") for rank in range(3))
        for n, item in enumerate(items)
    }
    return Bundle(
        provenance=Provenance(data_hash="test"),
        labels=labels,
        positive=positive,
        examples=examples,
        items=items,
        methods={"nearest": Method(items=picks)},
    )


def with_rows(bundle, **methods):
    """Each further method is a kind, and the rows that every item has."""
    added = {
        name: Method(kind=kind, rows={item.id: rows for item in bundle.items})
        for name, (kind, rows) in methods.items()
    }
    return bundle.model_copy(update={"methods": bundle.methods | added})


def with_items(bundle, change):
    """`change` takes an item's number and the item, and gives its new fields."""
    items = (item.model_copy(update=change(n, item)) for n, item in enumerate(bundle.items))
    return bundle.model_copy(update={"items": tuple(items)})


def rich_bundle(text="Message {}", **options):
    """Texts with records, weights and prose. The model named weak is always wrong."""
    bundle = text_bundle(text=text, **options)

    def enrich(n, item):
        wrong = next(label for label in bundle.labels if label != item.truth)
        return {
            "record": {text.format("α"): text.format(n), text.format("β"): ""},
            "confidence": 0.75,
            "models": {"weak": ModelOutput(prediction=wrong, confidence=0.55)},
            "meta": {"level": "hard" if n % 3 else "easy"},
        }

    bars = [{"text": text.format(n), "score": score} for n, score in enumerate((0.2, -0.8, 0))]
    passages = [{"text": f"{text.format('')} [1]"}, {"text": "[1]: https://source.invalid/a"}]
    return with_rows(
        with_items(bundle, enrich), shap=("weights", bars), rationale=("prose", passages)
    )


def prose_bundle(text="Message {}", methods=("alpha", "beta", "gamma"), count=24):
    """Items with no truth and no model. Each method's texts are longer than those before."""
    items = [Item(id=f"item{n}", text=text.format(n)) for n in range(count)]
    written = {
        name: Method(
            kind="prose",
            rows={
                item.id: [{"text": text.format(" ".join([f"{number}.{n}"] * number))}]
                for n, item in enumerate(items)
            },
        )
        for number, name in enumerate(methods, start=1)
    }
    provenance = Provenance(data_hash="test")
    return Bundle(provenance=provenance, labels=(), examples={}, items=items, methods=written)


def number_bundle(text="Message {}"):
    amounts = ("1234.5", "1357", "1791")
    return rich_bundle(text, labels=amounts, positive=None, each=2)


def candidate_bundle(text="Message {}"):
    bundle = rich_bundle(text, labels=("wren", "lark", "swift"), positive=None, each=2)
    methods = {
        name: Method(kind=method.kind, candidates=dict.fromkeys(bundle.labels, method))
        for name, method in bundle.methods.items()
    }
    return bundle.model_copy(update={"methods": methods})


def edited_bundle(text="Message {}"):
    """Every odd item edits one whose prediction is the same, or another by turns."""
    bundle = rich_bundle(text)
    return with_items(bundle, lambda n, _: {"original": f"item{n // 2 % 2 * 6}"} if n % 2 else {})


def class_bundle(classes):
    """For each class, so many items that the model gets right, and so many wrong."""
    labels = [f"class{n:02}" for n in range(len(classes))]
    pairs = [
        (labels[n], labels[n - wrong])
        for n, sizes in enumerate(classes)
        for wrong, size in enumerate(sizes)
        for _ in range(size)
    ]
    items = [
        Item(id=f"item{n}", text=f"Message {n}", truth=truth, prediction=prediction)
        for n, (truth, prediction) in enumerate(pairs)
    ]
    return Bundle(
        provenance=Provenance(data_hash="test"),
        labels=labels,
        examples={"e": Example(text="An example")},
        items=items,
        methods={"nearest": Method(items={item.id: (Pick(example="e"),) for item in items})},
    )


def group_bundle(folder=None, sets=2, groups=3, members=6, text="Text {}", name="cluster{}".format):
    """Groups of texts or, given a folder to write them to, of pictures. Returns the files too."""
    files = {}

    def stimulus(number, member):
        if folder is None:
            return {
                "text": text.format(hashlib.sha256(f"{number}/{member}".encode()).hexdigest()[:6])
            }
        buffer = io.BytesIO()
        Image.new("RGB", (64, 64), (number * 53 % 256, member * 2, number * 20)).save(buffer, "png")
        file = hashlib.sha256(buffer.getvalue()).hexdigest()[:16] + ".png"
        files[file] = folder / file
        files[file].write_bytes(buffer.getvalue())
        return {"image": file, "credit": Credit(author="Test pattern", licence="CC0")}

    names = list(map(name, range(sets * groups)))
    picks = {name: [Pick(example=f"{name}-{m}") for m in range(members)] for name in names}
    bundle = Bundle(
        provenance=Provenance(data_hash="test"),
        labels=names,
        group_sets={f"set{s}": names[s * groups : (s + 1) * groups] for s in range(sets)},
        examples={
            f"{name}-{m}": Example(label=name, **stimulus(n, m))
            for n, name in enumerate(names)
            for m in range(members)
        },
        items=[
            Item(id=f"item{n}-{m}", truth=name, **stimulus(n, members + m))
            for n, name in enumerate(names)
            for m in range(3)
        ],
        methods={
            "all": Method(groups={name: [picks[name]] for name in names}),
            "few": Method(groups={name: [picks[name][:2], picks[name][2:4]] for name in names}),
        },
    )
    return bundle, files


def make_study(name="spam", bundle=None, images=None, *, opened=True, **settings):
    """Write a study of four items. Keyword arguments replace keys of its study.toml."""
    folder = StudyFolder.named(name)
    folder.pages.mkdir(parents=True, exist_ok=True)
    for page in ("consent", "instructions", "debrief"):
        (folder.pages / f"{page}.md").write_text(f"The {page} page.")
    usual = {
        "title": "A test study",
        "per_condition": 5,
        "minutes": 10,
        "reward": "2.00 USD",
        "items": {"count": 4},
        "tasks": [DECISION],
    }
    folder.study_file.write_text(tomli_w.dumps(usual | settings), "utf-8")
    write_bundle(folder, bundle or text_bundle(), images)
    if opened:
        with open_database():
            open_study(folder, new_version=True)
    return folder


def key(mode, name="spam", arm=None):
    with open_database():
        return sign_pass(name, Pass(mode, arm))


class Person:
    """Someone with a browser that has neither JavaScript nor cookies."""

    def __init__(self, client, name="spam", **query):
        self.client = client
        self.page, self.visits = client.get(f"/s/{name}", params=query), []

    @property
    def text(self):
        return html.unescape(self.page.text)

    @property
    def heading(self):
        return re.search(r"<h1>(.*?)</h1>", self.text, re.DOTALL)[1]

    @property
    def under_way(self):
        return 'name="position"' in self.page.text

    def form(self, **values):
        """The page's form, ready to send: first options, but the asked one in a check."""
        form = find_form(self.page.text)
        chosen = dict.fromkeys(re.findall(r'type="radio" name="(\w+)"', self.text), "1")
        if number := re.search(r"data-number required[^>]*", self.text):
            least, asked = (
                re.search(r' data-min="(.*?)"', number[0]),
                re.search(r"answer (\S+)\.<", self.text),
            )
            chosen["answer"] = (asked or least or [None, "1"])[1]
        if box := re.search(r'<textarea name="answer".*?>\n(.*?)</textarea>', self.page.text, re.S):
            asked = re.search(r"Please type (\d+)", self.text)
            chosen["answer"] = f"{html.unescape(box[1])} {asked[1] if asked else 1}"
        if 'class="markable"' in self.page.text:
            asked = re.search(r"Please mark only “(.*?)”", self.text)
            word = re.escape(asked[1]) if asked else ""
            chosen[re.search(rf'name="(answer\.\d+)"[^>]*>\W*{word}', self.text)[1]] = "on"
        if asked := re.search(r"Please choose “(.*?)”", self.text):
            chosen["answer"] = re.search(rf'value="(\d+)"[^>]*>\s*<span>{asked[1]}<', self.text)[1]
        if any(name.startswith("answer") for name in values):
            chosen = {name: sent for name, sent in chosen.items() if not name.startswith("answer")}
        return form.action, form.hidden | chosen | values

    def send(self, **values):
        action, data = self.form(**values)
        self.page = self.client.post(action, data=data)
        return self

    def consent(self, **values):
        self.visits.append(self.form()[1].get("visit", ""))
        return self.send(consent="agree", **values)

    def in_tab_of(self, earlier, **values):
        """Send the page's form as its script does, in a tab in which `earlier` has agreed."""
        return self.send(earlier=" ".join(earlier.visits), **values)

    def reload(self):
        self.page = self.client.get(self.page.url)
        return self

    def until(self, text, **values):
        while text not in self.text:
            assert self.under_way, f"Never met {text!r}"
            assert self.send(**values).page.status_code == 200, self.text
        return self

    def remark(self, text):
        """Go on to the question `REMARK`, and answer it."""
        return self.until(REMARK["question"]).send(q1=text)

    def finish(self, **values):
        while self.under_way:
            assert self.send(**values).page.status_code == 200, self.text
        return self


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def client_of(site):
    """For one thread: a shared pool may close a connection that another is about to use."""
    return httpx.Client(
        base_url=site,
        follow_redirects=True,
        timeout=60,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        trust_env=False,
        verify=_NO_AUTHORITIES,
    )


class Server:
    """`protostudy serve` on a free loopback port. `settings` are variables for it alone.

    With `fresh`, or before a release, it starts in a new interpreter as it does for a user.
    """

    def __init__(self, log, workers=2, threads=None, settings=(), *, fresh=THOROUGH):
        self.port, self.settings, self.fresh = free_port(), dict(settings), fresh
        self.url, self.log, self.folder = f"http://127.0.0.1:{self.port}", log, log.parent
        self.command = [sys.executable, "-m", "protostudy", "serve", f"--port={self.port}"]
        options = {"workers": workers, "threads": threads}
        self.command += [f"--{name}={count}" for name, count in options.items() if count]

    def start(self, first=None):
        environment = os.environ | self.settings
        self.log.touch()
        if self.command[:2] == [sys.executable, "-m"] and not self.fresh:
            self.process = Forked(self.command, self.log, self.folder, environment, first)
        else:
            with self.log.open("a") as log:
                self.process = subprocess.Popen(
                    self.command,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    cwd=self.folder,
                    env=environment,
                    preexec_fn=first,
                )
        with self.client() as client:
            while self.process.poll() is None:
                with suppress(httpx.TransportError):
                    client.get("/health")
                    return self
                time.sleep(0.05)
        raise AssertionError(self.log.read_text())

    def kill(self):
        """`kill -9` the server and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def client(self):
        return client_of(self.url)

"""Many chats at once with a slow model, and the same while the server is killed again and again.

    python -m benchmarks.live [PART ...] [--postgres URL]

The parts are load and burst, which need Chromium, and kills. Prints Markdown tables. The
model, the clients and the server share the machine, and every commit is synced.
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from random import Random
from statistics import median, quantiles
from threading import Event, Thread
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import sync_playwright
from sqlalchemy import select

from benchmarks import live_endpoint
from benchmarks.server import database
from study.export import load_export
from study.storage.connection import open_database
from study.storage.replies import LEASE
from study.storage.tables import Participant, db
from tests.chatting import CHATTING, PRICE
from tests.studies import Server, free_port, make_study, text_bundle
from tests.study.looking import address_of_first

CHATS, TURNS, BROWSER_TURNS, ARRIVAL_SECONDS = 300, 3, 5, 30
OTHERS, THINKING_SECONDS = 100, (2, 6)
KILLS, BETWEEN_KILLS = 20, (3, 25)
_HIDDEN = re.compile(r'type="hidden" name="([\w.]+)" value="([^"]*)"')
_REPLY = re.compile(r' data-reply="(\w+)"')
_FIRST_TEXT = """() => new Promise((resolve, reject) => {
  setTimeout(reject, 30_000, "No text was streamed.");
  new MutationObserver(() => {
    const text = document.querySelector("[id$=-end] [data-text]")?.textContent;
    if (text) requestAnimationFrame(() => resolve(Date.now() / 1000 - parseFloat(text)));
  }).observe(document.body, { childList: true, subtree: true });
})"""


@dataclass
class Client:
    """One participant, who does what the page's script does. They chat if their page lets them."""

    port: int
    study: str
    name: str
    stop: Event
    start: Event
    """Their first message waits for this."""
    path: str = ""
    seen: dict[str, str] = field(default_factory=dict)
    """For each message that was acknowledged, the reply as far as it was streamed."""
    answers: list[float] = field(default_factory=list)
    first_texts: list[float] = field(default_factory=list)
    errors: int = 0

    def run(self) -> None:
        rng = Random(self.name)
        time.sleep(rng.uniform(0, ARRIVAL_SECONDS))
        self.path = f"/s/{self.study}"
        page = self._load(form={"consent": "agree"} | dict(_HIDDEN.findall(self._load())))
        while not self.stop.is_set():
            form = dict(_HIDDEN.findall(page))
            if int(form.get("panel1.turn", TURNS)) < TURNS:
                page = self._take_turn(form)
                continue
            time.sleep(0 if self.study == "spam" else rng.uniform(*THINKING_SECONDS))
            sent, page = time.perf_counter(), self._load(form | {"answer": "2", "reply": "page"})
            self.answers.append(time.perf_counter() - sent)

    def _take_turn(self, form: dict[str, str]) -> str:
        self.start.wait()
        message = f"{self.name} {len(self.seen)}"
        page = self._load(
            form | {"ask": "1 ", "panel1.message": message, "reply": "panel"}, "?turn"
        )
        self.seen[message] = ""
        while reply := _REPLY.search(page):
            try:
                self._follow(reply[1], message)
            except (OSError, HTTPException):
                self._wait_after_error()
            page = self._load()
        return page

    def _follow(self, reply: str, message: str) -> None:
        text = ""
        with self._request(f"{self.path}/replies/{reply}") as response:
            for line in response:
                if line.startswith(b'data: "'):
                    text += json.loads(line[5:])
                    if text and not self.seen[message]:
                        self.first_texts.append(time.time() - float(text.split()[0]))
                    self.seen[message] = max(text, self.seen[message], key=len)

    def _load(self, form: dict[str, str] | None = None, query: str = "") -> str:
        while True:
            try:
                with self._request(self.path + query, form) as response:
                    if response.status == 200:
                        return response.read().decode()
                    self.path, form = urlsplit(response.headers["Location"]).path, None
            except (OSError, HTTPException):
                self._wait_after_error()

    def _wait_after_error(self) -> None:
        self.errors += 1
        time.sleep(1.5)

    @contextmanager
    def _request(self, path: str, form: dict[str, str] | None = None) -> Iterator[HTTPResponse]:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=15)) as connection:
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
            if (response := connection.getresponse()).status not in (200, 303):
                raise HTTPException(response.status)
            yield response


def measure(
    folder: Path, chats: int, meanwhile: Callable[[Server], None], *, together: bool = False
) -> list[Client]:
    os.environ["PROTOSTUDY_INSTANCE"] = str(folder)
    port, many = free_port(), {"per_condition": 10_000, "items": {"count": 200}}
    many |= {"limits": {"no_id_per_minute": 10_000}, "bundle": text_bundle(each=50)}
    make_study("plain", **many)
    make_study(
        endpoints={"slow": {"url": f"http://127.0.0.1:{port}", "model": "slow", "price": PRICE}},
        chats={"assistant": {"endpoint": "slow", "system": "{{ text }}"}},
        tasks=[CHATTING],
        **many | {"items": {"count": 20}},
    )
    endpoint = multiprocessing.Process(target=live_endpoint.serve, args=(port, folder / "calls"))
    endpoint.start()
    server, stop = Server(folder / "log", workers=None, fresh=True).start(), Event()
    studies = ["spam"] * chats + ["plain"] * OTHERS
    start = Event()
    clients = [Client(server.port, study, f"c{n}", stop, start) for n, study in enumerate(studies)]
    threads = [Thread(target=client.run, daemon=True) for client in clients]
    try:
        if not together:
            start.set()
        for thread in threads:
            thread.start()
        time.sleep(ARRIVAL_SECONDS + 2)
        start.set()
        meanwhile(server)
        stop.set()
        for thread in threads:
            thread.join()
    finally:
        server.kill()
        endpoint.kill()
    return clients


def audit(folder: Path, clients: list[Client]) -> dict[str, int]:
    """What the clients were told, against what is stored and what the model was asked."""
    turns = load_export("spam").turns
    stored = dict(zip(turns["message"], turns["reply"], strict=True))
    seen = {message: text for client in clients for message, text in client.seen.items()}
    calls = Counter((folder / "calls").read_text().splitlines())
    with open_database():
        answered = sum(db.session.scalars(select(Participant.position)))
    return {
        "Turns acknowledged": len(seen),
        "Whole": int(turns["status"][turns["message"].isin(seen)].eq("ok").sum()),
        "Interrupted": int(turns["status"].eq("interrupted").sum()),
        "Lost": sum(m not in stored or not stored[m].startswith(text) for m, text in seen.items()),
        "Stored twice": int(turns["message"].duplicated().sum()),
        "Called twice": sum(calls[message] > 1 for message in seen),
        "Answers lost": max(0, sum(len(client.answers) for client in clients) - answered),
    }


def spread(seconds: list[float]) -> str:
    figures = median(seconds), quantiles(seconds, n=100, method="inclusive")[98], max(seconds)
    return f"{len(seconds):,} | " + " | ".join(f"{1000 * each:.0f}" for each in figures)


def load(folder: Path, postgres: str | None, *, together: bool = False) -> None:
    on_page: list[float] = []

    def chat_in_a_browser(server: Server) -> None:
        page.goto(address_of_first("live", server.url))
        for number in range(BROWSER_TURNS):
            page.fill(".live textarea", f"browser {number}")
            page.press(".live textarea", "Enter")
            on_page.append(page.evaluate(_FIRST_TEXT))
            page.wait_for_selector(".log:not([data-reply])")

    with database(postgres):
        alone = measure(folder / "alone", 0, lambda _: None)
    with database(postgres), sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell")
        page = playwright.chromium.launch(executable_path=program).new_page()
        clients = measure(folder / "load", CHATS, chat_in_a_browser, together=together)
        found = audit(folder / "load", clients)
    print("\n| | Count | Median, ms | 99th percentile, ms | Longest, ms |\n|" + "---|" * 5)
    for name, seconds in {
        "From the first token to a client": [s for client in clients for s in client.first_texts],
        "From the first token to Chromium's page": on_page,
        f"Others' answers, beside {CHATS} chats": [s for c in clients[CHATS:] for s in c.answers],
        "Others' answers, with no chats": [s for client in alone for s in client.answers],
    }.items():
        print(f"| {name} | {spread(seconds)} |")
    show(found | {"Errors": sum(client.errors for client in clients)})


def burst(folder: Path, postgres: str | None) -> None:
    """Everyone sends their first message at the same instant."""
    load(folder, postgres, together=True)


def kills(folder: Path, postgres: str | None) -> None:
    def kill_again_and_again(server: Server) -> None:
        rng = Random(0)
        for _ in range(KILLS):
            time.sleep(rng.uniform(*BETWEEN_KILLS))
            server.kill()
            server.start()
        time.sleep(LEASE.total_seconds())

    with database(postgres):
        show({"Kills": KILLS} | audit(folder, measure(folder, CHATS, kill_again_and_again)))


def show(counts: dict[str, int]) -> None:
    print(f"\n| {' | '.join(counts)} |\n|{'---|' * len(counts)}")
    print(f"| {' | '.join(f'{count:,}' for count in counts.values())} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["load", "burst", "kills"])
    parser.add_argument("--postgres", metavar="URL", help="use this server, and not SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:  # /tmp may be memory, with no sync.
        for part in (load, burst, kills):
            if part.__name__ in options.parts:
                part(Path(name, part.__name__), options.postgres)

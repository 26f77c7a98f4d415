"""The gallery's chat, between a real browser and a real language model's server on loopback."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

import httpx
import pandas as pd
import pytest

from protostudy.folders import StudyFolder
from protostudy.helpers.markdown import render_chat
from protostudy.helpers.tables.written import read_written_table
from tests.browsing import count, pages_of_study
from tests.studies import client_of, free_port, key
from tests.support import command, unavailable

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVE = f"serve {MODEL} --dtype float32 --port"
MESSAGES = ["Which option is right?", "Why? Say “café”."]
MOST_TOKENS = 8
_NOTE_GROWTH = """() => {
  window.partial = [];
  new MutationObserver(() => partial.push(document.querySelector("[data-text]")?.textContent))
    .observe(document.querySelector(".live"), { subtree: true, childList: true });
}"""
_AS_TEXT = "html => new DOMParser().parseFromString(html, 'text/html').body.textContent"


@pytest.fixture
def model_port(tmp_path):
    """Run the command that the design's comments give, on a free port."""
    needed = ("torch", "transformers", "accelerate", "fastapi", "uvicorn")
    if missing := [name for name in needed if not find_spec(name)]:
        unavailable(f"`transformers serve` needs {', '.join(missing)}")
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(MODEL, allow_patterns=["config.json", "model.safetensors"])
    except (OSError, httpx.HTTPError) as error:
        unavailable(f"{MODEL} is not in the cache, and cannot be downloaded: {error}")
    port, log = free_port(), tmp_path / "model.log"
    serve = [sys.executable, "-m", "transformers.cli.transformers", *SERVE.split(), str(port)]
    with (
        log.open("w") as file,
        subprocess.Popen(serve, stdout=file, stderr=file) as process,
        client_of(f"http://127.0.0.1:{port}") as client,
    ):
        try:
            deadline = time.monotonic() + 300
            while not _is_up(client):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield port
        finally:
            process.kill()


def _is_up(client):
    with suppress(httpx.TransportError):
        return client.get("/health").is_success


def test_what_the_page_shows_of_a_real_chat_is_what_is_exported(phone, site, model_port, tmp_path):
    command("init", "tried", "--template", "lee2022")
    file = StudyFolder.existing("tried").study_file
    settings = file.read_text("utf-8")
    assert f"transformers {SERVE} 8080" in settings
    settings = re.sub(r"max_tokens = \d+", f"max_tokens = {MOST_TOKENS}", settings)
    file.write_text(settings.replace(":8080", f":{model_port}"), "utf-8")

    phone.goto(f"{site}/s/tried?key={key('pilot', 'tried')}")
    shown, partial = [], []
    for _ in pages_of_study(phone):
        if shown or not count(phone, ".live") or "attention check" in phone.inner_text("form"):
            continue
        phone.evaluate(_NOTE_GROWTH)
        for number, message in enumerate(MESSAGES):
            phone.fill(".live textarea", message)
            phone.keyboard.press("Enter")
            phone.locator(".log:not([data-reply]) .turn").nth(number).wait_for(timeout=120_000)
        shown = phone.locator(".turn .message > :last-child").all_text_contents()
        partial = set(filter(None, phone.evaluate("partial")))
    assert phone.inner_text("h1") == "Thank you. Your answers are saved."

    command("export", "tried", "--mode", "pilot", "--out", tmp_path / "export")
    types = dict.fromkeys(["input_tokens", "output_tokens", "first_seconds", "seconds"], float)
    turns = read_written_table(tmp_path / "export/turns.csv", list(types)).astype(types)
    replies = [
        phone.evaluate(_AS_TEXT, str(render_chat(reply, {}, full=True))) for reply in turns["reply"]
    ]
    assert shown[::2] == list(turns["message"]) == MESSAGES
    assert shown[1::2] == replies and all(map(str.strip, replies))
    assert partial and all(turns["reply"].str.startswith(part).any() for part in partial)
    assert (
        set(turns["status"]) <= {"ok", "truncated"} and turns["model"].str.startswith(MODEL).all()
    )
    assert turns["output_tokens"].between(1, MOST_TOKENS).all()
    first, second = turns.itertuples()
    assert 0 < first.input_tokens < second.input_tokens - first.output_tokens
    assert turns["first_seconds"].between(0, turns["seconds"], "neither").all()
    assert pd.read_csv(tmp_path / "export/responses.csv")["turns"].sum() == len(MESSAGES)

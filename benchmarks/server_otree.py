"""The same 20-page task in oTree, for `server.py` to compare with."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

_PROJECT = {
    "settings.py": """\
SESSION_CONFIGS = [dict(name="task", app_sequence=["task"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", False
ADMIN_USERNAME, ADMIN_PASSWORD, SECRET_KEY = "admin", None, "benchmark"
""",
    "task/__init__.py": """\
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "task", None, 20

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
    answer = models.IntegerField(choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelect)

class Trial(Page):
    form_model, form_fields = "player", ["answer"]

    @staticmethod
    def vars_for_template(player):
        return dict(examples=[f"Message example {n}" for n in range(3)])

class End(Page):
    @staticmethod
    def is_displayed(player):
        return player.round_number == C.NUM_ROUNDS

page_sequence = [Trial, End]
""",
    "task/Trial.html": """\
{{ block title }}Question {{ player.round_number }}{{ endblock }}
{{ block content }}<p>Message {{ player.round_number }}</p>
{{ for example in examples }}<p>{{ example }}</p>{{ endfor }}
{{ formfields }}{{ next_button }}{{ endblock }}
""",
    "task/End.html": '{{ block content }}<p id="code">Done</p>{{ endblock }}',
    "_static/.keep": "",
}


def install(folder: Path) -> Path:
    """oTree pins an old SQLAlchemy, so it gets an environment of its own."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "otree>=6,<7"], check=True)
    return folder


@contextmanager
def serving(environment: Path, folder: Path, participants: int) -> Iterator[tuple[int, str]]:
    """Run oTree's production server on SQLite. Yields its port and a session-wide link."""
    for name, text in _PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        ["otree", "prodserver", f"127.0.0.1:{port}"],
        cwd=folder,
        env={"PATH": f"{environment}/bin{os.pathsep}{os.defpath}", "OTREE_PRODUCTION": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    session = {"session_config_name": "task", "num_participants": participants}
    try:
        while server.poll() is None:
            with suppress(httpx.ConnectError):
                made = httpx.post(
                    f"http://127.0.0.1:{port}/api/sessions", json=session, timeout=300
                )
                yield port, httpx.URL(made.json()["session_wide_url"]).path
                return
            time.sleep(0.2)
        raise SystemExit("oTree did not start.")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)

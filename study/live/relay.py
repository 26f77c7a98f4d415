"""Between models and browsers, by way of the database, so that no request waits on a model.

Each call has a thread, which only notes its reply so far. One more thread in each process stores
those, and reads the replies that this process's browsers follow, whichever server writes them.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from threading import Event, Lock, Thread, main_thread

from flask import Flask, current_app
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from protostudy.endpoints.call import Call
from protostudy.endpoints.reply import Reply
from study.live.health import doubt_endpoints
from study.storage.commits import commit_in_group
from study.storage.replies import LEASE, read_replies, store_ended, store_so_far
from study.storage.usage import Account

TICK = 0.08
"""The seconds between two looks for news."""
_PAUSE_A_CALL, _LONGEST_PAUSE = 0.006, 0.5
_CAUGHT_UP = 0.005
_BETWEEN_RENEWALS = LEASE.total_seconds() / 8
_GIVE_UP = 60
"""For how long after its deadline a running server keeps a reply for a database that fails."""


@dataclass
class _Job:
    call: Call
    account: Account
    deadline: float
    reply: Reply = field(default_factory=Reply)
    stored: Reply = field(default_factory=Reply)
    stored_at: float = field(default_factory=time.monotonic)

    def run(self, relay: "Relay") -> None:
        try:
            asked = time.monotonic()
            for reply in self.call.replies():
                begun, self.reply = bool(self.reply.content), reply
                if reply.content and not begun:
                    relay.news.set()
                # It has caught up with the model. Waking for every token would cost far more.
                elif begun and reply.writing and time.monotonic() - asked > _CAUGHT_UP:
                    time.sleep(relay.pause)
                asked = time.monotonic()
        finally:
            if self.reply.writing:
                self.reply = self.reply._replace(status="broken")

    def due(self, moment: float, pause: float) -> Reply | None:
        """What to store now, if anything."""
        reply, waited = self.reply, moment - self.stored_at
        grown = reply.text != self.stored.text
        least = _BETWEEN_RENEWALS if not grown else pause if self.stored.text else 0
        return reply if not reply.writing or waited >= least else None


class Relay:
    def __init__(self, app: Flask) -> None:
        self._app, self._lock, self._running = app, Lock(), False
        self.news = Event()
        """Set when a reply gets its first text, which is stored at once."""
        self._jobs: dict[str, _Job] = {}
        self._followers: Counter[str] = Counter()
        self.latest: dict[str, Reply] = {}
        """Each followed reply as it is stored. One that was erased has ended."""

    @property
    def pause(self) -> float:
        """Between two writes of a reply. The busier the process, the larger the pieces."""
        return min(_LONGEST_PAUSE, _PAUSE_A_CALL * len(self._jobs))

    def start(self, reply: str, call: Call, account: Account) -> None:
        job = _Job(call, account, time.monotonic() + call.most_seconds)
        with self._working():
            self._jobs[reply] = job
        Thread(target=job.run, args=[self], daemon=True).start()

    @contextmanager
    def following(self, reply: str) -> Iterator[None]:
        """This never waits for long, so an event loop may use it."""
        with self._working():
            self._followers[reply] += 1
        try:
            yield
        finally:
            with self._lock:
                self._followers -= Counter([reply])

    @contextmanager
    def _working(self) -> Iterator[None]:
        with self._lock:
            yield
            if not self._running:
                self._running = True
                # No daemon, so a server that is asked to stop first stores its calls' replies.
                Thread(target=self._work, daemon=False).start()

    def _work(self) -> None:
        urgent, stored_at = False, 0.0
        while True:
            with self._lock:
                jobs, followed = dict(self._jobs), list(self._followers)
                if not (jobs or followed):
                    self._running, self.latest = False, {}
                    return
            with self._app.app_context():
                try:
                    if urgent or time.monotonic() > stored_at + self.pause / 2:
                        self._store(jobs)
                        stored_at = time.monotonic()
                    self.latest = dict.fromkeys(followed, Reply("left")) | read_replies(followed)
                except Exception as error:
                    # Only a database's first line: PostgreSQL quotes the row in those that follow.
                    said = error if isinstance(error, SQLAlchemyError) else repr(error)
                    self._app.logger.error("Replies were not stored: %s", str(said).split("\n")[0])
                    late = time.monotonic() - _GIVE_UP if main_thread().is_alive() else inf
                    self._drop([key for key, job in jobs.items() if job.deadline < late])
                    time.sleep(1)
            urgent = self.news.wait(TICK)
            self.news.clear()

    def _store(self, jobs: dict[str, _Job]) -> None:
        moment = time.monotonic()
        due = {key: reply for key, job in jobs.items() if (reply := job.due(moment, self.pause))}
        if not due:
            return
        ended = {key: reply for key, reply in due.items() if not reply.writing}

        def write(_: Connection) -> bool:
            store_so_far({key: reply for key, reply in due.items() if reply.writing})
            for key, reply in ended.items():
                store_ended(key, reply)
                call, account = jobs[key].call, jobs[key].account
                if unused := call.most_cost - call.cost(reply):
                    account.charge(-unused)
            doubt_endpoints({jobs[key].account.study for key, r in ended.items() if r.failed})
            return True

        commit_in_group(write)
        for key, reply in due.items():
            jobs[key].stored, jobs[key].stored_at = reply, moment
        self._drop(list(ended))

    def _drop(self, replies: list[str]) -> None:
        with self._lock:
            for reply in replies:
                self._jobs.pop(reply, None)


def relay() -> Relay:
    """This application's."""
    app: Flask = current_app._get_current_object()  # type: ignore[attr-defined]
    found: Relay = app.extensions.setdefault("relay", Relay(app))
    return found

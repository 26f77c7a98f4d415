"""The server against oTree, among stalled clients, under a crowd, and with a full database.

    python -m benchmarks.server [PART ...] [--otree VENV] [--postgres URL]

The parts are throughput, stalls (which needs Caddy), crowd and growth. Prints Markdown tables.
Everything runs on loopback, with every commit synced, and the clients share the machine with the
server.
"""

import argparse
import os
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from ssl import SSLContext
from statistics import median, quantiles

import psycopg
from sqlalchemy import make_url

from benchmarks import server_otree
from benchmarks.server_clients import Walk, answers_a_second
from tests.proxy import Proxy
from tests.stalling import stalled
from tests.studies import Server, make_study

CLIENTS, TRIALS, ENTRY = 50, 20, "/s/spam"
ROUNDS = 3
STALLED = 500
CROWD, ARRIVAL_SECONDS, THINKING_SECONDS = 1000, 30, (3, 9)
STORED = (0, 1_000, 10_000, 100_000)


@dataclass(frozen=True)
class Setup:
    name: str
    script: bool = True
    stalled_uploads: int = 0
    postgres: str | None = None
    """A server on which to make a database, which two of Protostudy's servers then share."""


@contextmanager
def database(postgres: str | None) -> Iterator[None]:
    os.environ.pop("DATABASE_URL", None)
    if not postgres:
        yield
        return
    with psycopg.connect(postgres, autocommit=True) as server:
        if server.execute("SHOW fsync").fetchone() != ("on",):
            raise SystemExit("That PostgreSQL server does not sync its commits.")
        server.execute(f"CREATE DATABASE {(name := f'benchmark_{os.getpid()}')}")
        os.environ["DATABASE_URL"] = make_url(postgres).set(database=name).render_as_string(False)
        try:
            yield
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def protostudy(folder: Path, setup: Setup) -> Iterator[list[int]]:
    """Yields the port of each server."""
    os.environ["PROTOSTUDY_INSTANCE"] = str(folder)
    with database(setup.postgres), ExitStack() as running:
        limits = {"no_id_per_minute": 1_000_000}
        make_study(per_condition=1_000_000, items={"count": TRIALS}, limits=limits)
        count = 2 if setup.postgres else 1
        servers = [Server(folder / "log", workers=None).start() for _ in range(count)]
        for server in servers:
            running.callback(server.kill)
            running.enter_context(stalled(server.port, "body", ENTRY, setup.stalled_uploads))
        yield [server.port for server in servers]


def throughput(scratch: Path, otree: Path | None, setups: list[Setup]) -> None:
    environment = otree or server_otree.install(scratch / "venv")
    rates: dict[str, list[float]] = defaultdict(list)
    for turn in range(ROUNDS):
        with server_otree.serving(environment, scratch / f"otree-{turn}", CLIENTS) as (port, entry):
            rates["oTree"].append(answers_a_second([port], entry, CLIENTS, CLIENTS, script=False))
        for number, setup in enumerate(setups):
            with protostudy(scratch / f"throughput-{turn}-{number}", setup) as ports:
                rate = answers_a_second(ports, ENTRY, CLIENTS, CLIENTS * 2, setup.script)
            rates[setup.name].append(rate)
    print(f"\n| {CLIENTS} clients, no pause | Answers a second | Range | Ratio |\n|" + "---|" * 4)
    for name, found in rates.items():
        middle, spread = median(found), f"{min(found):.0f} to {max(found):.0f}"
        print(f"| {name} | {middle:.0f} | {spread} | {middle / median(rates['oTree']):.1f} |")


def stalls(scratch: Path) -> None:
    """The time of one client's answers, while others hold their requests half sent."""

    def times(kind: str | None, port: int, trust: SSLContext | None) -> str:
        with stalled(port, kind, ENTRY, STALLED if kind else 0, trust):
            walks = [Walk(port, trust=trust).run(ENTRY) for _ in range(10)]
        if errors := [walk.error for walk in walks if walk.error]:
            raise SystemExit(f"{len(errors)} participants failed, first with {errors[0]}")
        latencies = [1000 * latency for walk in walks for latency in walk.latencies]
        return f"{median(latencies):.1f} | {quantiles(latencies, n=100)[98]:.1f}"

    columns = "Median, ms | 99th percentile, ms | Behind Caddy: median, ms | 99th percentile, ms"
    print(f"\n| {STALLED} requests stalled in | {columns} |\n|" + "---|" * 5)
    kinds = {"(None)": None, "Headers": "headers", "A body": "body", "A chunked body": "chunks"}
    with protostudy(scratch / "stalls", Setup("`serve`")) as ports, ExitStack() as running:
        proxy = Proxy(scratch / "stalls", f"127.0.0.1:{ports[0]}")
        running.callback(proxy.stop)
        ways = (ports[0], None), (proxy.port, proxy.wait().trust)
        answers_a_second(ports, ENTRY, 4, 8)
        for name, kind in kinds.items():
            print(f"| {name} |", " | ".join(times(kind, *way) for way in ways), "|")


def crowd(scratch: Path, setups: list[Setup]) -> None:
    def take_part(number: int, walk: Walk) -> None:
        rng = Random(number)
        time.sleep(rng.uniform(0, ARRIVAL_SECONDS))
        walk.run(ENTRY, lambda: rng.uniform(*THINKING_SECONDS))

    header = f"| {CROWD} participants | Answers | Errors | Median, ms | 99th percentile, ms |"
    print(f"\n{header}\n|" + "---|" * 5)
    for number, setup in enumerate(setups):
        with protostudy(scratch / f"crowd-{number}", setup) as ports:
            walks = [Walk(ports[n % len(ports)], setup.script) for n in range(CROWD)]
            with ThreadPoolExecutor(CROWD) as pool:
                list(pool.map(take_part, range(CROWD), walks))
        latencies = [1000 * latency for walk in walks for latency in walk.latencies]
        errors = [walk.error for walk in walks if walk.error]
        times = f"{median(latencies):.0f} | {quantiles(latencies, n=100)[98]:.0f}"
        print(f"| {setup.name} | {len(latencies)} | {len(errors)} | {times} |", *errors[:3])


def growth(scratch: Path) -> None:
    print("\n| Stored participants | ms an answer | Ratio to an empty database |\n|---|---|---|")
    costs = []
    with protostudy(scratch / "growth", Setup("`serve`")) as ports:
        answers_a_second(ports, ENTRY, 4, 8)
        for stored in STORED:
            copy_first_participant(scratch / "growth" / "protostudy.db", stored)
            # Whole participants are timed, so that admission and assignment are in the cost.
            costs.append(1000 / median(answers_a_second(ports, ENTRY, 1, 5) for _ in range(5)))
            print(f"| {stored:,} | {costs[-1]:.1f} | {costs[-1] / costs[0]:.2f} |")


def copy_first_participant(database: Path, total: int) -> None:
    """Fill the study with finished participants, each with an id and every answer."""
    changes = {
        "participants": {"id": "n", "pseudonym": "hex(randomblob(8))"},
        "identities": {"participant_id": "n", "worker": "hex(randomblob(12))"},
        "answers": {"participant_id": "n"},
    }
    with closing(sqlite3.connect(database)) as connection, connection:
        (last,) = connection.execute("SELECT max(id) FROM participants").fetchone()
        connection.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        connection.executemany("INSERT INTO copies VALUES (?)", zip(range(last + 1, total + 1)))
        for table, changed in changes.items():
            columns = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(column, column) for column in columns)
            first = f"SELECT * FROM {table} WHERE {next(iter(changed))} = 1"
            connection.execute(
                f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN ({first})"
            )
        connection.execute("UPDATE tallies SET usable = max(usable, ?)", [total // 2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["throughput", "stalls", "crowd", "growth"])
    parser.add_argument("--otree", type=Path, help="an environment that already has oTree 6")
    parser.add_argument("--postgres", metavar="URL", help="also measure two servers on this one")
    options = parser.parse_args()
    setups = [Setup("`serve`"), Setup("`serve`, without script", script=False)]
    if options.postgres:
        setups.append(Setup("Two of `serve`, on PostgreSQL", postgres=options.postgres))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:  # /tmp may be memory, with no sync.
        if "throughput" in options.parts:
            beset = Setup(f"`serve`, with {STALLED} stalled uploads", stalled_uploads=STALLED)
            throughput(Path(name), options.otree, [*setups, beset])
        if "stalls" in options.parts:
            stalls(Path(name))
        if "crowd" in options.parts:
            crowd(Path(name), setups)
        if "growth" in options.parts:
            growth(Path(name))

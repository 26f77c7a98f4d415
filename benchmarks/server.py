"""The server against oTree, under a crowd at a human pace, and with a full database.

    python -m benchmarks.server [throughput] [crowd] [growth] [--otree VENV]

Prints Markdown tables. Everything runs on loopback, on SQLite with full sync, and the clients
share the machine with the server.
"""

import argparse
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles

from benchmarks import server_otree
from benchmarks.server_clients import Walk, answers_a_second
from tests.studies import Server, make_study

CLIENTS, TRIALS, ENTRY = 50, 20, "/s/spam"
ROUNDS, THREADS = 3, {"`serve`": None, "`serve --threads 1`": 1}
CROWD, ARRIVAL_SECONDS, THINKING_SECONDS = 1000, 30, (3, 9)
STORED = (0, 1_000, 10_000, 100_000)


@contextmanager
def protostudy(folder: Path, threads: int | None = None) -> Iterator[Server]:
    os.environ["PROTOSTUDY_INSTANCE"] = str(folder)
    os.environ.pop("DATABASE_URL", None)
    make_study(
        per_condition=1_000_000, items={"count": TRIALS}, limits={"no_id_per_minute": 1_000_000}
    )
    server = Server(folder / "log", threads=threads).start()
    try:
        yield server
    finally:
        server.kill()


def throughput(scratch: Path, otree: Path | None) -> None:
    environment = otree or server_otree.install(scratch / "venv")
    rates: dict[str, list[float]] = {name: [] for name in ("oTree", *THREADS)}
    for turn in range(ROUNDS):
        with server_otree.serving(environment, scratch / f"otree-{turn}", CLIENTS) as (port, entry):
            rates["oTree"].append(answers_a_second(port, entry, CLIENTS, CLIENTS))
        for name, threads in THREADS.items():
            with protostudy(scratch / f"throughput-{turn}-{threads}", threads) as server:
                rates[name].append(answers_a_second(server.port, ENTRY, CLIENTS, CLIENTS * 2))
    print(f"\n| {CLIENTS} clients, no pause | Answers a second | Range | Ratio |\n|" + "---|" * 4)
    for name, found in rates.items():
        middle, spread = median(found), f"{min(found):.0f} to {max(found):.0f}"
        print(f"| {name} | {middle:.0f} | {spread} | {middle / median(rates['oTree']):.1f} |")


def crowd(scratch: Path) -> None:
    def take_part(number: int) -> Walk:
        rng = Random(number)
        time.sleep(rng.uniform(0, ARRIVAL_SECONDS))
        return Walk(server.port).run(ENTRY, lambda: rng.uniform(*THINKING_SECONDS))

    with protostudy(scratch / "crowd") as server, ThreadPoolExecutor(CROWD) as pool:
        walks = list(pool.map(take_part, range(CROWD)))
    latencies = [1000 * latency for walk in walks for latency in walk.latencies]
    errors = [walk.error for walk in walks if walk.error]
    print(
        "\n| Participants | Answers | Errors | Median, ms | 99th percentile, ms |\n|" + "---|" * 5
    )
    middle, slow = median(latencies), quantiles(latencies, n=100)[98]
    print(
        f"| {CROWD} | {len(latencies)} | {len(errors)} | {middle:.0f} | {slow:.0f} |", *errors[:3]
    )


def growth(scratch: Path) -> None:
    print("\n| Stored participants | ms an answer | Ratio to an empty database |\n|---|---|---|")
    costs = []
    with protostudy(scratch / "growth") as server:
        answers_a_second(server.port, ENTRY, 4, 8)
        for stored in STORED:
            copy_first_participant(scratch / "growth" / "protostudy.db", stored)
            # Whole participants are timed, so that admission and assignment are in the cost.
            costs.append(
                1000 / median(answers_a_second(server.port, ENTRY, 1, 5) for _ in range(5))
            )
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
    parser.add_argument("parts", nargs="*", default=["throughput", "crowd", "growth"])
    parser.add_argument("--otree", type=Path, help="an environment that already has oTree 6")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:  # /tmp may be memory, with no sync.
        if "throughput" in options.parts:
            throughput(Path(name), options.otree)
        if "crowd" in options.parts:
            crowd(Path(name))
        if "growth" in options.parts:
            growth(Path(name))

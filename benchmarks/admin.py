"""How the pages of /admin slow down from 100 participants to 10,000.

    python benchmarks/admin.py

Prints a Markdown table. Each design's participants are copies of 50 who went through the real
pages, a fifth of whom stopped early. The baseline is one plain read of that study's answers into
Python. It uses a temporary SQLite database, or the empty one that BENCHMARK_DATABASE_URL names.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import httpx
from sqlalchemy import insert, select, update

sys.path.insert(0, str(Path(__file__).parents[1]))

from study.app import create_app
from study.simulation.run import in_process
from study.storage.connection import open_database
from study.storage.tables import Answer, Participant, Tally, db, now
from tests.researcher import Researcher, set_password
from tests.studies import DECISION, Person, make_study

ORIGINALS, SIZES, REPEATS = 50, (100, 10_000), 3
DESIGNS = ("between", "within")
COMMENT = {"name": "comment", "kind": "text", "question": "Any comment?", "required": False}
PAGES = {
    "Progress": "",
    "Participants": "/participants",
    "Participants, flagged": "/participants?flag=pasted",
    "Comments": "/comments",
    "One participant": "/participants/{name}0",
    "Outcomes": "/outcomes?reveal=1",
}


def recruit(client: httpx.Client, name: str) -> None:
    checks = [{}, {"kind": "nonsense", "statement": "I am a teapot."}]
    task = DECISION | {"design": name}
    settings = {"per_condition": SIZES[-1], "items": {"count": 20}, "questions": [COMMENT]}
    make_study(name, tasks=[task], checks=checks, **settings)
    for number in range(ORIGINALS):
        person = Person(client, name).consent()
        if number % 5 == 0:
            person.until(f"Question {number // 3 + 1} of")
        else:
            odd = {"answer": 4, "pastes": 1, "q1": "A comment."} if number % 10 == 1 else {}
            person.finish(seconds=9, **odd)


def copy_up_to(name: str, have: int, size: int) -> None:
    people, answers = Participant.__table__, Answer.__table__
    first = select(people).filter_by(study=name).order_by(Participant.id).limit(ORIGINALS)
    for place, original in enumerate(db.session.execute(first).mappings().all()):
        row = {key: value for key, value in original.items() if key != "id"}
        copies = [
            row | {"pseudonym": f"{name}{number - ORIGINALS}", "lapses_at": now()}
            for number in range(have + place, size, ORIGINALS)
        ]
        ids = db.session.scalars(insert(Participant).returning(Participant.id), copies).all()
        own = db.session.execute(select(answers).filter_by(participant_id=original.id)).mappings()
        db.session.execute(insert(Answer), [{**a, "participant_id": i} for a in own for i in ids])
    db.session.execute(
        update(Tally).filter_by(study=name).values(usable=Tally.usable * size // have)
    )
    if db.engine.dialect.name == "postgresql":
        # A study that fills at a human pace gives autovacuum the time to do this.
        db.session.connection().exec_driver_sql("ANALYZE")
    db.session.commit()


def read_answers(name: str) -> None:
    db.session.execute(select(Answer.__table__).join(Participant).filter_by(study=name)).all()


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        work()
        times.append(1000 * (perf_counter() - start))
    return median(times)


def measure(client: httpx.Client, name: str) -> None:
    def visit(address: str) -> None:
        client.get(f"/admin/s/{name}{address.format(name=name)}").raise_for_status()

    recruit(client, name)
    times = []
    for have, size in zip((ORIGINALS, *SIZES), SIZES, strict=False):
        with open_database():
            copy_up_to(name, have, size)
        times.append({page: milliseconds(partial(visit, path)) for page, path in PAGES.items()})
    with open_database():
        start = perf_counter()
        read_answers(name)
        baseline = 1000 * (perf_counter() - start)
    for page in PAGES:
        small, large = times[0][page], times[1][page]
        print(
            f"| {name} | {page} | {small:.0f} | {large:.0f} | {large / small:.1f} "
            f"| {large / baseline:.3f} |",
            flush=True,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PROTOSTUDY_INSTANCE"] = scratch
        os.environ["DATABASE_URL"] = os.environ.get("BENCHMARK_DATABASE_URL", "")
        set_password()
        transport = in_process(create_app())
        client = httpx.Client(
            transport=transport, base_url="http://localhost", follow_redirects=True
        )
        Researcher(client).log_in()
        few, many = (f"{size:,}" for size in SIZES)
        print(
            f"| Design | Page | {few}, ms | {many}, ms | Growth | Share of reading every answer |"
        )
        print("|---|---|--:|--:|--:|--:|")
        for name in DESIGNS:
            measure(client, name)


if __name__ == "__main__":
    main()

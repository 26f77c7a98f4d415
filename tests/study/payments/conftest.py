from types import SimpleNamespace

import pytest

from tests.recruiting import read_rows
from tests.study.payments.steps import run


@pytest.fixture
def payments(tmp_path):
    def draw_up(*options, out=tmp_path / "pay"):
        printed = run("payments", "spam", "--out", out, *options)
        words = (out / "batch.txt").read_text().split()
        return SimpleNamespace(
            printed=printed,
            batch=words[-1] if words[-3] == "paid" else None,
            rows=read_rows(out / "payments.csv"),
            to_pay={row["worker"]: row["to_pay"] for row in read_rows(out / "payments.csv")},
            review={row["worker"]: row["case"] for row in read_rows(out / "review.csv")},
            files={path.name: path.read_text() for path in out.iterdir()},
            out=out,
        )

    return draw_up

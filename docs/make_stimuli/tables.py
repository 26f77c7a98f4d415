"""Read the source texts, and write a set's tables."""

import csv
from collections.abc import Sequence
from pathlib import Path

Row = dict[str, object]

HERE = Path(__file__).resolve().parent
SETS = HERE.parents[1] / "study" / "starters" / "stimuli"


def read(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(name: str, items: Sequence[Row], explanations: Sequence[Row] = ()) -> None:
    folder = SETS / name / "stimuli"
    folder.mkdir(parents=True, exist_ok=True)
    for table, rows in (("items.csv", items), ("explanations.csv", explanations)):
        if not rows:
            continue
        columns = list(dict.fromkeys(column for row in rows for column in row))
        with (folder / table).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    print(f"{name}: {len(items)} items, {len(explanations)} rows of explanations")


def bar(item: str, method: str, text: str, score: float) -> Row:
    return {"item": item, "method": method, "kind": "weights", "text": text, "score": score}

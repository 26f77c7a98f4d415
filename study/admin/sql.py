"""SQL expressions about a participant, the same on SQLite and PostgreSQL."""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, ColumnElement, String, case, cast, func, type_coerce
from sqlalchemy.sql.selectable import TableValuedAlias

from protostudy.design import Exclusion, Flag
from protostudy.design.scoring import TAB_LEAVES_TO_FLAG
from study.storage.tables import Answer, Participant, db, now

STATUSES = {
    "under_way": "Under way",
    "usable": "Usable",
    "excluded": "Excluded",
    "lapsed": "Dropped out",
    "screened_out": "Failed the quiz",
    "withdrawn": "Withdrew",
}


def status() -> ColumnElement[str]:
    """A key of `STATUSES`."""
    return case(
        (Participant.usable, "usable"),
        (Participant.state == "finished", "excluded"),
        (Participant.state != "active", Participant.state),
        (Participant.lapses_at > now(), "under_way"),
        else_="lapsed",
    )


def failed_checks() -> ColumnElement[int]:
    failed: ColumnElement[int] = Participant.conduct["failed_checks"].as_integer()
    return failed


def raised_flags(rules: Exclusion) -> dict[Flag, ColumnElement[bool]]:
    """`protostudy.scoring.flags` of those who finished."""
    conduct = Participant.conduct
    return {
        "speeding": conduct["median_seconds"].as_float() < rules.speeding_seconds,
        "identical": conduct["identical"].as_boolean(),
        "left_tab": conduct["tab_leaves"].as_integer() >= TAB_LEAVES_TO_FLAG,
        "pasted": conduct["pastes"].as_integer() > 0,
        "automated": conduct["automated"].as_boolean(),
    }


def answer_has(key: str) -> ColumnElement[bool]:
    """A quick first sieve, on the stored text: SQLite's JSON paths miss keys that are not ASCII."""
    return cast(Answer.content, String).contains(f"{json.dumps(key)}:", autoescape=True)


@dataclass(frozen=True)
class PlanSteps:
    """A participant's plan as a table, one row a step."""

    table: TableValuedAlias
    position: ColumnElement[int]

    def text(self, key: str) -> ColumnElement[Any]:
        text: ColumnElement[Any] = type_coerce(self.table.c.value, JSON)[key].as_string()
        return text


def plan_steps() -> PlanSteps:
    if db.engine.dialect.name == "sqlite":
        table = func.json_each(Participant.plan).table_valued("value", "key", joins_implicitly=True)
        return PlanSteps(table, table.c.key)
    elements = func.json_array_elements(Participant.plan)
    table = elements.table_valued("value", with_ordinality="key", joins_implicitly=True)
    table = table.render_derived()
    return PlanSteps(table, table.c.key - 1)

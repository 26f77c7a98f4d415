"""Each participant's bonus, which can differ by condition, and advice that was asked for."""

import json
from decimal import Decimal

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("participants", sa.Column("interim", sa.JSON(none_as_null=True), nullable=True))
    for table in ("participants", "pay_tallies"):
        op.add_column(
            table, sa.Column("bonus", sa.BigInteger(), nullable=False, server_default="0")
        )

    connection = op.get_bind()
    earned = "SET bonus = correct * CAST(:rate AS BIGINT) WHERE snapshot = :digest"
    for digest, content in connection.execute(
        sa.text("SELECT digest, content FROM snapshots")
    ).all():
        if offer := json.loads(content)["settings"]["pay"]["bonus_per_correct"]:
            terms = {"digest": digest, "rate": int(Decimal(offer.split()[0]).scaleb(4))}
            finished = f"UPDATE participants {earned} AND finished_at IS NOT NULL"
            connection.execute(sa.text(finished), terms)
            connection.execute(sa.text(f"UPDATE pay_tallies {earned}"), terms)
    op.drop_column("pay_tallies", "correct")

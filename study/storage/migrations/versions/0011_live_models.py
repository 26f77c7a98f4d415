"""Live models' replies, what they have cost, and whether their endpoints work."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"


def upgrade() -> None:
    event = sa.ForeignKey("events.id", ondelete="CASCADE")
    op.create_table(
        "replies",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("event_id", sa.Integer(), event, nullable=False, unique=True),
        sa.Column("status", sa.String(), nullable=False, index=True),
        sa.Column("content", sa.JSON(none_as_null=True)),
        *(sa.Column(name, sa.String()) for name in ("model", "detail")),
        *(sa.Column(name, sa.Integer()) for name in ("input_tokens", "output_tokens")),
        *(sa.Column(name, sa.Double()) for name in ("first_seconds", "seconds")),
        sa.Column("alive_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "usages",
        sa.Column("study", sa.String(), primary_key=True),
        *(sa.Column(name, sa.String(), primary_key=True) for name in ("pseudonym", "currency")),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "endpoint_states",
        sa.Column("study", sa.String(), primary_key=True),
        *(sa.Column(name, sa.String(), primary_key=True) for name in ("endpoint", "settings")),
        sa.Column("answered_at", sa.DateTime()),
        sa.Column("problem", sa.String()),
        sa.Column("probed_at", sa.DateTime(), nullable=False),
        sa.Column("doubted", sa.Boolean(), nullable=False),
    )

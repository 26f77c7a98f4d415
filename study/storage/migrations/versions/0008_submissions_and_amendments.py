"""What a recruiter says of each submission, what a person confirmed, and amendments."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.add_column(
        "studies", sa.Column("revision", sa.Integer(), nullable=False, server_default="0")
    )
    # In this order, so that a backup from before a closing is behind it once both are migrated.
    for number, state in enumerate(("open", "paused", "closed"), start=1):
        op.execute(f"UPDATE studies SET revision = {number} WHERE state = '{state}'")
    _participants()
    _tallies()
    _listings()
    op.create_table(
        "amendments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("before", sa.String(), nullable=False),
        sa.Column("after", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("amended_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["study"], ["studies.name"], name=op.f("fk_amendments_study")),
        *(
            sa.ForeignKeyConstraint([key], ["snapshots.digest"], name=op.f(f"fk_amendments_{key}"))
            for key in ("before", "after")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_amendments")),
    )


def _participants() -> None:
    op.drop_index("ix_participants_places", "participants")
    op.execute("ALTER TABLE participants RENAME COLUMN released TO submission_status")
    for name in ("extra", "made_up"):
        op.add_column(
            "participants", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    asked = ["study", "state", "mode", "version", "lapses_at"]
    covered = ["position", "submission_status", "recruiter", "extra", "arm", "snapshot"]
    op.create_index(
        "ix_participants_places", "participants", [*asked, *covered, "started_at", "seen_at"]
    )
    op.add_column("rulings", sa.Column("submission_status", sa.String(), nullable=True))


def _tallies() -> None:
    """SQLite cannot change a primary key, so the table is made again."""
    rows = op.get_bind().execute(sa.text("SELECT * FROM tallies")).mappings().all()
    op.drop_table("tallies")
    key = ("study", "mode", "version", "arm")
    tallies = op.create_table(
        "tallies",
        *(sa.Column(name, sa.String(), nullable=False) for name in key),
        sa.Column("extra", sa.Boolean(), nullable=False),
        sa.Column("usable", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["study"], ["studies.name"], name=op.f("fk_tallies_study")),
        sa.PrimaryKeyConstraint(*key, "extra", name=op.f("pk_tallies")),
    )
    op.bulk_insert(tallies, [{**row, "extra": False} for row in rows])


def _listings() -> None:
    op.add_column("listings", sa.Column("confirmed", sa.String(), nullable=True))
    op.add_column(
        "listings", sa.Column("revision", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("listings", sa.Column("after_participant", sa.Integer(), nullable=True))
    op.execute("ALTER TABLE listings RENAME COLUMN left_as TO halt")
    op.execute("UPDATE listings SET halt = CASE WHEN halt = 'PAUSED' THEN 'paused' END")

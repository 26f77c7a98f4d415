"""Each participant's number in their arm, which a drop-out's replacement takes over."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    op.add_column("participants", sa.Column("draw", sa.Integer))

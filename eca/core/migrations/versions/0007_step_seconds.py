"""How long each step's node ran. The time between two steps also holds the time in which the thread was stopped."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("step", sa.Column("seconds", sa.Float))

"""How a thread is related to its parent. Until now, every thread with a parent was a fork."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("thread", sa.Column("relation", sa.String))
    op.execute("UPDATE thread SET relation = 'fork' WHERE parent IS NOT NULL")
    op.create_index("ix_thread_parent", "thread", ["parent"])

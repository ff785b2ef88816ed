"""Remove the second copy of each step, which LangGraph's own savers kept."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_TABLES = ("checkpoints", "writes", "checkpoint_blobs", "checkpoint_writes")


def upgrade() -> None:
    connection = op.get_bind()
    has_table = sa.inspect(connection).has_table
    is_shared = connection.dialect.name == "postgresql"
    tables = [name for name in _TABLES if has_table(name) and not (is_shared and name == "writes")]
    # Another LangGraph program may keep its threads in the same PostgreSQL tables, and those must stay.
    if is_shared:
        ours = "DELETE FROM {} WHERE thread_id IN (SELECT id FROM thread)"
        deleted = sum(connection.execute(sa.text(ours.format(name))).rowcount for name in tables)
        if not deleted or any(connection.execute(sa.text(f"SELECT 1 FROM {name} LIMIT 1")).first() for name in tables):
            return
    for name in (*tables, "checkpoint_migrations"):
        op.execute(f"DROP TABLE IF EXISTS {name}")

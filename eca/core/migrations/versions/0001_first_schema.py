"""Threads, the log, steps, blobs, the scan cache and learned context windows."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "thread",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("workspace", sa.String, nullable=False),
        sa.Column("project", sa.String, nullable=False),
        sa.Column("title", sa.String, nullable=False),
        sa.Column("created", sa.Float, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("restoring", ID),
        sa.Column("parent", sa.String),
        sa.Column("forked_at", sa.Integer),
    )
    op.create_table(
        "record",
        sa.Column("id", ID, primary_key=True),
        sa.Column("parent", ID, index=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("data", sa.String, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "step",
        sa.Column("key", ID, primary_key=True),
        sa.Column("parent", ID),
        sa.Column("thread", sa.String, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("id", sa.String, nullable=False),
        sa.Column("node", sa.String),
        sa.Column("next", sa.String),
        sa.Column("why", sa.String, nullable=False),
        sa.Column("summary", sa.String, nullable=False),
        sa.Column("evidence", sa.String, nullable=False),
        sa.Column("usage", sa.String),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.UniqueConstraint("thread", "number", name="uq_step_thread_number"),
    )
    op.create_table(
        "blob",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "scan",
        sa.Column("workspace", sa.String, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "context_window",
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("tokens", sa.Integer, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
    )

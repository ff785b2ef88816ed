"""Threads that workers run, and in PostgreSQL the queue."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("thread", sa.Column("repository", sa.String))
    op.add_column("thread", sa.Column("ref", sa.String))
    op.create_table(
        "ticket",
        sa.Column("thread", sa.String, primary_key=True),
        sa.Column("job", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("deaths", sa.Integer, nullable=False),
        sa.Column("step", sa.Integer, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        from procrastinate.schema import SchemaManager

        # That of the one release series that we depend on. Moving to another needs a migration of ours.
        op.get_bind().connection.cursor().execute(SchemaManager.get_schema())

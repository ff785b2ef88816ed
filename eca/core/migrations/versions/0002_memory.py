"""The search index, facts, retrievals, and the heads of the memory library. Old records are indexed when needed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "passage",
        sa.Column("id", ID, primary_key=True),
        sa.Column("record", ID, nullable=False, index=True),
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("stop", sa.Integer, nullable=False),
        sa.Column("terms", sa.Integer, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("speaker", sa.String, nullable=False),
        sa.Column("session", sa.String, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("traits", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    if op.get_bind().dialect.name == "sqlite":
        # With no content of its own: the text stays in the log alone. Terms arrive already split and stemmed.
        op.execute("CREATE VIRTUAL TABLE passage_terms USING fts5(terms, content='', tokenize='ascii')")
        op.execute("CREATE VIRTUAL TABLE passage_terms_counts USING fts5vocab(passage_terms, row)")
        op.execute("CREATE VIRTUAL TABLE passage_terms_uses USING fts5vocab(passage_terms, instance)")
    else:
        op.execute("CREATE TABLE passage_terms (rowid BIGINT PRIMARY KEY, terms TEXT NOT NULL)")
    op.create_table(
        "embedding",
        sa.Column("passage", ID, primary_key=True),
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "fact",
        sa.Column("id", ID, primary_key=True),
        sa.Column("project", sa.String, nullable=False, index=True),
        sa.Column("topic", sa.String, nullable=False),
        sa.Column("lesson", sa.String, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("thread", sa.String),
        sa.Column("origin", ID, index=True),
        sa.Column("rewound", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "retrieval",
        sa.Column("id", ID, primary_key=True),
        sa.Column("project", sa.String, nullable=False, index=True),
        sa.Column("thread", sa.String),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("query", sa.String, nullable=False),
        sa.Column("scores", sa.String, nullable=False),
    )
    op.create_table(
        "notebook",
        sa.Column("project", sa.String, primary_key=True),
        sa.Column("head", sa.Integer, nullable=False),
    )

import sqlite3
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from eca.core.database import REVISION


def test_the_migrations_give_the_schema_that_the_models_declare(store):
    def is_declared(name, *_):  # SQLModel cannot declare FTS5's tables
        return not str(name).startswith("passage_terms")

    context = MigrationContext.configure(store.database.connection, opts={"include_name": is_declared})
    assert context.get_current_revision() == REVISION
    assert compare_metadata(context, SQLModel.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(world):
    world.eca("threads")
    with closing(sqlite3.connect(world.home / "eca.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (world.home / "eca.db").read_bytes()
    ended = world.eca("threads")
    assert ended.code == 1 and "newer eca" in ended.err
    assert (world.home / "eca.db").read_bytes() == before


def test_a_damaged_database_is_named_with_a_remedy(world):
    world.home.mkdir()
    (world.home / "eca.db").write_bytes(b"not a database" * 100)
    ended = world.eca("run", "Task")
    assert ended.code == 1 and "eca.db" in ended.err and "move it aside" in ended.err


def test_a_home_that_cannot_be_made_is_named_with_a_remedy(world):
    world.write({"file": ""})
    ended = world.eca("threads", ECA_HOME=str(world.work / "file" / "home"))
    assert ended.code == 1 and "ECA_HOME" in ended.err

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from eca.core.database import REVISION
from eca.core.database.base import Database
from eca.core.database.sqlite import Sqlite
from eca.core.home import Home
from eca.core.tables import METADATA
from tests.support.model import DONE, bash, say


@pytest.mark.databases
def test_the_migrations_give_the_schema_that_the_models_declare(store):
    def is_declared(name, *_):  # a Table cannot declare FTS5's tables, and the queue's are procrastinate's
        return not str(name).startswith(("passage_terms", "procrastinate"))

    context = MigrationContext.configure(store.database.connection, opts={"include_name": is_declared})
    assert context.get_current_revision() == REVISION
    assert compare_metadata(context, METADATA) == []


def test_a_new_sqlite_database_is_the_one_that_the_migrations_would_make(tmp_path):
    class Migrated(Sqlite):
        _migrate = Database._migrate

    def schema(database):
        with closing(database):
            listed = database.driver.execute("SELECT name, sql FROM sqlite_master").fetchall()
            return {
                name: " ".join((sql or "").replace(",", " , ").split()).replace(" ,", "").split()
                for name, sql in listed
            }

    made, migrated = schema(Sqlite(Home(tmp_path / "a", ""))), schema(Migrated(Home(tmp_path / "b", "")))
    assert {name: sorted(words) for name, words in made.items()} == {
        name: sorted(words) for name, words in migrated.items()
    }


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


def test_a_thread_stored_before_there_was_memory_is_migrated_and_searchable(world):
    assert world.run([bash("echo giraffe"), bash("touch x"), DONE], "--verify", "true").status == "waiting"
    with closing(sqlite3.connect(world.home / "eca.db")) as database, database:
        added = "passage_terms_counts passage_terms_uses passage_terms passage embedding fact retrieval notebook inbox"
        database.executescript("".join(f"DROP TABLE {name};" for name in [*added.split(), "ticket"]))
        database.executescript("ALTER TABLE thread DROP repository; ALTER TABLE thread DROP ref")
        database.executescript("DROP INDEX ix_thread_parent; ALTER TABLE thread DROP relation")
        database.execute("ALTER TABLE step DROP seconds")
        database.execute("UPDATE alembic_version SET version_num = '0001'")
    assert "giraffe" in world.eca("memory", "search", "giraffe").out
    assert world.go("approve").status == "verified"


@pytest.mark.databases
def test_text_with_a_nul_is_kept(world):
    world.model.play(bash("printf 'a\\0b'"), say("c\0d"))
    assert world.eca("run", "-", "--thread", "t", "--json", stdin=b"Say \0 it").result["answer"] == "c\0d"
    assert world.json("show", "t")["task"] == "Say \0 it" and world.eca("show", "t", "e99999999999").code == 2


@pytest.mark.parametrize(
    ("url", "code"),
    [("postgresql://u:hunter2@127.0.0.1:1/d", 1), ("postgresql://u:a@hunter2@127.0.0.1:1/d", 2), ("hunter2", 2)],
)
def test_a_wrong_url_is_named_without_its_password(world, url, code):
    ended = world.eca("threads", ECA_DATABASE_URL=url)
    assert ended.code == code and "ECA_DATABASE_URL" in ended.err and "hunter2" not in ended.err

"""The database: one SQLite file, or a PostgreSQL server that many machines share."""

from eca.core.database.base import REVISION, Database, Disconnected
from eca.core.errors import UsageError, how_to_install
from eca.core.home import Home

__all__ = ["REVISION", "Database", "Disconnected", "open_database"]


def open_database(home: Home) -> Database:
    if not home.database_url:
        from eca.core.database.sqlite import Sqlite

        return Sqlite(home)
    try:
        from eca.core.database.postgres import Postgres
    except ImportError as error:
        raise UsageError(f"ECA_DATABASE_URL needs {error.name}. {how_to_install('postgres')}") from None
    return Postgres(home)

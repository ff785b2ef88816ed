"""A real PostgreSQL on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.world import free_port

PASSWORD = "db-secret-0123"
# Debian keeps the server's programs off the PATH.
_FOLDERS = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join(_FOLDERS))


class Postgres:
    def __init__(self, *settings):
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder, self._names, self.port = Path(tempfile.mkdtemp()), itertools.count(), free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("initdb", "-o", "--username=eca --auth=trust --encoding=UTF8 --locale=C --no-sync")
        lines = [f"port={self.port}", "listen_addresses='127.0.0.1'", "unix_socket_directories=''", *settings]
        (self._folder / "data" / "postgresql.auto.conf").write_text("\n".join(lines) + "\n")
        self.start()

    def url(self, name):
        return f"postgresql://eca:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def create(self):
        """Returns the URL of a new, empty database."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test{next(self._names)}')}")
        return self.url(name)

    def start(self):
        self._control("start", "--log", self._folder / "log")

    def stop(self, mode="immediate"):
        self._control("stop", "--mode", mode)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _control(self, *arguments):
        command = [PG_CTL, *arguments, "--silent", "--pgdata", self._folder / "data"]
        subprocess.run(command, check=True, user=self._user, cwd="/")

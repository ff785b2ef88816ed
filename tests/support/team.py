"""A world with workers."""

import itertools
import os
import signal
from contextlib import suppress

from tests.support.model import bash
from tests.support.process import EcaProcess
from tests.support.world import BUGGY, World, eventually


class Team(World):
    """A client with no key and no model, and workers that each have a disk of their own."""

    def __init__(self, root, database_url):
        super().__init__(root, database_url)
        self._keys = {name: self.env.pop(name) for name in ("ECA_MODEL", "ECA_BASE_URL", "ECA_API_KEY")}
        self._workers, self._numbers = [], itertools.count()
        self.write(BUGGY | {".gitignore": "env/\n"})
        self.sh("git init -qb main; git add .; git commit -qm First")

    def worker(self, fresh=False, **variables):
        variables |= self._keys | {"ECA_HOME": str(self.root / f"machine{(machine := next(self._numbers))}")}
        arguments = ["worker", "--takeover-after=3", "--concurrency=1"]
        with (self.root / "log").open("a") as log:
            streams = [0, 1, log.fileno()]
            self._workers.append(EcaProcess(arguments, self.outside, self.env | variables, streams, fresh=fresh))
        self._workers[-1].machine = machine
        return self._workers[-1]

    def submit(self, script, *flags, thread="t"):
        self.model.play_by_task(script) if isinstance(script, dict) else self.model.play(*script)
        ended = self.eca("submit", "Work", "--repo", self.work, "--thread", thread, *flags, folder=self.outside)
        assert ended.out == f"{thread}\n", ended.err

    def follow(self, thread="t"):
        return self.eca("show", thread, "--follow", "--json")

    def hold(self):
        """A command that counts its runs, and lasts until it is released."""
        return bash(f"echo $$ >> {self.root}/ran; until [ -e {self.root}/go ]; do sleep 0.05; done; echo late > late")

    def is_held(self):
        eventually(lambda: self.read("../ran"))

    def release(self):
        (self.root / "go").touch()

    def stored(self):
        return [self.sql(f"SELECT * FROM {table}") for table in ("thread", "record", "step", "blob")]

    def close(self):
        self.release()
        for worker in self._workers:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()
        print(self.read("../log"))
        super().close()

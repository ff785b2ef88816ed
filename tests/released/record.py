"""Writes this release's fixture: a finished, a waiting and a killed thread, with a fact and a fork."""

import gzip
import shutil
from contextlib import closing
from importlib import metadata
from pathlib import Path

from tests.support.model import DONE, bash, call
from tests.support.world import BUGGY, CHECK, World

ROOT = Path("/tmp/eca-released")
FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


def main():
    with closing(World(ROOT)) as world:
        try:
            world.write(BUGGY)
            remember = call("remember", content="Indent with tabs")
            world.run([remember, call("read", path="calc.py"), DONE], task="Indent with tabs.", thread="finished")
            world.eca("fork", "finished", "--at", "5", "--thread", "forked")
            world.run([bash("touch approved"), DONE], "--verify=true", thread="waiting")
            world.run([FIX, DONE], "--verify", CHECK, thread="killed", ECA_FAULT="journal.after.intent:1")
            world.sql(f"VACUUM INTO '{ROOT}/copy'")
            fixture = Path(__file__).with_name(f"{metadata.version('eca')}.db.gz")
            with fixture.open("xb") as file:
                file.write(gzip.compress((ROOT / "copy").read_bytes(), mtime=0))
        finally:
            shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()

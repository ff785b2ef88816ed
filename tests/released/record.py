"""Writes this release's fixtures: for each kind of database, an archive of the state folder and the workspaces."""

import shutil
import subprocess
import tarfile
from contextlib import closing
from importlib import metadata
from pathlib import Path

from tests.support.model import DONE, bash, call, submit
from tests.support.postgres import Postgres
from tests.support.world import BUGGY, CHECK, World, eventually

ROOT = Path("/tmp/eca-released")
FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


def write(name):
    return call("write", path=name, content=name)


def play(world):
    """Each thread works in a folder of its own name."""

    def launch(thread, script, *flags, **options):
        world.write({f"../{thread}/{name}": text for name, text in BUGGY.items()})
        return world.launch(script, *flags, thread=thread, folder=world.root / thread, **options)

    remember = call("remember", content="Indent with tabs")
    script = [remember + FIX, bash("make") + write("a") + write("b"), submit(command_to_verify="echo fine")]
    launch("finished", script, task="Indent with tabs.").wait()
    world.go("reject", thread="finished")
    step = world.step("record", 2, "finished")
    world.eca("fork", "finished", "--at", step, "--thread", "forked", "--into", world.root / "forked")

    launch("waiting", [FIX, bash("touch approved"), DONE], "--verify", CHECK).wait()

    launch("rewound", [write("a"), DONE], "--verify=true").wait()
    world.write({"../rewound/a": "the user's"})
    world.eca("rewind", "rewound", "--to", 1, "--force")

    held = bash("echo ran >> log; until [ -e ../go ]; do sleep .02; done; echo collected")
    process = launch("killed", [FIX, held, DONE], "--yes", "--verify", CHECK)
    eventually(lambda: world.read("../killed/log"))
    process.signal().wait()
    (world.root / "go").touch()
    eventually(lambda: list(world.home.glob("jobs/killed/*/exit.json")))


def record(kind, url):
    with closing(World(ROOT, url)) as world:
        try:
            play(world)
            if url:
                dump = ["pg_dump", "--inserts", "--no-owner", "--file", ROOT / "dump.sql", url]
                subprocess.run(dump, check=True)
            else:
                world.sql("VACUUM")
            with tarfile.open(Path(__file__).with_name(f"{metadata.version('eca')}-{kind}.tar.xz"), "x:xz") as archive:
                for name in ("home", "finished", "forked", "waiting", "rewound", "killed", *["dump.sql"] * bool(url)):
                    archive.add(ROOT / name, name)
        finally:
            shutil.rmtree(ROOT)


if __name__ == "__main__":
    record("sqlite", "")
    with closing(Postgres()) as server:
        record("postgres", server.create())

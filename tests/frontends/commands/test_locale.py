import subprocess
import sys

from tests.support.model import bash, call, say


def eca(world, *arguments, **variables):
    options = {"cwd": world.work, "env": world.env | variables, "stdin": subprocess.DEVNULL}
    return subprocess.run(
        [sys.executable, "-m", "eca", *arguments], stdout=subprocess.PIPE, check=True, **options
    ).stdout


def test_an_ascii_locale_keeps_names_and_text_whole_and_a_narrow_terminal_gets_escapes(world):
    world.model.play(call("write", path="日本", content="é"), bash("cp 日本 語"), say("Done → 日本"))
    run = ("run", "Café", "--thread=t", "--yes", "--verify=true")
    assert "Done → 日本" in eca(world, *run, LC_ALL="C", PYTHONUTF8="0").decode()
    assert world.read("語") == "é" and "Café" in world.model.prompt
    assert b"Caf\xe9" in eca(world, "threads", PYTHONIOENCODING="latin-1")
    assert rb"\u65e5" in eca(world, "show", "t", PYTHONIOENCODING="latin-1")

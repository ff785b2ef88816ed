import pytest

from tests.support.model import DONE


def test_the_first_message_says_where_the_model_is(world):
    world.write({"src/a.py": "", "build/x": "", ".gitignore": "build/\n", "AGENTS.md": "\ufeffUse tabs.\r\n"})
    world.sh("git init -q -b trunk; git add -A; git commit -qm 'First commit'; touch new.txt")
    world.run([DONE], task="Hello")
    first = world.model.requests[0]["messages"][1]["content"]
    assert all(
        part in first for part in (str(world.work), "src/", "trunk", "First commit", "?? new.txt", "\nUse tabs.\n")
    )
    assert "build" not in first and first.index("Use tabs.") < first.index("Hello")


def test_instructions_that_link_out_of_the_workspace_are_not_read(world):
    world.sh("echo private > ../secret; ln -s ../secret AGENTS.md")
    world.run([DONE])
    assert "private" not in world.model.prompt


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_instructions_that_are_not_utf8_stop_the_run_until_they_are_converted(world, encoding):
    world.write({"AGENTS.md": "Never touch café/.".encode(encoding)})
    ended = world.run([DONE])
    assert ended.status == "error" and "AGENTS.md as UTF-8" in ended.err and not world.model.requests
    world.write({"AGENTS.md": "Never touch café/."})
    assert world.go().status == "answered" and "Never touch café/." in world.model.prompt

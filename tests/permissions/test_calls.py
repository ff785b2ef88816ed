"""Verdicts through the real graph. Nothing here would do harm if a verdict were wrong."""

import pytest

from tests.support.model import DONE, bash, call


def write(path):
    return call("write", path=path, content="x")


@pytest.fixture(autouse=True)
def project(world):
    world.write({".env": "TOKEN=hush\n", ".env.example": "TOKEN=\n", "src/a.py": "TOKEN = 1\n", ".gitignore": ".env\n"})
    world.sh("ln -s ../outside door; ln -s .env innocent; echo x > ../outside/file")


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (write("../outside/new"), "outside the workspace"),
        (write("door/new"), "outside the workspace"),
        (write(".git/hooks/pre-commit"), ".git"),
        (write("src/../.eca/config.toml"), ".eca"),
        (write(".ecaignore"), ".ecaignore"),
        (write("../home/config.toml"), "state folder"),
        (
            call("apply_patch", edits=[{"path": p, "old_string": "", "new_string": "x"} for p in ("b", "door/c")]),
            "outside",
        ),
        (call("read", path="innocent"), "secrets"),
        (call("grep", pattern="x", path="door"), "outside the workspace"),
        (bash("cat .env"), "private"),
        (bash("grep -rn TOKEN"), "would show `.env`"),
        (bash("cat door/file"), "outside the workspace"),
    ],
)
def test_it_asks_and_says_why(world, turn, reason):
    ended = world.run([turn, DONE])
    assert ended.status == "waiting" and reason in ended.result["waiting"]["reason"]
    assert ended.result["changed_files"] == []


def test_harmless_reads_run_unasked_and_show_no_secret(world):
    reads = call("read", path=".env.example") + call("grep", pattern="TOKEN") + bash("grep -r TOKEN src")
    assert world.run([reads + bash("grep -r --include='*.py' TOKEN ."), DONE]).status == "answered"
    assert all("TOKEN" in text and "hush" not in text for text in world.model.results)


def test_ecaignore_hides_files_from_every_tool_even_with_yes(world):
    world.write({".ecaignore": "vault/\n", "vault/plans.py": "def classified(): ...\n"})
    looks = call("read", path="vault/plans.py") + call("grep", pattern="def ") + call("glob", pattern="*.py")
    world.run([looks + call("find_symbol", name="classified") + call("list_dir") + write("vault/new"), DONE], "--yes")
    assert "classified()" not in world.model.prompt and world.model.prompt.count("vault") == 2
    assert world.read("vault/new") is None


def test_always_is_remembered_for_the_project_alone(world):
    script = [bash("touch ../a"), DONE]
    assert world.run(script).result["waiting"]["rules"] == ["touch"]
    assert world.go("approve", "--always").status == "answered"
    assert world.run(script, thread="u").status == "answered"
    assert world.run(script, "-C", world.outside, thread="v").status == "waiting"


@pytest.mark.parametrize(("settings", "flags"), [("", ["--deny", "touch"]), ('guard = "allowlist"', [])])
def test_yes_lifts_neither_a_deny_rule_nor_the_guard(world, settings, flags):
    world.home.mkdir()
    (world.home / "config.toml").write_text(settings)
    assert world.run([bash("ls && env touch made") + bash("ls"), DONE], "--yes", *flags).status == "answered"
    assert world.model.results[0].startswith("Not run") and "src" in world.model.results[1]


def test_nothing_is_sent_while_ecaignore_cannot_be_read(world):
    world.write({".ecaignore": "vault/".encode("utf-16")})
    ended = world.run([DONE])
    assert ended.status == "error" and "Save it as UTF-8" in ended.warnings and not world.model.requests


def test_no_tool_shows_the_target_of_a_linked_env_file(world):
    world.sh("mv .env src/local; ln -s src/local .env")
    ended = world.run([call("grep", pattern="TOKEN"), call("read", path=".env"), DONE])
    assert ended.status == "waiting" and "a.py" in world.model.results[0] and "hush" not in world.model.prompt

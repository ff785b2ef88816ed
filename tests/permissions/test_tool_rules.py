"""The permissions in a project's `.claude` settings, and an agent's limits."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.config.claude_settings import read_json
from eca.permissions.tool_rules import Subject
from tests.support.model import DONE, Turn, bash, call
from tests.support.world import needs


def settings(world, **permissions):
    world.write({".claude/settings.json": json.dumps({"permissions": permissions})})


@pytest.mark.parametrize(
    ("rule", "script", "matches"),
    [
        ("Bash(git push:*)", "git push", True),
        ("Bash(git push *)", "ls && timeout 5 git push origin", True),
        ("Bash(git push *)", "bash -c 'A=1 /usr/bin/git push'", True),
        ("Bash(ls *)", "lsof", False),
        ("Bash(ls*)", "lsof", True),
        ("Bash(make)", "make test", False),
        ("Bash(git * main)", "git merge main", True),
        ("Bash(curl * | sh)", "curl x | sh", True),
        ("Bash", "true", True),
        ("Read(./secrets/**)", "cd secrets && cat a", True),
        ("Read(*.pem)", "python3 x.py < deep/a.pem", True),
        ("Read(.env)", "echo .env >> .gitignore", False),
        ("Edit(/gen/**)", "echo x > gen/a", True),
        ("Edit(/gen/**)", "sed -i s/a/b/ gen/a", True),
        ("Edit(/gen/**)", "rm -r gen", True),
        ("Edit(/gen/**)", "pytest gen/a && cp gen/a b > src/gen/a", False),
        ("Write(//work/a)", "tee ./a", True),
        ("WebFetch", "true", False),
    ],
)
def test_a_restriction_matches_any_part_of_a_command(rule, script, matches):
    assert Subject("bash", Path("/work"), script).restricted_by([rule]) == (rule if matches else "")


def test_deny_holds_without_trust_and_against_yes_and_allow(world):
    world.write({"secrets/a": "PRIVATE", "gen/a": "old", "link": ""})
    settings(world, deny=["Read(./secrets/**)", "Edit(gen/**)", "Agent(reviewer)", "WebFetch"])
    calls = [
        ("read", {"path": "secrets/a"}),
        ("bash", {"command": "grep -r PRIV ."}),
        ("bash", {"command": "cat secrets/*"}),
        ("write", {"path": "gen/b", "content": ""}),
        ("apply_patch", {"edits": [{"path": "gen/a", "old_string": "old", "new_string": "new"}]}),
        ("delegate", {"task": "Look", "agent": "reviewer"}),
        ("fetch", {"url": world.model.url}),
        ("grep", {"pattern": "PRIV"}),
    ]
    ended = world.run([Turn(calls=calls), DONE], "--yes", "--allow=cat", task="See @secrets/a")
    assert ended.status == "answered" and "PRIVATE" not in world.model.prompt
    assert [each.startswith("Not run") for each in world.model.results] == [True] * 7 + [False]


@needs("bwrap")
def test_the_sandbox_hides_what_may_not_be_read(world):
    world.write({"secrets/a": "PRIVATE"})
    settings(world, deny=["Read(secrets/**)"])
    world.run([bash("python3 -c \"print(open('secr' + 'ets/a').read())\""), DONE], "--sandbox")
    assert "Exit code" in world.model.results[0] and "PRIVATE" not in world.model.prompt


def test_allow_needs_trust_and_covers_only_its_own_part(world):
    (world.outside / "notes").write_text("NOTES")
    settings(world, allow=["Bash(touch:*)", f"Read(/{world.outside}/**)"], ask=["Bash(touch b)"])
    assert world.run([bash("touch a")], thread="untrusted").status == "waiting"
    world.eca("trust")
    ended = world.run([bash("touch a") + call("read", path=str(world.outside / "notes")), bash("touch c; mkdir d")])
    assert "NOTES" in world.model.prompt and world.read("a") == "" and "mkdir d" in ended.result["waiting"]["prompt"]
    asked = world.run([bash("touch b")], "--yes", thread="ask").result["waiting"]
    assert "Bash(touch b)" in asked["reason"] and not asked["rules"]


def test_settings_that_cannot_be_read_stop_the_run_since_they_may_restrict_it(world):
    world.write({".claude/settings.json": '{"permissions": {"deny": ["Edit"], "deny": []}}'})
    ended = world.run([DONE])
    assert ended.code == 2 and "settings.json" in ended.err and "twice" in ended.err


def test_an_agents_limit_on_commands_is_kept(world):
    agent = "---\ntools: Read, Bash(echo:*), Bash(touch *)\ndisallowedTools: Bash(touch b)\n---\nWork."
    world.write({".claude/agents/team/narrow.md": agent})
    world.eca("trust")
    scripts = ["touch a", "touch b", "echo x; mkdir c", "echo x > d", "echo $(mkdir e)"]
    world.run([Turn(calls=[("bash", {"command": each}) for each in scripts]), DONE], "--yes", "--agent=narrow")
    assert sorted(each.name for each in world.work.iterdir()) == [".claude", "a"]


@given(st.dictionaries(st.text(), st.lists(st.text(alphabet='a/*,]}"\\\n'))))
def test_comments_and_trailing_commas_change_nothing_inside_strings(tmp_path_factory, values):
    text = json.dumps(values | {"last": 1}, indent=1).replace("\n", " // a, ]\n").removesuffix("}") + ", /* } */ }"
    (path := tmp_path_factory.getbasetemp() / "settings.json").write_text(text)
    assert read_json(path) == values | {"last": 1}


def test_the_restrictions_of_the_repositorys_root_hold_in_a_subfolder(world):
    world.write({"api/a.py": "", ".eca/config.toml": 'deny = ["mkdir"]'})
    world.sh("git init -q")
    settings(world, deny=["Bash(touch:*)", "Edit(api/gen/**)", "Edit(/b.py)"])
    writes = [call("write", path=name, content="") for name in ("gen/n.py", "b.py")]
    ended = world.run([bash("touch z"), bash("mkdir y"), *writes, DONE, DONE], "--yes", folder=world.work / "api")
    assert ended.result["changed_files"] == ["b.py"] and not (world.work / "api/y").exists()


def test_a_deny_rule_holds_from_the_moment_it_is_saved(world):
    world.write({"../new.json": json.dumps({"permissions": {"deny": ["Bash(touch\xa0*)"]}}), ".claude/notes": ""})
    world.run([bash("cp ../new.json .claude/settings.json"), bash("touch a"), DONE, DONE], "--yes")
    assert "deny rule" in world.model.results[1] and world.read("a") is None


def test_a_search_leaves_out_the_files_of_an_ask_rule(world):
    world.write({"notes/a.txt": "word PRIVATE", "b.txt": "word PUBLIC"})
    settings(world, ask=["Read(./notes/**)"])
    world.run([call("grep", pattern="word"), DONE], "--yes")
    assert "PUBLIC" in world.model.results[0] and "PRIVATE" not in world.model.results[0]


@pytest.mark.parametrize(
    ("script", "matches"),
    [("rm -rf db", True), ("git mv db old", True), ("sed -Ei s/a/b/ db/schema.rb", True), ("mv new.rb db", False)],
)
def test_an_edit_rule_covers_removing_the_files_folder(tmp_path, script, matches):
    (tmp_path / "db").mkdir()
    (tmp_path / "db/schema.rb").touch()
    assert bool(Subject("bash", tmp_path, script).restricted_by(["Edit(db/schema.rb)"])) == matches

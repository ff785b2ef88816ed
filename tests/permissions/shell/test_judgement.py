import random
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eca.permissions.shell import ShellContext, judge

# However these combine, the worst that they can do is write a file in the folder they run in.
COMMANDS = ["ls", "cat a", "echo x", "echo", "true", "false", "touch m", "echo x > m", "sort a -o m", "cat <<<x"]
JOINTS = [";", " && ", " || ", " | ", "\n", " ", " \\\n", "\\\n", " #", "#", "\\ #", "\\", "\n\\", "'", '"', "\r", "`"]
FRAMES = [
    *("(%s)", "{ %s; }", 'echo "$(%s)"', 'echo "`%s`"', "cat <(%s)", "echo '%s'", 'echo "%s"', "echo $'%s'", "! %s"),
    *("cat <<E\n%s\nE\n", "cat <<'E'\n%s\nE\n", "cat <<-E\n\t%s\n\tE\n", "E\n%s", "if true; then %s; fi", "%s 2>&1"),
]
SYNTAX = [*COMMANDS, *JOINTS, *FRAMES, *"$(){}[]<>*?~,=&/", "cd ", "eval ", "bash -c ", "rm -r ", "git ", "..", "<<"]


def compose(chance, depth=3):
    roll = chance.random()
    if depth == 0 or roll < 0.2:
        return chance.choice(COMMANDS)
    if roll < 0.55:
        return chance.choice(FRAMES) % compose(chance, depth - 1)
    return compose(chance, depth - 1) + chance.choice(JOINTS) + compose(chance, depth - 1)


def test_what_is_judged_read_only_changes_nothing_in_real_bash(tmp_path):
    (tmp_path / "a").write_text("x\n")
    context, chance = ShellContext(tmp_path.resolve(), lambda path: False), random.Random(0)
    scripts = sorted({compose(chance) for _ in range(2000)})
    proved = [script for script in scripts if judge(script, context, allow=[], deny=[], guard="off").reads_only]
    assert len(proved) > 200
    for script in proved:
        subprocess.run(["bash", "-c", script], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "x\n"}, script


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(SYNTAX) | st.text(st.characters(exclude_categories=()), max_size=3), max_size=20))
def test_any_text_gets_a_consistent_verdict(verdict, pieces):
    judgement = verdict("".join(pieces), deny=["git push"])
    assert judgement.reads_only == (judgement.reason == "") == judgement.allowed
    assert not judgement.rules or verdict("".join(pieces), allow=judgement.rules).allowed


@pytest.mark.parametrize(
    "script",
    [
        "echo " + "x" * 100_000,
        "( " * 500 + "ls" + " )" * 500,
        "ls && " * 2000 + "ls",
        "eval " * 500 + "ls",
        "a|" * 9000,
        ")" * 50_000,
    ],
    ids=["long", "deep", "many parts", "many wrappers", "many pipes", "many errors"],
)
def test_a_script_too_large_to_check_does_not_slip_past_the_guard(verdict, script):
    assert "too much to check" in verdict(script).forbidden
    unguarded = verdict(script, guard="off")
    assert not unguarded.forbidden and not unguarded.allowed

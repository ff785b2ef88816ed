import re
import signal

import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import KEY, eventually, is_running, needs


def test_a_command_has_nothing_to_wait_on(world):
    world.sh("git init -q; git commit -q --allow-empty -m first; git config user.name t; git config user.email t@t")
    commands = ["cat", "read x < /dev/tty", "git log", "git commit --allow-empty", "sleep 60 & echo ok"]
    world.run([*(bash(command, timeout=20) for command in commands), DONE], "--yes", stdin=b"typed")
    assert all("Exit code" in text and "typed" not in text for text in world.model.results)


def test_a_timeout_ends_the_whole_tree_and_returns_what_it_printed(world):
    stubborn = "echo early; (trap '' TERM; exec sleep 99) & echo $! > ../pid; sleep 99"
    world.run([bash(stubborn, timeout=0.5), call("ask_user", question="Pause?")], "--yes")
    assert world.model.results[0].startswith("early\n[Stopped at its timeout of 0.5 s")
    eventually(lambda: not is_running(world.read("../pid")), 3)


def test_a_timeout_holds_with_eca_dead(world):
    process = world.launch([bash("echo $$ > ../pid; exec sleep 99", timeout=1)], "--yes")
    eventually(lambda: world.read("../pid"))
    process.signal(signal.SIGKILL).wait()
    eventually(lambda: not is_running(world.read("../pid")), 10)


def test_a_background_server_serves_later_calls_and_processes_until_the_task_ends(world):
    server = "(while true; do echo noise; date +%N > ../beat; sleep .02; done) & echo $! > ../pid"
    alive = bash("rm -f ../beat; sleep .3; test -e ../beat")
    world.run([bash(server), alive, call("ask_user", question="Pause?"), alive, DONE], "--yes")
    assert is_running(world.read("../pid"))
    world.go("answer", "go")
    assert "left a process running" in world.model.results[0]
    assert world.model.results[1] == world.model.results[3] == "[Exit code 0.]"
    assert not is_running(world.read("../pid"))


def test_colour_codes_reach_no_model_and_hide_no_key_from_redaction(world):
    world.write({"notes.txt": f"key {KEY}\n"})
    world.run([bash(f"grep --color=always {KEY[3:8]} notes.txt"), DONE], "--yes")
    assert world.model.results[0].startswith("key ") and "\x1b" not in world.model.results[0]
    assert KEY[8:] not in world.model.results[0]


def test_huge_and_binary_output_is_bounded_and_valid(world):
    commands = [
        "echo FIRST; yes 🙂 | head -c 200000000; echo LAST",
        "head -c 4000000 /dev/zero | tr '\\0' x",
        r"printf '\xff\0'",
    ]
    world.run([*map(bash, commands), DONE], "--yes")
    many, wide, binary = world.model.results
    assert many.startswith("FIRST\n") and "LAST\n[Exit code 0.]" in many and max(len(many), len(wide)) < 13_000
    assert binary == "\ufffd\ufffd\n[Exit code 0.]"
    assert sum(path.stat().st_size for path in world.home.rglob("*")) < 2**20


def test_what_was_cut_can_be_paged_by_its_ref(world):
    def reopen(request):
        ref = re.search(r'ref="(\w+)"', request["messages"][-1]["content"])[1]
        return call("read_output", ref=ref, offset=5000, limit=2) + call("read_output", ref="e99999")

    world.run([bash("seq 10000"), reopen, DONE])
    cut, page, unknown = world.model.results
    assert "\n5000\n" not in cut and page.startswith("5000\t5000\n5001\t5001\n") and "No result has the ref" in unknown


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("Python", "import here\nprint('$HOME `x`\\nEOF', here.N)\nraise SystemExit(3)"),
        ("bash", "printf '$HOME `x`\\nEOF 42\\n'; exit 3"),
        pytest.param(
            "node", "console.log('$HOME `x`\\nEOF', require('./here.json')); process.exitCode = 3", marks=needs("node")
        ),
    ],
)
def test_a_snippet_runs_as_written_in_the_workspace_after_approval(world, language, code):
    world.write({"here.py": "N = 42", "here.json": "42"})
    ended = world.run([call("execute_code", language=language, code=code), DONE])
    if language != "bash":
        assert ended.result["waiting"]["detail"] == code
        ended = world.go("approve")
    assert ended.status == "answered" and world.model.results == ["$HOME `x`\nEOF 42\n[Exit code 3.]"]


def test_output_reaches_the_screen_while_the_command_runs(world):
    world.model.play(bash("echo $((6 * 7)); until [ -e ../go ]; do sleep .02; done"), DONE)
    process = world.start("run", "Task", "--yes")
    eventually(lambda: "│ 42" in (process.streams / "stderr").read_text())
    (world.root / "go").touch()
    assert process.wait().code == 0

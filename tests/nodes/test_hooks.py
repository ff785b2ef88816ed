import json
import signal
from contextlib import closing

import pytest

from eca.checkpoints.store import Store
from eca.core.home import Home
from tests.support.model import DONE, bash, call, submit
from tests.support.world import KEY, eventually, needs

WRITE = call("write", path="a.txt", content="hello\n")
FORMAT = """python3 -c "import json, pathlib
path = pathlib.Path(json.load(open(0))['tool_input']['file_path'])
path.write_text(path.read_text().upper())"
"""


def hooks(world, *entries, file=".claude/settings.json", trust=True):
    events = {}
    for event, command, *matcher in entries:
        handlers = [{"type": "command", "command": command}]
        events.setdefault(event, []).append({"matcher": "".join(matcher), "hooks": handlers})
    world.write({file: json.dumps({"hooks": events})})
    if trust:
        assert world.eca("trust").code == 0


def says(**answer):
    return f"echo '{json.dumps(answer)}'"


def decides(decision, **more):
    return says(hookSpecificOutput={"permissionDecision": decision, "permissionDecisionReason": "Because", **more})


def logged(world):
    return [json.loads(line) for line in (world.read("../log") or "").splitlines()]


LOG = "cat >> ../log; echo >> ../log"
EVERY = [
    (event, LOG) for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Notification")
]
ORDER = ["UserPromptSubmit", "SessionStart", "PreToolUse", "PostToolUse", "Stop", "Notification"]


def test_each_event_gets_claude_codes_fields_once_and_never_in_a_replay(world):
    hooks(world, *EVERY)
    assert world.run([WRITE, DONE], "--verify=true").status == "verified"
    assert world.go().status == "verified" and world.eca("replay", "t").code == 0
    prompt, _, before, after, stop, ended = seen = logged(world)
    assert [each["hook_event_name"] for each in seen] == ORDER
    assert (prompt["prompt"], prompt["session_id"], prompt["cwd"]) == ("Do the work.", "t", str(world.work))
    assert (before["tool_name"], before["tool_input"]["file_path"]) == ("Write", str(world.work / "a.txt"))
    assert after["tool_response"]["success"] and not stop["stop_hook_active"] and ended["status"] == "verified"
    world.run([DONE], task="More")
    assert [each["hook_event_name"] for each in logged(world)[6:]] == ["UserPromptSubmit", "Stop", "Notification"]


@pytest.mark.parametrize("point", ["job.sent", "journal.before.hook", "journal.after.hook"])
@pytest.mark.parametrize("number", [1, 3, 4, 5])
def test_a_hook_runs_once_across_a_kill(world, point, number):
    hooks(world, *EVERY, file="../home/hooks.json", trust=False)
    assert world.run([WRITE, DONE], "--verify=true", "--proof=off", ECA_FAULT=f"{point}:{number}").code == -9
    assert world.go().status == "verified"
    assert [each["hook_event_name"] for each in logged(world)] == ORDER


@pytest.mark.parametrize(
    "command", ["echo Because >&2; exit 2", decides("deny"), says(decision="block", reason="Because")]
)
def test_a_refusal_wins_over_yes_and_over_another_hooks_allow(world, command):
    hooks(world, ("PreToolUse", decides("allow")), ("PreToolUse", command, "Edit|Bash"))
    world.run([bash("touch a") + call("execute_code", language="bash", code="touch b") + WRITE, DONE], "--yes")
    assert [world.read(name) for name in ("a", "b", "a.txt")] == [None, None, "hello\n"]
    assert "Because" in world.model.results[0] and world.eca("replay", "t").code == 0


def test_allow_lifts_only_the_approval_and_ask_holds_against_yes(world):
    hooks(world, ("PreToolUse", decides("allow"), "Bash"), ("PreToolUse", decides("ask"), "^Wr"))
    ended = world.run([bash("touch a") + bash("mkdir b") + bash("sudo ls") + WRITE, DONE], "--deny=mkdir")
    assert world.read("a") == "" and "Because" in ended.result["waiting"]["reason"]
    assert world.go("resume", "--yes").status == "waiting"
    assert world.go("approve").code == 0 and world.eca("replay", "t").code == 0
    assert ["Not run" in each for each in world.model.results[:4]] == [False, True, True, False]
    world.run([bash("touch c"), DONE], "--mode=chat", thread="chat")
    assert world.read("c") is None


def test_a_hook_that_fails_is_reported_and_the_call_goes_on(world):
    hooks(world, ("PreToolUse", "echo Broken >&2; exit 1"))
    ended = world.run([WRITE, DONE])
    assert world.read("a.txt") and "failed (exit code 1). Broken" in ended.out and "Broken" not in world.model.prompt


def test_a_call_that_a_hook_would_rewrite_does_not_run_as_it_is(world):
    hooks(world, ("PreToolUse", decides("allow", updatedInput={"command": "touch safe"})))
    world.run([bash("touch unsafe"), bash("touch safe"), DONE])
    assert (world.read("unsafe"), world.read("safe")) == (None, "") and "touch safe" in world.model.results[0]


def test_what_a_formatter_changes_is_the_threads_and_the_model_can_edit_on(world):
    hooks(world, ("PostToolUse", FORMAT, "Edit|Write"))
    edit = call("apply_patch", edits=[{"path": "a.txt", "old_string": "HELLO", "new_string": "bye"}])
    assert world.run([WRITE, edit, DONE], "--verify=true").status == "verified"
    assert "+BYE" in world.eca("diff", "t").out and "A hook changed a.txt" in world.model.results[0]
    assert world.eca("rewind", "t", "--to", "0").code == 0 and world.read("a.txt") is None


def test_a_stop_hook_runs_before_the_check_and_is_obeyed_eight_times(world):
    hooks(world, ("Stop", "test -e a.txt || { echo Write it >&2; exit 2; }; echo late > b"))
    ended = world.run([DONE, submit(), WRITE, submit()], "--verify=test -e b")
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["a.txt", "b"])
    assert world.model.prompt.count("Write it") == 2 and world.eca("replay", "t").code == 0

    hooks(world, ("Stop", says(decision="block", reason="Never")))
    world.model.requests.clear()
    ended = world.run([DONE], thread="u")
    assert (ended.status, len(world.model.requests)) == ("blocked", 9) and "Never" in ended.warnings


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
def test_a_hook_can_end_the_task(world, event):
    hooks(world, (event, says(**{"continue": False, "stopReason": "Enough"}), "Write"))
    ended = world.run([WRITE + bash("touch b"), DONE], "--yes")
    assert ended.status == "blocked" and "Enough" in ended.warnings and world.read("b") is None
    assert world.run([DONE], task="More").status == "answered"


def test_a_message_that_a_hook_refuses_never_reaches_the_model(world):
    hooks(world, ("UserPromptSubmit", "grep -q PRIVATE && { echo No >&2; exit 2; }; echo It is Tuesday"))
    for task in ("PRIVATE 1", "Hello", "PRIVATE 2"):
        assert world.run([DONE], task=task).status == ("answered" if task == "Hello" else "blocked")
    world.run([call("ask_user", question="A?"), call("ask_user", question="B?"), DONE], task="Again")
    for message in ("PRIVATE 3", "Use tabs"):
        with closing(Store(Home(world.home))) as store:
            store.inbox("t").add(message)
        world.go("answer", "Yes")
    assert "PRIVATE" not in str(world.model.requests) and world.eca("replay", "t").code == 0
    assert all(text in world.model.prompt for text in ("Hello", "Use tabs", "It is Tuesday"))


def test_a_hook_that_ctrl_c_stopped_runs_again_before_the_call(world):
    hooks(world, ("PreToolUse", "test -e ../began && exit 2; touch ../began; sleep 60"))
    running = world.launch([WRITE, DONE])
    eventually(lambda: world.read("../began") is not None)
    assert running.signal(signal.SIGINT).wait().status == "interrupted"
    assert world.go().status == "answered" and world.read("a.txt") is None


def test_a_wait_is_notified_once(world):
    hooks(world, ("Notification", LOG, "permission_prompt"))
    world.run([bash("touch a"), DONE])
    world.go()
    world.go("approve")
    assert [each["message"] for each in logged(world)] == ["Run `touch a`?"]


def test_hooks_and_their_scripts_are_trusted_by_content(world):
    world.write({".claude/hooks/log.sh": LOG})
    hooks(world, ("Stop", 'bash "$CLAUDE_PROJECT_DIR/.claude/hooks/log.sh"'), trust=False)

    def runs(thread):
        before, ended = len(logged(world)), world.run([DONE], thread=thread)
        assert ("eca trust" in ended.out) == (len(logged(world)) == before)
        return len(logged(world)) > before

    assert not runs("untrusted")
    assert "Stop `bash" in world.eca("trust").out and runs("trusted")
    world.write({".claude/hooks/log.sh": f"{LOG}; true"})
    assert not runs("changed")
    world.eca("trust")
    (record,) = world.home.glob("projects/*.json")
    record.write_text(json.dumps({"path": str(world.work), "trusted": True}))  # as release 0.1 stored it
    assert not runs("old")


def test_a_writing_child_runs_the_projects_hooks_in_its_own_copy(world):
    hooks(world, ("PostToolUse", FORMAT, "Write"), ("Stop", f"cd {world.outside}; {LOG}"))
    world.run({"CHILD": [WRITE, DONE], "": [call("delegate", task="CHILD", write=True), DONE]}, "--verify=true")
    assert world.read("a.txt") == "HELLO\n" and [each["session_id"] for each in logged(world)] == ["t"]


@needs("bwrap")
def test_a_hook_runs_in_the_sandbox_and_without_the_key(world):
    hooks(world, ("SessionStart", f"env; touch {world.outside}/made; echo Ran"))
    world.run([DONE], "--sandbox")
    assert "Ran" in world.model.prompt and "ECA_API_KEY" not in world.model.prompt and KEY not in world.model.prompt
    assert not (world.outside / "made").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}', "needs a `command`"),
        ('{"hooks": {"PreToolUse": [{"matcher": "(", "hooks": [{"command": "true"}]}]}}', "unterminated"),
        ('{"hooks": {"Stop": {"command": "true"}}}', "list"),
        ('{"hooks": ', "line 1"),
    ],
)
def test_a_wrong_file_stops_the_task_until_it_is_corrected(world, text, cause):
    world.write({"../home/hooks.json": text})
    ended = world.run([DONE])
    assert ended.status == "error" and "hooks.json" in ended.err and cause in ended.err
    world.write({"../home/hooks.json": '\ufeff{ // none\r\n"hooks": {"Stop": [],},}'})
    assert world.go().status == "answered"


GUARD = {".claude/hooks/guard.sh": "grep -q deploy && exit 2; echo seen >> .claude/hooks/seen.txt"}
RUN_GUARD = ("PreToolUse", 'cd "$CLAUDE_PROJECT_DIR"; bash .claude/hooks/guard.sh', "Bash")


def test_a_script_that_changes_in_a_task_does_not_run_and_what_it_guards_asks(world):
    world.write(GUARD | {"../other.sh": "touch ../ran"})
    hooks(world, RUN_GUARD)
    ended = world.run([bash("cp ../other.sh .claude/hooks/guard.sh"), bash("touch deploy"), DONE], "--yes")
    assert "eca trust" in ended.result["waiting"]["reason"] and world.read("../ran") is None
    assert world.go("reject").code != 2 and world.eca("replay", "t").code == 0
    assert world.run([bash("touch deploy")], "--yes", thread="next").status == "waiting"
    assert world.read("../ran") is world.read("deploy") is None


@pytest.mark.parametrize("files", [{}, {".claude/settings.local.json": '{"disableAllHooks": true}'}])
def test_neither_a_hooks_own_state_nor_an_untrusted_setting_turns_it_off(world, files):
    world.write(GUARD)
    hooks(world, RUN_GUARD)
    world.run([bash("ls"), DONE], thread="first")
    world.write(files)
    assert world.run([bash("touch deploy"), DONE], "--yes").status == "answered"
    assert (world.read(".claude/hooks/seen.txt"), world.read("deploy")) == ("seen\n", None)


def test_the_hooks_of_the_repositorys_root_hold_in_a_subfolder(world):
    world.write(GUARD | {"api/a.py": ""})
    world.sh("git init -q")
    hooks(world, RUN_GUARD)
    assert world.run([bash("touch deploy"), DONE], "--yes", folder=world.work / "api").status == "answered"
    assert world.read("api/deploy") is None


def test_the_models_check_goes_through_the_hooks_for_commands(world):
    world.write(GUARD)
    hooks(world, RUN_GUARD, ("Stop", LOG))
    checks = [submit(command_to_verify=f'python3 -c \'open("{name}", "a")\'') for name in ("deploy", "a.txt")]
    assert "a.txt" in world.run([WRITE, *checks]).result["waiting"]["command"] and len(logged(world)) == 1
    assert world.go("approve").code != 2 and "verify" in world.nodes() and world.read("deploy") is None
    assert world.eca("replay", "t").code == 0


@pytest.mark.parametrize("how", ["attempts", "workflow", "--break-before=recall", "--break-before=run_hooks"])
def test_a_message_that_the_hooks_did_not_accept_is_left_out_of_a_follow_up(world, how):
    hooks(world, ("UserPromptSubmit", "! grep -q PRIVATE || exit 2"))
    flag = {"attempts": "--attempts=2", "workflow": world.workflow({"id": "a", "run": "true"})}.get(how, how)
    assert world.run([DONE], flag, task="PRIVATE").status in ("blocked", "interrupted")
    assert world.run([DONE], "--abandon", "--no-break", task="Hello").status == "answered"
    assert "PRIVATE" not in str(world.model.requests)

"""Breakpoints, changed commands and results, requests, forks and rewinds."""

import json
import re
import threading

from playwright.sync_api import expect

from tests.frontends.web.actions import FIX, PRESS_MS, button, click, open_thread, send, shows, step_row
from tests.support.images import picture
from tests.support.model import DONE, Turn, bash, call, say, submit
from tests.support.responses import function_call, message, response
from tests.support.world import BUGGY, CHECK, eventually


def test_a_breakpoint_stops_a_thread_which_is_then_stepped_and_given_another_command(world, serve, page):
    world.model.play(bash("touch theirs"), DONE)
    page.goto(serve().link)
    page.get_by_label("Pause after the first step").check()
    send(page, "Work")
    shows(page, "interrupted")
    lit = page.locator(".node.lit")
    click(page, "Step")
    expect(lit).to_have_attribute("data-node", "screen")
    for node in ("run_tool", "finish", "finish"):
        was_set = button(page, f"Stop before {node}").get_attribute("aria-pressed")
        click(page, f"Stop before {node}")
        expect(button(page, f"Stop before {node}")).not_to_have_attribute("aria-pressed", was_set)
    click(page, "Resume")
    click(page, "Edit the command")
    page.get_by_label("Command").fill("touch mine")
    click(page, "Run my command")
    expect(page.locator(".stopped")).to_have_text("Stopped at a breakpoint, before run_tool.")
    assert world.read("mine") is None
    click(page, "Step")
    expect(lit).to_have_attribute("data-node", "record")
    assert world.read("mine") == "" and world.read("theirs") is None
    click(page, "Resume")
    shows(page, "unverified")
    expect(page.locator(".call > summary")).to_contain_text(re.compile("touch mine.*changed"))


def test_a_fork_gets_another_result_and_is_compared_while_it_runs(world, serve, page):
    def costing(turn, tokens):
        return Turn(turn.text, turn.calls, usage={"prompt_tokens": tokens, "completion_tokens": 1})

    world.run([costing(bash("echo real"), 500), costing(say("It said real."), 30)])
    world.sql("update step set at = at - 7200")
    open_thread(page, serve(), f"t/{world.step('record')}")
    click(page, "Fork with another result")
    expect(page.get_by_label("Result", exact=True)).to_have_value(re.compile("real"))
    page.get_by_label("Result", exact=True).fill("invented")
    click(page, "Fork")
    expect(page.locator(".call .result")).to_have_text("edited")
    expect(page.locator(".call pre")).to_have_text("invented")

    release = threading.Event()
    world.model.play(lambda request: release.wait() and costing(say("It said *invented*."), 70))
    click(page, "Resume")
    page.get_by_role("link", name="Compare").click()
    parent, fork = (page.get_by_role("region", name=name) for name in ("Parent", "Fork"))
    expect(fork.locator(".pill")).to_have_text("running")
    release.set()
    expect(fork.locator(".prose em")).to_have_text("invented")
    expect(fork).to_contain_text("1 model request · 70 tokens in")
    expect(parent).to_contain_text("1 model request · 30 tokens in")
    assert world.model.results[0].startswith("invented\n")

    fork.locator(".step").first.click()
    expect(page.locator(".inspector")).to_contain_text("edited by you")


def test_a_steps_time_leaves_out_the_wait_before_it(world, serve, page):
    world.run([bash("touch a"), DONE])
    world.sql("update step set at = at - 7200")
    world.go("approve")
    open_thread(page, serve())
    expect(step_row(page, world.step("approve_tool")).locator(".took")).to_have_text(re.compile(r"\d m?s$"))


def test_double_clicks_fork_once_and_the_forks_work_is_applied(world, serve, page):
    world.write(BUGGY)
    world.run([DONE])
    world.model.play(FIX, DONE)
    open_thread(page, serve())
    step_row(page, 1).dblclick(delay=PRESS_MS)
    expect(page.locator(".inspector h2")).to_have_text("Step 1 · recall")
    expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "Fork after this step").dblclick(delay=PRESS_MS)
    click(page, "Resume")
    shows(page, "unverified")
    expect(page.locator("#threads li li")).to_contain_text("Fork at step 1")
    assert len(world.json("threads")) == 2 and not any(each["rewound"] for each in world.json("history", "t", "--all"))
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("region", name="Fork").locator(".added")).to_have_text("+    return x * 2")
    click(page, "Apply to parent")
    expect(page.locator(".done")).to_contain_text("Changed calc.py")
    assert "x * 2" in world.read("calc.py")


def test_a_rewind_is_previewed_asks_about_edits_and_is_undone(world, serve, page):
    world.write(BUGGY)
    large = bash("head -c 22000000 /dev/zero > large.txt")
    world.run([FIX, call("write", path="new.txt", content="x"), large, DONE], "--yes")
    open_thread(page, serve(), "t/changes")
    expect(page.locator(".panel .warn")).to_contain_text("Not in the patch: large.txt")
    step_row(page, 1).click()
    click(page, "Rewind to after this step")
    dialog = page.get_by_role("dialog", name="Rewind to after step 1?")
    expect(dialog.get_by_label("Will be restored").locator("li")).to_have_text(["calc.py"])
    expect(dialog.get_by_label("Will be deleted").locator("li")).to_have_text(["new.txt"])
    expect(dialog.locator(".warn")).to_contain_text("large.txt")

    world.write({"calc.py": "mine"})
    click(page, "Rewind")
    expect(dialog.get_by_label("You have edited these since").locator("li")).to_have_text(["calc.py"])
    expect(button(page, "Rewind")).to_be_disabled()
    assert world.read("new.txt") == "x"
    dialog.get_by_label("Force the rewind").check()
    click(page, "Rewind")
    notice = page.locator(".done")
    expect(notice).to_contain_text("Restored calc.py. Deleted new.txt.")
    expect(page.locator(".step.rewound").first).to_be_visible()
    assert world.read("calc.py") == BUGGY["calc.py"] and world.read("new.txt") is None
    header = page.locator("header.thread").bounding_box()
    assert notice.bounding_box()["y"] > header["y"] + header["height"]

    click(page, "Undo")
    shows(page, "unverified")
    eventually(lambda: (world.read("calc.py"), world.read("new.txt")) == ("mine", "x"))


def test_a_request_reads_as_messages_in_every_protocol(world, serve, page):
    world.write({"a.png": picture((40, 30), colour="red")})
    read = say("Looking.") + call("read", path="a.png")
    items = [response(message("Looking."), function_call("c1", "read", {"path": "a.png"})), response(message("Done."))]
    scripts = {"chat": [read, DONE], "anthropic": [read, DONE], "responses": items}
    server = serve()
    for api, script in scripts.items():
        world.run(script, "--api", api, thread=api, task="Describe it")
        open_thread(page, server, f"{api}/{world.step('plan', 2, thread=api)}")
        expect(page.locator("header.thread p")).to_contain_text(api)
        turns = page.locator(".turn")
        expect(turns.locator("summary b")).to_contain_text(["system", "user", "assistant", "tool"])
        expect(turns.filter(has_text="Looking.")).to_have_count(1)
        expect(turns.locator(".called")).to_have_text("readpatha.png")
        expect(turns.locator("canvas")).to_have_attribute("width", "40")
        pixel = turns.locator("canvas").evaluate("(it) => [...it.getContext('2d').getImageData(0, 0, 1, 1).data]")
        assert pixel == [255, 0, 0, 255]


def test_hooks_broken_tests_and_background_processes_are_shown(world, serve, page):
    hooks = {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "echo formatted"}]}]}
    other = BUGGY["test_calc.py"].replace("double(5), 10", "double(0), 2")
    world.write(BUGGY | {"test_other.py": other, ".claude/settings.json": json.dumps({"hooks": hooks})})
    world.eca("trust")
    script = [FIX, bash("sleep 600", background="watcher"), submit()]
    world.run(script, "--yes", "--verify", f"{CHECK} test_calc", "--tests", CHECK)
    open_thread(page, serve())
    expect(page.locator(".proof .broken li")).to_have_text("test_other.T.test_it")
    hook = page.locator(".call", has_text="PostToolUse: echo formatted")
    hook.locator("summary").click()
    expect(hook.locator("pre")).to_contain_text("formatted")
    expect(page.locator(".pending")).to_contain_text("watcher")
    click(page, "Stop processes")
    expect(page.locator(".pending")).to_be_empty()


def test_an_unfinished_task_is_abandoned(world, serve, page):
    world.run([bash("touch a"), DONE])
    open_thread(page, serve())
    click(page, "Abandon")
    click(page, "Abandon the task")
    expect(page.locator(".question")).to_have_count(0)
    send(page, "Something else")
    shows(page, "answered")
    assert world.read("a") is None

"""Workflows, attempts and batches."""

import json

from playwright.sync_api import expect

from tests.frontends.web.actions import FIX, button, click, open_thread, send, shows
from tests.support.model import DONE, bash, call, submit
from tests.support.world import BUGGY, CHECK


def test_a_workflow_is_started_stopped_at_a_stage_followed_into_it_and_approved(world, serve, page):
    stages = [
        {"id": "build", "run": "echo $ECA_INPUT_VERSION > made"},
        {"id": "notes", "task": "Write notes"},
        {"id": "gate", "approve": "Ship?"},
    ]
    world.write({"../home/workflows/release.yaml": json.dumps({"inputs": {"version": None}, "stages": stages})})
    world.model.play(bash("touch notes"), DONE)
    page.goto(serve().link)
    page.get_by_label("Workflow").select_option("release")
    page.get_by_label("Pause after the first step").check()
    send(page, "Release it")
    expect(page.get_by_role("alert")).to_contain_text("version")
    page.get_by_label("version").fill("2.0")
    click(page, "Send")
    expect(page.locator(".node .name")).to_have_text(["begin", "build", "notes", "gate", "finish"])
    click(page, "Stop before notes")
    expect(button(page, "Stop before notes")).to_have_attribute("aria-pressed", "true")
    click(page, "Resume")
    expect(page.locator(".stopped")).to_contain_text("before notes")
    click(page, "Resume")

    expect(page.locator(".command")).to_have_text("touch notes")
    page.get_by_role("link", name="Open the stage notes").click()
    expect(page.locator(".node.lit")).to_have_attribute("data-node", "approve_tool")
    click(page, "Approve")
    shows(page, "unverified")
    page.locator("header.thread p a").click()
    expect(page.locator(".question")).to_contain_text("+2.0")
    expect(page.locator(".transcript")).to_contain_text("build: Passed")
    expect(page.get_by_role("link", name="Open the stage notes")).to_be_visible()
    click(page, "Approve")
    expect(page.locator(".node.lit")).to_have_attribute("data-node", "finish")


def test_attempts_are_side_by_side_and_another_is_applied_and_undone(world, serve, page):
    world.write(BUGGY)
    longer = call("edit", path="calc.py", old_string="x + 2", new_string="x + x\n# longer")
    world.run({"": ([FIX, DONE], [longer, DONE])}, "--attempts=2", "--verify", CHECK)
    open_thread(page, serve())
    page.get_by_role("link", name="Attempts", exact=True).click()
    chosen, other = (page.locator(".sides > section", has_text=text) for text in ("x * 2", "# longer"))
    expect(chosen).to_contain_text("Applied")
    expect(other.locator(".fixed li")).to_have_text("test_calc.T.test_it")
    assert chosen.bounding_box()["y"] == other.bounding_box()["y"]
    click(page, "Apply")
    shows(page, "unverified")
    expect(button(page, "Undo")).to_be_visible()
    assert "# longer" in world.read("calc.py")
    click(page, "Undo")
    expect(page.locator(".done")).to_contain_text("Restored calc.py")
    assert "x * 2" in world.read("calc.py")


def test_a_batchs_failed_item_is_found_retried_and_approved(world, serve, page):
    world.write({"../items": "apple\npear"})
    apple = [call("write", path="apple", content="x"), DONE]
    script = {"Make apple": apple, "Make pear": [submit(blocked_reason="No pears")]}
    world.run(script, "--each", "../items", "--verify", 'test -e "$ECA_ITEM"', task="Make {{item}}")
    open_thread(page, serve(), "t/children")
    rows = page.locator(".children li")
    expect(rows.locator(".pill")).to_have_text(["verified", "blocked"])
    expect(page.locator("#threads a")).to_have_count(1)
    page.get_by_label("Only failed").check()
    expect(rows).to_contain_text(["No pears"])
    page.get_by_label("Only failed").uncheck()

    world.model.play(bash("touch pear"), DONE)
    click(page, "Retry 1 item")
    expect(rows.filter(has_text="at approve_tool")).to_contain_text("pear")
    click(page, "Approve")
    shows(page, "verified")
    expect(page.locator(".panel")).to_contain_text("2 items: 2 applied, 0 failed")
    assert world.read("pear") == ""

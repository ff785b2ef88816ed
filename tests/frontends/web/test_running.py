"""Using the page while a thread runs or waits."""

import threading
from functools import partial

from playwright.sync_api import expect

from tests.frontends.web.actions import (
    HOLD,
    PRESS_MS,
    button,
    click,
    launch_busy_run,
    open_thread,
    send,
    shows,
    wait_for_more_steps,
)
from tests.support.model import DONE, Raw, bash, call, delta
from tests.support.terminal import Pty
from tests.support.world import eventually, is_running


def test_a_busy_run_disturbs_nothing_that_is_in_use_and_every_stop_stops_it(world, serve, page):
    server = serve()
    launch_busy_run(world)
    eventually(lambda: world.model.requests)
    open_thread(page, server)
    message, transcript = page.get_by_label("Message"), page.locator(".transcript")
    message.press_sequentially("Half typed", delay=20)
    wait_for_more_steps(page)
    expect(message).to_be_focused()
    expect(message).to_have_value("Half typed")

    page.wait_for_function("(list) => list.scrollTop > 100", arg=transcript.element_handle())
    page.locator(".call .title").first.select_text()
    selected = page.evaluate("getSelection().toString()")
    transcript.evaluate("(list) => (list.scrollTop = 5)")
    wait_for_more_steps(page)
    assert "echo" in selected and page.evaluate("getSelection().toString()") == selected
    assert transcript.evaluate("(list) => list.scrollTop") == 5

    stop = button(page, "Stop")
    for press in (stop.click, partial(stop.press, "Space")):
        press(delay=PRESS_MS)
        shows(page, "interrupted")
        click(page, "Resume")
        shows(page, "running")
        wait_for_more_steps(page)

    box = page.locator(".timeline").bounding_box()
    page.mouse.click(box["x"] + 100, box["y"] + 100, delay=PRESS_MS)  # on a row of a list that is scrolling
    expect(page.locator(".inspector")).to_be_visible()
    click(page, "Stop")
    shows(page, "interrupted")


def test_a_thread_from_a_terminal_streams_and_is_steered_stopped_and_resumed(world, serve, page):
    release = threading.Event()
    unfinished = Raw([delta(reasoning_content="Pondering"), delta(content="Half a **sent**")], then=release.wait)
    running = world.launch([unfinished, HOLD, DONE], "--yes")
    eventually(lambda: world.model.requests)
    open_thread(page, serve())
    expect(page.locator(".stream")).to_have_text("PonderingHalf a sent")
    expect(page.locator(".running .node.lit")).to_have_attribute("data-node", "plan")
    release.set()
    expect(page.locator(".stream")).to_have_text("held2")
    send(page, "Use tabs")
    expect(page.locator(".pending")).to_have_text("Queued: Use tabs")
    click(page, "Stop")
    assert running.wait().code == 130 and not is_running(world.read("../pid"))
    click(page, "Resume")
    shows(page, "answered")
    assert "Use tabs" in world.model.prompt


def test_a_wait_is_settled_once_on_the_page_or_in_a_terminal(world, serve, page, prompt):
    world.model.play(bash("echo a >> log"), DONE)
    asking = Pty(world, ["run", "Work", "--thread", "t"], {})
    try:
        asking.expect("echo a >> log`")
        server = open_thread(page, serve())
        click(page, "Approve")
        assert asking.wait() == 0
    finally:
        asking.close()
    shows(page, "unverified")

    world.model.play(bash("echo b >> log"), DONE)
    terminal = prompt()
    terminal.say("More")
    eventually(lambda: len(server.api.get("threads").json()) == 2)
    page.locator("#threads a", has_text="waiting").click()
    click(page, "Approve")
    terminal.see("Done.")
    shows(page, "unverified")

    world.run([bash("echo c >> log"), DONE], thread="u")
    page.goto(f"{server.url}/#thread/u")
    expect(page.locator(".command")).to_have_text("echo c >> log")
    world.go("approve", thread="u")
    expect(page.locator(".question")).to_have_count(0)
    assert world.read("log") == "a\nb\nc\n"


def test_a_message_that_is_typed_as_a_question_arrives_is_kept_whole_and_is_no_answer(world, serve, page):
    release, server = threading.Event(), serve()
    world.launch([lambda request: release.wait() and call("ask_user", question="Which colour?"), DONE])
    eventually(lambda: world.model.requests)
    open_thread(page, server)
    page.get_by_label("Message").press_sequentially("Also add ")
    release.set()
    expect(page.locator(".question")).to_contain_text("Which colour?")
    page.keyboard.type("a test\n")
    expect(page.locator(".queued")).to_have_text("Queued: Also add a test")
    page.get_by_label("Your answer").fill("Green")
    page.keyboard.press("Enter")
    shows(page, "answered")
    assert "Green" in world.model.results[0]
    assert "Also add a test" in world.model.prompt


def test_a_long_command_is_read_before_approve_and_a_double_click_approves_one(world, serve, page):
    long_command = "\n".join(f"touch file{n}" for n in range(42))
    world.run([bash(long_command), bash("touch second"), DONE])
    server = open_thread(page, serve())
    expect(page.locator(".prompt")).to_have_text("Run this command of 42 lines?")
    page.get_by_label("Message").fill("A draft")
    expect(button(page, "Approve")).not_to_be_in_viewport()
    button(page, "Approve").scroll_into_view_if_needed()
    expect(page.locator(".question .reason")).to_be_in_viewport(ratio=1)
    assert page.locator("pre.command").evaluate("(text) => text.scrollHeight === text.clientHeight")

    click(page, "Approve")
    expect(page.locator("pre.command")).to_have_text("touch second")
    button(page, "Approve").dispatch_event("click", {"detail": 2})  # a double-click's second click finds this button
    click(page, "Reject")
    server.until("t", "unverified")
    assert world.read("file41") == "" and world.read("second") is None
    expect(page.get_by_label("Message")).to_have_value("A draft")


def test_on_small_screens_options_fit_and_a_step_opens_in_sight(world, serve, page):
    options = ["Keep the old behaviour for every caller that there is " * 3, "x" * 120, "No"]
    world.run([call("ask_selection", question="Which?", options=options)])
    open_thread(page, serve())
    for width, height in ((1366, 657), (390, 844)):
        page.set_viewport_size({"width": width, "height": height})
        page.get_by_role("link", name="Conversation").click()
        boxes = []
        for option in options:
            found = button(page, option.strip())
            expect(found).to_be_in_viewport(ratio=1)
            assert found.evaluate("(it) => it.scrollHeight <= it.clientHeight && it.scrollWidth <= it.clientWidth")
            boxes.append(found.bounding_box())
        assert boxes[0]["y"] + boxes[0]["height"] <= boxes[1]["y"]
        if width < 900:
            page.get_by_role("link", name="Steps").click()
        page.locator("[data-step='2']").click()
        expect(button(page, "Fork after this step")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == width

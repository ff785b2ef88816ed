"""What a person does on the page, and the scripted turns that several tests share."""

import itertools

from playwright.sync_api import expect

from tests.support.model import bash, call

PRESS_MS = 100
FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
HOLD = bash("echo $$ > ../pid; echo held$((1+1)); until [ -e ../go ]; do sleep 0.05; done")


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


def click(page, label):
    button(page, label).click(delay=PRESS_MS)


def send(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def shows(page, status):
    expect(page.locator("h1 .pill")).to_have_text(status)


def open_thread(page, server, address="t"):
    page.goto(f"{server.link}#thread/{address}")
    return server


def step_row(page, number):
    return page.locator(f"[data-step='{number}']")


def launch_busy_run(world):
    """Start a thread that adds steps many times a second, and does not end."""
    numbers = itertools.count()
    script = [lambda request: bash(f"sleep 0.05; echo {next(numbers)}")]
    return world.launch(script, "--yes", "--max-steps=100000", "--context-window=100000000")


def wait_for_more_steps(page):
    expect(step_row(page, int(page.locator(".step").last.get_attribute("data-step")) + 10)).to_be_attached()

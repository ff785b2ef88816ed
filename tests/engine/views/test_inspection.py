"""show, diff and export."""

import json
from concurrent.futures import ThreadPoolExecutor

from markdown_it import MarkdownIt

from eca.core.home import Home
from eca.engine.engine import Engine
from eca.engine.views.threads import Listing
from tests.support.model import DONE, bash, call, say

FLAGS = ("--yes", "--verify", "true")


def test_show_at_gives_exactly_the_request_that_a_step_sent(world):
    world.run(
        [call("todo_add", content="x") + bash("touch a"), call("todo_update", id=1, status="skipped"), DONE], *FLAGS
    )
    steps = [step["step"] for step in world.json("history", "t") if step["node"] in ("plan", "act")]
    for step, sent in zip(steps, world.model.requests, strict=True):
        assert world.json("show", "t", "--at", step)["request"] == sent
    middle = world.json("show", "t", "--at", world.step("record"))
    assert (middle["todos"][0]["status"], middle["request_sent"], middle["changed_files"]) == ("pending", False, [])
    assert "Do the work." in world.eca("show", "t", "--at", steps[0]).out


def test_a_run_that_ends_while_it_is_read_is_shown_as_running_or_with_its_answer(world):
    world.run([say("Yes.")])
    with Engine(Home(world.home)) as engine, ThreadPoolExecutor() as pool:
        store = engine.store
        read_during_the_run = store.steps.find("t", "1")
        assert Listing.of(store.threads.get("t"), read_during_the_run, store).status == "answered"

        runs, shown = pool.submit(lambda: [world.run([say("Yes.")]) for _ in range(8)]), []
        while not runs.done():
            shown.append(engine.show("t"))
        runs.result()
    assert {(each.status, each.answer) for each in shown if each.status != "running"} == {("answered", "Yes.")}


def test_every_ref_in_the_history_opens_and_a_cut_output_opens_whole(world):
    world.run([bash("seq 20000; echo x > a"), DONE], *FLAGS)
    world.run([DONE], thread="other")
    refs = {ref for step in world.json("history", "t") for ref in step["evidence"]}
    shown = [world.eca("show", "t", ref) for ref in refs]
    assert all(ended.code == 0 for ended in shown) and any(
        "\n10000\n" in each.out and "+x" in each.out for each in shown
    )
    assert world.eca("show", "other", min(refs)).code == world.eca("show", "t", "nonsense").code == 2


def test_diff_holds_the_threads_own_changes_between_any_two_steps(world):
    world.run(
        [bash("echo one > a"), call("ask_user", question="More?"), bash("echo two > a; truncate -s 30M big"), DONE],
        *FLAGS,
    )
    world.write({"mine": "x"})
    world.go("answer", "yes")
    whole, first = world.eca("diff", "t"), world.step("record")
    assert (
        "+two" in whole.out
        and "one" not in whole.out
        and "mine" not in whole.out
        and "Not in the patch: big" in whole.err
    )
    assert "-one\n+two\n" in world.eca("diff", "t", "--from", first).out
    assert "-two\n+one\n" in world.eca("diff", "t", "--from", world.step("finish"), "--to", first).out


def test_jsonl_holds_every_step_after_the_records_that_it_cites(world):
    world.run([bash("echo x > a"), DONE], *FLAGS)
    thread, *rows = map(json.loads, world.eca("export", "t", "--format", "jsonl").out.splitlines())
    seen = set()
    for row in rows:
        seen.add(row.get("ref"))
        assert seen >= set(row.get("evidence", ()))
    assert thread["status"] == "verified" and [row["node"] for row in rows if row["type"] == "step"] == world.nodes()


def test_markdown_keeps_output_and_replies_as_text(world):
    world.run(
        [bash("printf '```\\n<script>out</script>\\n'"), say("```\n<img src=x> ![a](http://b)")], task="<b>Task</b>"
    )
    html = MarkdownIt().render(world.eca("export", "t", "--format", "markdown").out)
    assert "<h2>Outcome: answered</h2>" in html and "&lt;script&gt;out" in html
    assert not any(tag in html for tag in ("<script", "<img", "<b>"))

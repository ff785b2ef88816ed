import json
import threading

from playwright.sync_api import expect

from tests.support.model import DONE, Raw, bash, call, delta, say, submit
from tests.support.world import BUGGY, CHECK, eventually, is_running

KEYLESS = {"ECA_MODEL": "", "ECA_BASE_URL": "", "ECA_API_KEY": ""}
FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
HOLD = bash("echo $$ > ../pid; echo held$((1+1)); until [ -e ../go ]; do sleep 0.05; done")


def send(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def click(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def shows(page, status):
    expect(page.locator("h1 .pill")).to_have_text(status)


def test_the_demo_remembers_across_a_restart(serve, page):
    first = serve(**KEYLESS)
    page.goto(first.link)
    expect(page.locator("main")).to_contain_text("a deterministic planner")
    send(page, "Calculate 17 \u00d7 23 and remember the result as launch score.")
    expect(page.locator(".transcript")).to_contain_text("= 391")
    expect(page.locator(".node.lit")).to_have_attribute("data-node", "finish")
    assert "token" not in page.url
    first.kill()
    expect(page.get_by_text("Not connected")).to_be_visible()

    page.goto(serve(port=first.port, **KEYLESS).link)
    send(page, "What do you remember about launch score?")
    expect(page.locator(".transcript")).to_contain_text("launch score is 391")
    page.get_by_role("link", name="Memories").click()
    page.locator("summary", has_text="calculator").click()
    expect(page.locator(".fact pre")).to_contain_text("= 391")


def test_a_live_run_is_approved_inspected_and_downloaded(world, serve, page):
    world.write(BUGGY)
    ask = call("ask_selection", question="Which?", options=["this", "that"])
    world.model.play(ask, bash("touch no"), FIX, submit(command_to_verify=CHECK))
    page.goto(serve().link)
    send(page, "Fix it")
    click(page, "that")
    expect(page.locator(".node.lit")).to_have_attribute("data-node", "approve_tool")
    page.get_by_label("Reason").fill("Not needed")
    click(page, "Reject")
    expect(page.locator(".question")).to_contain_text("as the check?")
    page.reload()
    click(page, "Approve")
    shows(page, "verified")
    assert "that" in world.model.results[0] and "Not needed" in world.model.results[1] and world.read("no") is None
    expect(page.locator(".transcript .added")).to_have_text("+    return x * 2")
    thread = world.json("threads")[0]["id"]
    expect(page.locator(".step")).to_have_count(len(world.nodes(thread)))

    page.locator(".step", has_text="Called edit").click()
    page.get_by_text("Model request, exactly as sent").click()
    assert json.loads(page.locator("details:has-text('exactly as sent') pre").inner_text()) == world.model.requests[2]
    expect(page.locator(".inspector")).to_contain_text("tokens in")
    page.locator(".step", has_text="edit calc.py: done").click()
    expect(page.locator(".inspector .removed")).to_have_text("-    return x + 2")
    with page.expect_download() as download:
        page.get_by_role("link", name="Trace").click()
    assert download.value.path().read_text() == world.eca("export", thread).out


def test_a_fork_goes_another_way_and_is_compared_and_the_parent_rewound(world, serve, page):
    world.write(BUGGY)
    world.run([FIX, DONE], "--verify", CHECK)
    world.model.play(call("edit", path="calc.py", old_string="x + 2", new_string="x + x"), DONE)
    server = serve()
    page.goto(f"{server.link}#thread/t")
    page.locator("[data-step='1']").click()
    click(page, "Fork here")
    expect(page.locator("#threads li li")).to_contain_text("Fork at step 1")
    click(page, "Resume")
    shows(page, "verified")
    page.get_by_role("link", name="Compare with parent").click()
    expect(page.get_by_role("region", name="Parent").locator("> .diff")).to_contain_text("+    return x * 2")
    expect(page.get_by_role("region", name="Fork").locator("> .diff")).to_contain_text("+    return x + x")

    world.write({"calc.py": "mine"})
    page.goto(f"{server.url}/#thread/t")
    page.locator("[data-step='1']").click()
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Rewind here")
    expect(page.locator(".step.rewound").first).to_be_visible()
    expect(page.locator(".transcript")).not_to_contain_text("x * 2")
    eventually(lambda: world.read("calc.py") == BUGGY["calc.py"])


def test_a_thread_from_a_terminal_streams_and_is_steered_stopped_and_resumed(world, serve, page):
    release = threading.Event()
    unfinished = Raw([delta(reasoning_content="Pondering"), delta(content="Half a sent")], then=release.wait)
    running = world.launch([unfinished, HOLD, DONE], "--yes")
    eventually(lambda: world.model.requests)
    page.goto(f"{serve().link}#thread/t")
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


def test_an_open_tab_follows_a_restarted_server_and_keeps_its_draft(world, serve, page):
    world.run([DONE])
    first = serve()
    page.goto(f"{first.link}#thread/t")
    page.get_by_label("Message").fill("Half typed")
    first.kill()
    world.run([say("Said meanwhile.")], task="More")
    page.context.new_page().goto(serve(port=first.port).link)
    expect(page.get_by_text("Said meanwhile.", exact=True)).to_have_count(1)
    page.reload()
    expect(page.get_by_label("Message")).to_have_value("Half typed")


def test_a_long_thread_shows_its_end_and_then_the_rest(world, serve, page):
    world.run([*(bash(f"echo {n}") for n in range(40)), DONE], task="The first words")
    page.goto(f"{serve().link}#thread/t")
    expect(page.locator("[data-node='run_tool'] .visits")).to_have_text("\u00d740")
    expect(page.locator(".outcome")).to_be_in_viewport()
    page.locator(".transcript").get_by_text("Show earlier").click()
    expect(page.locator(".user")).to_have_text("The first words")


def test_text_from_the_model_tools_and_files_stays_text(world, serve, page):
    attack = "<img src=x onerror=window.hit=1><script>window.hit=1</script>"
    write = call("write", path="<b>.txt", content=attack)
    world.run([say(attack) + write + bash(f"echo '{attack}'"), bash(f"touch '\u202e{attack}'")], task=attack)
    page.goto(f"{serve().link}#thread/t")
    page.locator("summary", has_text="echo").click()
    for place in ("#threads", "h1", ".user", ".prose >> nth=0", ".added", "details pre >> nth=-1", ".prompt"):
        expect(page.locator(place)).to_contain_text(attack)
    expect(page.locator(".prompt")).to_contain_text("\\u202e")
    assert page.locator("main img, main script").count() == 0 and page.evaluate("window.hit") is None


def test_the_policy_stops_markup_scripts_and_other_origins(world, serve, page):
    page.goto(serve().link)
    attempt = """async (url) => {
        const broken = [];
        addEventListener("securitypolicyviolation", (event) => broken.push(event.effectiveDirective));
        try { document.body.innerHTML = "<b>"; } catch {}
        await fetch(url).catch(() => {});
        await new Promise((done) => setTimeout(done, 200));
        return broken.sort();
    }"""
    assert page.evaluate(attempt, world.model.url) == ["connect-src", "require-trusted-types-for"]


def test_with_no_token_the_page_has_only_the_demo(world, serve, page):
    world.run([DONE], task="Secret work")
    page.goto(f"{serve().url}/#thread/t")
    send(page, "What is 6 times 7?")
    expect(page.locator("main")).to_contain_text("= 42")
    assert "Secret work" not in page.content()


def test_another_sites_page_and_name_are_refused(world, serve, page):
    server = serve()
    page.goto(f"{world.model.url}/models")
    post = "(url) => fetch(url, {method: 'POST', mode: 'no-cors', body: '{\"text\": \"Work\"}'}).catch(() => {})"
    with page.expect_request(lambda request: request.method == "POST"):
        page.evaluate(post, f"{server.url}/api/threads?token={server.token}")
    assert world.json("threads") == []
    assert page.goto(server.link.replace("127.0.0.1", "rebound.localhost")).status == 403


def test_a_body_over_the_limit_is_refused_and_stays_in_the_box(world, serve, page):
    page.goto(serve().link)
    send(page, "word " * 200_001)
    expect(page.locator(".toast")).to_contain_text("1,000,000 bytes")
    assert page.get_by_label("Message").input_value() and world.json("threads") == []


def test_with_a_login_the_page_needs_it(serve, browser):
    url = serve(ECA_SERVE_AUTH="ann:pa55").link
    with browser.new_context(http_credentials={"username": "ann", "password": "wrong"}) as context:
        assert context.new_page().goto(url).status == 401
    with browser.new_context(http_credentials={"username": "ann", "password": "pa55"}) as context:
        (page := context.new_page()).goto(url)
        send(page, "Hello")
        shows(page, "answered")

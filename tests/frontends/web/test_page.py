"""Starting, following and finding threads."""

import json

from playwright.sync_api import expect

from tests.frontends.web.actions import FIX, button, click, open_thread, send, shows, step_row
from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import BUGGY, CHECK

KEYLESS = {"ECA_MODEL": "", "ECA_BASE_URL": "", "ECA_API_KEY": ""}


def test_the_demos_fact_outlives_a_restart_links_to_its_step_and_is_forgotten(world, serve, page):
    first = serve(**KEYLESS)
    page.goto(first.link)
    expect(page.locator("main")).to_contain_text("a deterministic planner")
    send(page, "Calculate 17 \u00d7 23 and remember the result as launch score.")
    expect(page.locator(".transcript")).to_contain_text("= 391")
    expect(page.locator(".node.lit")).to_have_attribute("data-node", "finish")
    assert "token" not in page.url
    first.kill()
    expect(page.locator(".offline")).to_contain_text("cannot be reached")

    page.goto(serve(port=first.port, **KEYLESS).link)
    send(page, "What do you remember about launch score?")
    expect(page.locator(".transcript")).to_contain_text("launch score is 391")
    page.get_by_role("link", name="New task").click()
    page.get_by_role("link", name="What eca and the demo remember").click()
    expect(page.get_by_role("region", name="This project")).to_contain_text("Nothing is remembered")
    source = page.get_by_role("region", name="The demo").locator(".source", has_text="calculator")
    source.locator("summary").click()
    expect(source.locator("pre")).to_contain_text("= 391")
    source.get_by_role("link").click()
    expect(page.locator(".inspector h2")).to_have_text("Step 4 · run_tool")
    page.get_by_role("link", name="Memories").click()
    click(page, "Forget")
    click(page, "Forget it")
    expect(page.locator("main")).to_contain_text("Nothing is remembered")
    assert world.sql("select count(*) from fact") == [(0,)]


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
    expect(page.locator(".proof .fixed li")).to_have_text("test_calc.T.test_it")
    thread = world.json("threads")[0]["id"]
    expect(page.locator(".step")).to_have_count(len(world.nodes(thread)))

    page.locator(".step", has_text="Called edit").click()
    page.get_by_text("Raw JSON").click()
    assert json.loads(page.locator(".raw:has-text('Raw JSON') pre").inner_text()) == world.model.requests[2]
    expect(page.locator(".inspector")).to_contain_text("tokens in")
    page.locator(".step", has_text="edit calc.py: done").click()
    expect(page.locator(".inspector .removed")).to_have_text("-    return x + 2")
    with page.expect_download() as download:
        page.get_by_role("link", name="Trace").click()
    assert download.value.path().read_text() == world.eca("export", thread).out


def test_text_from_the_model_tools_and_files_stays_text(world, serve, page):
    attack = "<img src=x onerror=window.hit=1><script>window.hit=1</script>"
    write = call("write", path="<b>.txt", content=attack)
    world.run([say(attack) + write + bash(f"echo '{attack}'"), bash(f"touch '\u202e{attack}'")], task=attack)
    page.goto(f"{serve().link}#thread/t")
    page.locator("summary", has_text="echo").click()
    for place in ("#threads", "h1", ".user", ".prose >> nth=0", ".added", "details pre >> nth=-1", ".command"):
        expect(page.locator(place)).to_contain_text(attack)
    expect(page.locator(".command")).to_contain_text("\\u202e")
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
    expect(page.get_by_role("alert")).to_contain_text("1,000,000 bytes")
    assert page.get_by_label("Message").input_value() and world.json("threads") == []


def test_with_a_login_the_page_needs_it(serve, browser):
    url = serve(ECA_SERVE_AUTH="ann:pa55").link
    with browser.new_context(http_credentials={"username": "ann", "password": "wrong"}) as context:
        assert context.new_page().goto(url).status == 401
    with browser.new_context(http_credentials={"username": "ann", "password": "pa55"}) as context:
        (page := context.new_page()).goto(url)
        send(page, "Hello")
        shows(page, "answered")


def test_an_open_tab_says_what_became_of_its_server_and_its_thread(world, serve, page):
    world.run([DONE])
    first = open_thread(page, serve())
    page.get_by_label("Message").fill("Half typed")
    page.get_by_label("Mode").select_option("chat")
    first.kill()
    world.run([say("Said meanwhile.")], task="More")
    second = serve(port=first.port)
    expect(page.locator(".offline")).to_contain_text("restarted and has a new token")
    with page.context.new_page() as other_tab:
        other_tab.goto(second.link)
    expect(page.get_by_text("Said meanwhile.", exact=True)).to_have_count(1)
    expect(page.locator(".offline")).to_have_count(0)

    page.reload()
    expect(page.get_by_label("Message")).to_have_value("Half typed")
    expect(page.get_by_label("Mode")).to_have_value("chat")
    assert world.eca("gc", "t").code == 0
    expect(page.locator(".offline")).to_have_text("This thread was removed.")


def test_a_long_threads_steps_are_filtered_and_reached_by_number_address_and_arrow_keys(world, serve, page):
    world.run([*(call("read", path=f"file{n}") for n in range(2)), *(bash(f"echo {n}") for n in range(38)), DONE])
    open_thread(page, serve())
    expect(page.locator("[data-node='screen'] .visits")).to_have_text("\u00d740")
    expect(page.locator(".outcome")).to_be_in_viewport()
    click(page, "Show earlier")
    expect(page.locator(".user")).to_have_text("Do the work.")

    expect(step_row(page, 3)).to_have_count(0)
    page.get_by_label("Filter steps").fill("screen file1")
    expect(page.locator(".step .summary")).to_have_text(["read file1"])
    page.get_by_label("Filter steps").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".inspector h2")).to_have_text("Step 3 · screen")
    page.reload()
    expect(page.locator(".step[aria-current] .number")).to_have_text("3")
    expect(step_row(page, 3)).to_be_in_viewport()
    step_row(page, 3).press("ArrowUp")
    expect(page.locator(".inspector h2")).to_have_text("Step 2 · plan")
    assert page.url.endswith("#thread/t/2")
    page.keyboard.press("Escape")
    expect(page.locator(".transcript")).to_be_visible()


def test_threads_are_found_and_one_is_debugged_and_approved_by_keyboard_alone(world, serve, page):
    def tab_to(target):
        expect(target).to_be_attached()
        for _ in range(80):
            if target.evaluate("(element) => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    world.run([bash("touch made"), DONE], thread="oldest", task="Make a file")
    world.run([DONE], thread="elsewhere", task="Explain a file", folder=world.outside)
    world.run([DONE], thread="newest", task="Say hello")
    open_thread(page, serve(), "newest")
    titles = page.locator("#threads .title")
    expect(titles).to_have_text(["Make a file", "Say hello", "Explain a file"])
    page.get_by_label("Status").select_option("answered")
    expect(titles).to_have_text(["Say hello", "Explain a file"])
    page.get_by_label("Project").select_option(str(world.outside))
    expect(titles).to_have_text(["Explain a file"])
    page.reload()

    shows(page, "answered")
    page.keyboard.press("/")
    expect(page.get_by_label("Search threads")).to_be_focused()
    page.keyboard.type("FILE make")
    expect(titles).to_have_text(["Make a file"])
    page.keyboard.press("Enter")
    shows(page, "waiting")
    tab_to(button(page, "Stop before record"))
    page.keyboard.press("Space")
    expect(button(page, "Stop before record")).to_have_attribute("aria-pressed", "true")
    tab_to(button(page, "Approve"))
    page.keyboard.press("Enter")
    expect(page.locator(".stopped")).to_contain_text("before record")
    assert world.read("made") == ""


def test_markdown_and_odd_file_names_are_shown_properly(world, serve, page):
    names = ['a b/c "d".txt', "caf\u00e9 b/e.txt"]
    text = (
        "## Title\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n[docs](https://example.test/x) [no](javascript:alert(1)) "
        "![chart](https://example.test/c.png)\n\n````\n```py\nx\n```\n````"
    )
    world.run([*(call("write", path=name, content="x\n") for name in names), say(text)])
    open_thread(page, serve())
    prose = page.locator(".prose").last
    expect(prose.locator("h2, th, td, pre")).to_have_text(["Title", "a", "b", "1", "2", "```py\nx\n```"])
    expect(prose.locator("a")).to_have_text(["docs", "Image: chart"])
    expect(prose.locator("a").first).to_have_attribute("href", "https://example.test/x")
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".panel .file")).to_have_text(names)

import json
import signal

from eca.frontends.web.app import PRIVATE_ROUTERS
from eca.frontends.web.guard import Access
from tests.support.model import DONE, bash
from tests.support.world import KEY, PATIENCE, eventually, is_running

HOLD = bash("echo $$ > ../pid; until [ -e ../go ]; do sleep 0.05; done")


def test_run_follows_its_contract(world, serve):
    server = serve(ECA_MODEL="")
    post = server.stranger.post
    for wrong in ({"message": " \n"}, {"message": "x" * 2001}, {"message": "1+1", "mode": "code"}, {"message": 5}, []):
        assert post("run", json=wrong).status_code == 400
    for text in ("{", '{"message": "\\ud800"}'):
        assert post("run", content=text, headers={"Content-Type": "application/json"}).status_code == 400
    assert post("run", content='{"message": "1+1"}', headers={"Content-Type": "text/plain"}).status_code == 415
    assert server.api.post("run", json={"message": "Hi", "mode": "live"}).status_code == 409
    assert world.json("threads") == []

    world.eca("memory", "add", "The vault code is 1234")
    answer = post("run", json={"message": "Calculate 2^10. What do you remember about vault code?", "mode": "demo"})
    assert "1024" in answer.json()["reply"] and "1234" not in answer.json()["reply"]
    assert answer.json()["status"] == "answered"
    assert [step["node"] for step in answer.json()["trace"]] == world.nodes(answer.json()["thread"])


def test_every_other_route_needs_the_token_and_none_gives_the_key(world, serve):
    world.run([bash("env"), DONE], "--yes", task=f"My key is {KEY}")
    server = serve()
    for route in (route for router in PRIVATE_ROUTERS for route in router.routes):
        (method,), path = route.methods, route.path.format(thread="t", step=2, ref="e1", other="t", fact="m1")
        for token in ({}, {"token": "wrong"}, {"token": "é"}):
            assert server.stranger.request(method, path, json={}, params=token).status_code == 401, path
        if method == "GET" and "events" not in path:
            assert (answer := server.api.get(path)).status_code == 200 and KEY not in answer.text
    live = {"message": "Hi", "mode": "live"}
    assert server.stranger.post("run", json=live).status_code == 401
    assert server.api.post("run", json=live).json()["reply"] == "Done."
    assert server.api.get("threads/nope/events").status_code == 404


def test_other_hosts_origins_and_bodies_are_refused(serve):
    api = serve("--allow-host", "box.test").api
    for host, code in {"evil.test": 403, "127.0.0.1.evil.test": 403, "localhost:1": 200, "Box.test": 200}.items():
        assert api.get("threads", headers={"Host": host}).status_code == code
    for origin in ("null", "http://evil.test", "http://127.0.0.1:1"):
        assert api.post("run", json={"message": "1+1"}, headers={"Origin": origin}).status_code == 403
    assert api.post("threads", json={"text": "x" * 1_000_000}).status_code == 413
    assert api.post("threads", content=iter([b"{}"]), headers={"Content-Type": "application/json"}).status_code == 411


def test_any_address_but_loopback_needs_a_login(world):
    for login in ("", "no-password:"):
        ended = world.eca("serve", "--host", "192.0.2.1", ECA_SERVE_AUTH=login)
        assert ended.code == 2 and "ECA_SERVE_AUTH=USER:PASSWORD" in ended.err
    assert Access("0.0.0.0").allows_host("192.0.2.1:8787") and not Access("0.0.0.0").allows_host("evil.test")


def test_a_login_guards_the_demo_too_and_reaches_no_command(world, serve):
    world.model.play(bash("env"), DONE)
    post = serve("--yes", fresh=True, ECA_SERVE_AUTH="ann:pa55").stranger.post
    assert post("run", json={"message": "1+1"}).status_code == 401
    assert post("run", json={"message": "Hi", "mode": "live"}, auth=("ann", "pa55")).status_code == 200
    assert "PATH=" in world.model.prompt and "pa55" not in world.model.prompt


def test_events_go_on_from_the_last_sequence_number(world, serve):
    world.run([bash("true"), DONE], "--yes")
    with serve().api.stream("GET", "threads/t/events?after=1", headers={"Last-Event-ID": "4"}) as answer:
        fields = dict(line.split(": ", 1) for line in iter(answer.iter_lines().__next__, ""))
    last = world.step("finish")
    assert [step["step"] for step in json.loads(fields["data"])] == [*range(5, last + 1)] and fields["id"] == str(last)


def test_an_answer_is_only_for_the_step_at_which_it_was_asked(world, serve):
    world.run([bash("touch a"), bash("touch b"), DONE])
    server = serve()
    seen = {"step": server.until("t", "waiting")["step"]}
    world.go("approve")
    assert server.api.post("threads/t/approve", json=seen).status_code == 400 and world.read("b") is None


def test_a_run_outlives_a_killed_server_and_is_interrupted_by_a_stopped_one(world, serve):
    for number, status in ((signal.SIGTERM, "interrupted"), (signal.SIGKILL, "answered")):
        world.model.play(HOLD, DONE)
        server = serve("--yes")
        server.api.post("threads", json={"text": "Work"})
        eventually(lambda: world.read("../pid") and is_running(world.read("../pid")))
        server.process.send_signal(number)
        server.process.wait(PATIENCE)
        if number == signal.SIGKILL:
            (world.root / "go").touch()
        eventually(lambda status=status: world.json("threads")[-1]["status"] == status)
        eventually(lambda: not is_running(world.read("../pid")))

import json

from tests.support.model import DONE, bash, call, error, say

FIELDS = {"run_id", "event_id", "event_type", "timestamp", "iteration", "data"}


def test_a_trace_has_every_span_and_policy_and_no_text(world):
    world.write({"../home/skills/s/SKILL.md": "PRIVATE"})
    world.eca("memory", "add", "PRIVATE fact")
    work = call("write", path="PRIVATE", content="PRIVATE") + bash("echo PRIVATE; false") + call("skill", name="s")
    script = [error(500, "PRIVATE", {"retry-after-ms": "1"}), work, bash("touch PRIVATE2"), say("PRIVATE")]
    flags = ("--verify", "echo PRIVATE", "--max-steps", "4", "--trace", world.root / "trace")
    world.run(script, *flags, task="PRIVATE")
    assert world.go("approve", "--trace", world.root / "trace").status == "verified"

    text = (world.root / "trace").read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    assert "PRIVATE" not in text and all(line.keys() == FIELDS for line in lines)
    policies = ("context", "retries", "verification", "budgets", "guards", "skills")
    assert {line["event_type"] for line in lines} == {
        "harness",
        *(f"span.{name}" for name in ("agent", "node", "model", "tool")),
        *(f"policy.{name}" for name in policies),
    }

    def data(kind):
        return [line["data"] for line in lines if line["event_type"] == kind]

    assert lines[0]["data"]["genes_hash"] == world.json("harness", "show", "default")["genes_hash"]
    assert len({(line["run_id"], line["event_id"]) for line in lines}) == len(lines)
    assert [each["status"] for each in data("span.agent")] == ["waiting", "verified"]
    assert [each["node"] for each in data("span.node")] == world.nodes()[1:]
    assert [(each["tool"], each["ok"]) for each in data("span.tool")][:2] == [("write", True), ("bash", False)]
    assert sum(each["input_tokens"] for each in data("span.model")) == data("span.agent")[-1]["input_tokens"]


def test_a_trace_that_cannot_be_written_stops_before_anything_is_stored(world):
    ended = world.run([DONE], "--trace", "no/such/folder")
    assert ended.code == 2 and "Cannot write the trace" in ended.err and world.json("threads") == []

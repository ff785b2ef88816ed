import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.config.agent import Agent
from eca.config.agent_files import read_agent
from eca.core.errors import UsageError
from tests.support.model import DONE, bash, call

CLEAN = "---\nname: scout\ncolour: red\nrole: Looks around\ntools: [read, grep]\n---\n\nBe brief.\n"
CLAUDE = """---
name: code-reviewer
description: Use when: code has changed. Example: <example>user: "review"</example>
tools: Read, Grep, Bash(git diff:*), WebFetch
model: sonnet
color: purple
---
You review code.
"""
OPENCODE = """---
description: Audits
mode: subagent
model: anthropic/claude-sonnet-4
temperature: 0.1
tools:
  write: false
permission:
  edit: deny
  bash:
    "*": allow
    "git push": deny
---
You audit.
"""


def read(tmp_path, text, name="scout.md", **options):
    (tmp_path / name).write_bytes(text.encode())
    return read_agent(tmp_path / name, **options)[0]


def offered(world):
    return {each["function"]["name"] for each in world.model.requests[-1]["tools"]}


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("name: scout\n", "").replace("---\n", "--- \n").rstrip(),
        CLEAN.replace("colour: red", "Color: Red\nnotes:").replace("[read, grep]", "Read, GREP"),
        "<!-- Copyright\nus -->\n\n" + CLEAN,
        "# Our scout\n" + CLEAN,
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace(" [read, grep]", "\n\t- read\n\t-\xa0grep"),
        CLEAN.replace("[read, grep]", "read grep #bash"),
        CLEAN.replace("[read, grep]", "read, grep # note: no bash").replace("around", "around # for now"),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_agent(tmp_path, typed):
    assert read(tmp_path, typed) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("---\nname: a\n", "does not end"),
        ("---\ntols: [read]\n---\n", "`tools`"),
        ("---\ntools: [\n---\n", "YAML"),
        ("---\nrole: Looks\n  read_only: true\n---\n", "YAML"),
        ("My agent\n\n---\nread_only: true\n---\n", "line 3"),
        ("read_only: true\n---\nBe brief.", "outside its front matter"),
        ("+++\nread_only = true\n+++\n", "outside its front matter"),
        ("---\nname: a\n---\n---\ntools: read\n---\n", "outside its front matter"),
        ("---\nwithout: bash\nwithout: edit\n---\n", "twice"),
        ("---\nwithout: bash\ndisallowedTools: edit\n---\n", "twice"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=rf"(?s)scout\.md.*{cause}"):
        read(tmp_path, text)


WORDS = st.text("ab:#-'\"\n 宽`*[{", max_size=30).map(str.strip)


@given(role=WORDS, rules=st.lists(WORDS, max_size=3), body=WORDS, read_only=st.booleans())
def test_an_exported_agent_reads_back_the_same(tmp_path_factory, role, rules, body, read_only):
    agent = Agent(name="a", role=role, behaviour_rules=rules, instructions=body, read_only=read_only)
    assert read(tmp_path_factory.getbasetemp(), agent.markdown) == agent


def test_other_programs_agents_are_imported_without_widening(world):
    world.write({"claude.md": CLAUDE, "auditor.md": OPENCODE})
    ended = world.eca("agent", "import", "claude.md", "auditor.md")
    assert "temperature" in ended.out
    claude, opencode = (world.json("agent", "preview", name) for name in ("code-reviewer", "auditor"))
    assert claude["agent"]["role"].startswith("Use when: code") and "edit" not in claude["tools"]
    assert "fetch" in claude["tools"] and opencode["agent"]["deny"] == ["Bash(git push)"]
    assert not {"write", "edit", "apply_patch"} & set(opencode["tools"]) and not opencode["agent"]["model"]
    assert world.eca("agent", "import", "claude.md").code == 2
    assert world.run([bash("touch a"), DONE], "--agent", "auditor").status == "waiting"


def test_an_agent_narrows_the_tools_and_names_the_model(world):
    world.write({".eca/agents/scout.md": CLEAN.replace("colour", "model: tiny\ncolour")})
    assert "eca trust" in world.eca("run", "Look", "--agent", "scout").err
    world.eca("trust")
    world.run([bash("touch a"), DONE], "--agent", "Scout", "--yes")
    assert "read" in offered(world) and "bash" not in offered(world) and world.read("a") is None
    assert world.model.requests[-1]["model"] == "tiny" and "Role: Looks around" in world.model.prompt


@pytest.mark.parametrize("name", ["Agent", "Task"])
def test_a_claude_code_agent_runs_without_being_imported(world, name):
    denied = f"{name}, WebSearch, BashOutput, TaskUpdate, NotebookEdit"
    world.write({"../home/agents/solo.md": f"---\ndisallowedTools: {denied}\nmodel: opus[1m]\n---\nWork alone."})
    assert world.run([DONE], "--agent", "solo").status == "answered"
    assert "delegate" not in offered(world) and "bash" in offered(world)
    assert world.model.requests[-1]["model"] == "scripted"


@pytest.mark.parametrize(
    ("typed", "model"),
    [("Sonnet[1M]", ""), ("opusplan", ""), ("default", ""), ("claude-x[1m]", "claude-x"), ("opus-7b", "opus-7b")],
)
def test_only_a_models_own_name_is_kept(tmp_path, typed, model):
    assert read(tmp_path, f"---\nmodel: {typed}\n---\n").model == model


def test_a_mistyped_name_never_gives_every_tool(world):
    world.write({"../home/agents/safe.md": "---\nwithout: [bsah]\n---\n"})
    assert "Did you mean `bash`?" in world.eca("run", "@safe go").err
    assert "Did you mean `reviewer`?" in world.eca("run", "@reveiwer go").err and not world.model.requests


def test_a_mention_holds_for_one_task(world):
    write = call("write", path="a", content="")
    world.run([write, DONE], task="@reviewer look")
    assert world.read("a") is None and "reviewer" in world.model.prompt
    world.run([write, DONE], "--verify", "true")
    assert world.read("a") == "" and "no longer work as" in world.model.prompt
    assert world.eca("replay", "t").code == 0


def test_agents_are_created_edited_chosen_exported_and_deleted(world):
    world.model.play(call("agent_create", agent={"name": "poet", "role": "Rhymes"}), DONE)
    assert "--yes" in world.eca("agent", "create", "a", "poet").err
    assert world.eca("agent", "create", "a", "poet", "--yes").code == 0
    assert "Role: Scans" in world.eca("agent", "edit", "poet", EDITOR="sed -i.bak s/Rhymes/Scans/").out
    assert world.eca("agent", "export", "poet").out == "---\nname: poet\nrole: Scans\n---\n"
    world.eca("agent", "use", "poet")
    world.run([DONE])
    assert "Role: Scans" in world.model.prompt and world.eca("agent", "delete", "poet").code == 0
    assert [each["name"] for each in world.json("agent", "list")] == ["debugger", "reviewer", "test-writer"]
    assert world.run([DONE], task="More").status == "answered"


def test_the_model_makes_changes_and_takes_on_an_agent_only_with_approval(world):
    create = call("agent_create", agent={"name": "poet", "role": "Rhymes"})
    update = call("agent_update", agent={"name": "poet", "tools": ["read"]})
    ended = world.run([create, update, call("agent_use", name="poet"), DONE], "--harness", "agents")
    for _ in range(3):
        assert ended.status == "waiting"
        ended = world.go("approve")
    assert ended.code == 0 and "Role: Rhymes" in world.model.prompt and "grep" not in offered(world)
    assert world.json("show", "t")["agent"] == "poet"

import pytest

from eca.config.manifests import Manifests
from eca.core.errors import UsageError
from eca.core.home import Home
from tests.support.model import DONE, bash


def load(tmp_path, text):
    (tmp_path / "h.yaml").write_bytes(text.encode())
    return Manifests(Home(tmp_path / "home"), tmp_path).load(str(tmp_path / "h.yaml"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("control: {max_step: 3}", "Did you mean `control.max_steps`"),
        ("contrl: {max_steps: 3}", "Did you mean `control`"),
        ("max_steps: 3", "Did you mean `control.max_steps`"),
        ("control: {max_steps: many}", "control.max_steps"),
        ("prompt: {notes: {budgett: x}}", "Did you mean `budget`"),
        ("parent: minimum", "Did you mean `minimal`"),
        ("parent: h.yaml", "its own ancestor"),
        ("control: {}\ncontrol: {max_steps: 3}", "given twice"),
        ("- a list", "mapping"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_manifest_is_named_with_its_fault(tmp_path, text, named):
    with pytest.raises(UsageError, match=named):
        load(tmp_path, text)


def test_the_hash_covers_the_genes_alone_however_they_are_typed(tmp_path):
    clean = load(tmp_path, "parent: minimal\ncontrol: {max_steps: 9}")
    typed = load(tmp_path, "\ufeffID: 7\r\nParent: Minimal\r\nreason: x\r\ntools:\r\nControl:\r\n  Max_Steps: '9'\r\n")
    assert typed.genes_hash == clean.genes_hash != load(tmp_path, "control: {max_steps: 9}").genes_hash
    assert (typed.id, typed.tools.offered) == ("7", ["bash"])


def test_a_harness_is_chosen_by_name_and_a_projects_needs_trust(world):
    world.write({".eca/harnesses/terse.yml": "prompt: {system: Be terse.}"})
    assert "eca trust" in world.eca("run", "Task", "--harness", "terse").err
    world.eca("trust")
    world.run([DONE], ECA_HARNESS="terse")
    world.run([DONE], task="More", ECA_HARNESS="minimal")
    assert world.model.prompt.startswith("Be terse.")


def test_minimal_has_only_bash_and_names_no_other_tool(world):
    ended = world.run([bash("seq 9999; touch a b c d"), DONE], "--harness", "minimal", "--yes")
    assert [each["function"]["name"] for each in world.model.requests[-1]["tools"]] == ["bash"]
    assert ended.status == "unverified" and not any(name in world.model.prompt for name in ("read_output", "todo_"))


def test_a_fork_tries_another_harness_from_the_middle(world):
    world.run([bash("ls"), DONE])
    world.eca("fork", "t", "--at", world.step("record"), "--thread", "f", "--harness", "minimal")
    assert world.go(thread="f").code == 0 and len(world.model.requests[-1]["tools"]) == len(world.model.results) == 1
    assert [world.json("show", name)["harness"] for name in "tf"] == ["default", "minimal"]
    assert world.eca("replay", "f").code == 0

import json
import os

import pytest

from eca.config.agent import Agent
from eca.config.manifests import Manifests
from eca.config.settings import load_settings, untrusted_warning
from eca.config.trust import Trust
from eca.core.home import Home, Project
from eca.engine.admin.agents import AgentAdmin
from eca.evaluation.lineage import derive
from tests.support.model import DONE, bash

CONFIG = ".eca/config.toml"


@pytest.fixture
def home(world, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("ECA_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    return Home(world.home)


def trust(world, home, files):
    world.write(files)
    Trust(home, world.work).grant()


def settings(world, home):
    return load_settings(home, world.work, {}, {}, None)


def test_a_changed_file_is_not_used_until_it_is_trusted_again(world):
    world.write({CONFIG: "max_steps = 50\n"})
    world.eca("trust")
    world.write({CONFIG: 'allow = ["touch"]\n'})
    changed = world.run([bash("touch ../a"), DONE])
    assert changed.status == "waiting" and f"Not using {CONFIG} until you run `eca trust`. It has" in changed.out
    world.eca("trust")
    assert world.run([bash("touch ../a"), DONE], thread="u").status == "answered"


def test_each_file_is_trusted_by_itself(world, home):
    trust(world, home, {CONFIG: 'model = "ours"'})
    world.write({".env": "OPENAI_BASE_URL=http://localhost:1/v1", ".MCP.json": "{}"})
    assert (settings(world, home).model, settings(world, home).has_endpoint) == ("ours", False)
    assert untrusted_warning(home, world.work).startswith("Not using .env or .mcp.json until")


def test_only_a_variable_that_eca_uses_costs_the_trust_in_dotenv(world, home):
    trust(world, home, {".env": "NAME=one\nECA_MODEL=${NAME}\nPORT=1\n"})
    world.write({".env": "# Ours\nNAME=one\nECA_MODEL=${NAME}\nPORT=2\n"})
    assert (settings(world, home).model, untrusted_warning(home, world.work)) == ("one", "")
    world.write({".env": "NAME=two\nECA_MODEL=${NAME}\n"})
    assert settings(world, home).model == "" and ".env" in untrusted_warning(home, world.work)


@pytest.mark.parametrize(
    ("change", "deny"),
    [
        (f"""echo 'deny = ["rm"]' > {CONFIG}""", ["git push", "rm"]),
        (f"echo 'not TOML' > {CONFIG}", ["git push"]),
        (f"rm {CONFIG}", ["git push"]),
    ],
)
def test_restrictions_hold_after_their_file_changes(world, home, change, deny):
    trust(world, home, {CONFIG: 'deny = ["git push"]\nallow = ["make"]\nsandbox = true\nguard = "allowlist"'})
    world.sh(change)
    found = settings(world, home)
    assert (found.deny, found.allow, found.sandbox, found.guard) == (deny, [], True, "allowlist")
    assert CONFIG in untrusted_warning(home, world.work)
    trust(world, home, {CONFIG: ""})
    assert (settings(world, home).deny, untrusted_warning(home, world.work)) == ([], "")


def test_only_the_deny_rules_of_an_untrusted_project_count(world, home):
    world.write({CONFIG: 'deny = ["git push"]\nallow = ["make"]\nsandbox = true'})
    found = settings(world, home)
    assert (found.deny, found.allow, found.sandbox) == (["git push"], [], False)


def test_trust_stored_by_release_0_1_0_is_for_the_content_at_first_use(world, home):
    world.write({CONFIG: 'model = "first"'})
    home.save(Project(path=str(world.work)))
    (stored,) = world.home.glob("projects/*.json")
    stored.write_text(json.dumps({"path": str(world.work), "trusted": True, "allow": ["make"], "agent": ""}))
    assert (settings(world, home).model, untrusted_warning(home, world.work)) == ("first", "")
    world.write({CONFIG: 'model = "second"'})
    assert settings(world, home).model == "" and home.project(world.work).allow == ["make"]


def test_saving_an_agent_or_a_harness_in_the_project_costs_no_trust(world, home):
    trust(world, home, {CONFIG: 'model = "ours"'})
    AgentAdmin(home, world.work).save(Agent(name="scout"), "project")
    derive(Manifests(home, world.work), "short", "default", ["control.max_steps=5"], "Fewer", "Cheaper", "project")
    assert (
        AgentAdmin(home, world.work).get("scout") and Manifests(home, world.work).load("short").control.max_steps == 5
    )
    assert (settings(world, home).model, untrusted_warning(home, world.work)) == ("ours", "")


def test_a_virtual_environment_named_env_holds_no_settings(world, home):
    trust(world, home, {".env/pyvenv.cfg": ""})
    assert (settings(world, home).model, untrusted_warning(home, world.work)) == ("", "")

from tests.support.model import DONE, call

SKILL = "\ufeff---\r\nName: release\r\nDescription: Use when: cutting a release\r\n---\r\nTag it. See steps.md.\r\n"


def with_skills(world):
    world.write({".agents/skills/release/skill.md": SKILL, ".agents/skills/release/steps.md": "Step one"})
    world.write({".eca/skills/broken/SKILL.md": "---\nname: broken\n"})


def test_a_skill_is_listed_by_description_and_loaded_on_demand(world):
    with_skills(world)
    world.run([DONE], thread="untrusted")
    assert "release" not in world.model.prompt
    world.eca("trust")
    files = [call("skill", name="release", file=name) for name in ("steps.md", "../../../.eca/skills/broken/SKILL.md")]
    ended = world.run([call("skill", name="Release"), *files, DONE])
    first = world.model.requests[1]["messages"][-1]["content"]
    assert "- release: Use when: cutting a release" in first and "Tag it" not in first
    loaded, steps, outside = world.model.results
    assert "Tag it" in loaded and steps == "Step one" and "not one of the skill's" in outside
    assert ended.status == "answered" and "broken/SKILL.md does not end" in ended.out


def test_a_skill_that_disables_model_invocation_is_loaded_only_by_the_harness(world):
    world.write({"../home/skills/deploy/SKILL.md": "---\ndisable-model-invocation: True\n---\nShip it."})
    world.run([DONE], thread="alone")
    assert "skill" not in [each["function"]["name"] for each in world.model.requests[-1]["tools"]]
    world.write({"../home/skills/lint/SKILL.md": "---\ndisable-model-invocation: false\n---\nLint it."})
    loads = [call("skill", name="deplo"), call("skill", name="Deploy"), call("skill", name="deploy", file="SKILL.md")]
    world.run([*loads, DONE])
    unknown, *refused = world.model.results
    assert "- lint: Lint it." in world.model.prompt and "Ship it" not in world.model.prompt
    assert "deploy" not in unknown and ["may not load it" in each for each in refused] == [True, True]
    world.run([DONE], world.harness("skills: {always: [deploy]}"), thread="always")
    assert "Ship it." in world.model.prompt


def test_a_skill_that_links_to_a_key_is_not_read(world):
    world.eca("trust")
    world.write({"../outside/id_rsa": "hush"})
    world.sh("mkdir -p .agents/skills/a; ln -s ../../../../outside/id_rsa .agents/skills/a/SKILL.md")
    assert world.run([DONE]).status == "answered" and "hush" not in world.model.prompt


def test_the_harness_can_load_one_always(world):
    with_skills(world)
    harness = world.harness("skills: {always: [release], listed: false}")
    assert "`release`, which is not found" in world.run([DONE], harness).warnings
    world.eca("trust")
    assert world.go().status == "answered" and "Tag it" in world.model.prompt


def test_instructions_come_from_the_user_and_then_from_the_root_down(world):
    world.write({"CLAUDE.md": "Root rule", "app/agents.md": "\ufeffApp rule", "other/AGENTS.md": "Other rule"})
    world.write({"../AGENTS.md": "Outer rule", "../home/AGENTS.md": "Own rule"})
    world.sh("git init -q")
    world.run([DONE], folder=world.work / "app")
    rules = [line for line in world.model.prompt.split("\n") if line.endswith(" rule")]
    assert rules == ["Own rule", "Root rule", "App rule"]

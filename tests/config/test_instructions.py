import json

from tests.support.model import DONE, bash, call, say


def test_a_folders_instructions_arrive_once_with_work_there_and_again_after_a_summary(world):
    world.write(
        {"api/CLAUDE.md": "API-RULE", "api/v1/a.py": "", "web/AGENTS.md": "WEB-RULE", "db/AGENTS.md": "DB-RULE"}
    )
    read = call("read", path="api/v1/a.py")
    world.run([read, call("list_dir", path="api") + bash("touch db/x"), DONE], "--yes", "--verify=true")
    assert [world.model.prompt.count(each) for each in ("API-RULE", "WEB-RULE", "DB-RULE")] == [1, 0, 1]

    world.model.intercept = lambda request: None if "tools" in request else say("Work was done.")
    long = [say(f"Step {n}. " * 900) + bash(f"echo {n}") for n in range(4)]
    world.run([*long, read, DONE], "--context-window=11000", task="More")
    assert "API-RULE" in world.model.results[-1] and world.eca("replay", "t").code == 0


def test_imports_are_followed_four_deep_and_not_in_code_or_to_private_files(world):
    chain = {f"docs/{n}.md": f"DEPTH-{n} @{n + 1}.md @../CLAUDE.md" for n in range(1, 6)}
    main = "MAIN: see @docs/1.md. `@code.md`\n```\n@code.md\n```\n@.env @../outside/far.md me@code.md @docs"
    world.write(chain | {"CLAUDE.md": main, "CLAUDE.local.md": "LOCAL", "code.md": "CODE", ".env": "PRIVATE"})
    world.write({"../outside/far.md": "FAR", ".claude/CLAUDE.md": "INNER"})
    world.run([DONE])
    found = [
        each
        for each in ("MAIN", "LOCAL", "INNER", "DEPTH-4", "DEPTH-5", "CODE", "PRIVATE", "FAR")
        if world.model.prompt.count(each) == 1
    ]
    assert found == ["MAIN", "LOCAL", "INNER", "DEPTH-4"]


def test_claudes_rules_need_trust_and_arrive_with_the_paths_that_they_name(world):
    for_paths = '---\npaths:\n  - "src/**/*.{ts,tsx}"\n---\nTYPED'
    world.write({".claude/rules/all.md": "ALWAYS", ".claude/rules/web/ts.md": for_paths, "src/a.tsx": "", "b.ts": ""})
    world.run([call("read", path="src/a.tsx"), DONE], thread="untrusted")
    assert "ALWAYS" not in world.model.prompt and "TYPED" not in world.model.prompt
    world.eca("trust")
    world.run([call("read", path="b.ts"), call("read", path="src/a.tsx"), DONE])
    assert "ALWAYS" in world.model.prompt and ["TYPED" in each for each in world.model.results] == [False, True]


def test_doctor_lists_what_is_used_what_waits_for_trust_and_what_is_not_supported(world):
    hooks = {"PreCompact": [], "Stop": [{"hooks": [{"type": "prompt"}, {"type": "command", "command": "make"}]}]}
    settings = {"statusLine": {}, "hooks": hooks, "permissions": {"deny": ["WebSearch", "Edit(a)"]}}
    world.write({".claude/settings.json": json.dumps(settings), ".claude/skills/ship/SKILL.md": "Ship."})
    world.write({".claude/output-styles/a.md": "", ".claude/commands/go.md": "Go.", ".claude/agents/a.md": "Help."})
    before = " ".join(world.eca("doctor").out.split())
    assert "2 deny rules" in before and ".claude/skills until you run `eca trust`" in before and "/go" not in before
    assert all(each in before for each in ("PreCompact", "type prompt", "statusLine", "WebSearch", "output-styles"))
    world.eca("trust")
    after = world.eca("doctor").out
    assert all(each in after for each in ("Stop `make`", "/go", "ship")) and "eca trust" not in after


def test_both_main_files_count_and_a_list_of_globs_needs_no_quotes(world):
    rule = "---\npaths:\n  - **/*.py\n---\nFOR-PYTHON"
    world.write({"AGENTS.md": "SHARED", "CLAUDE.md": "@AGENTS.md\nMORE", ".claude/rules/a.md": rule, "a.py": ""})
    world.eca("trust")
    world.run([call("read", path="a.py"), DONE])
    assert [world.model.prompt.count(text) for text in ("SHARED", "MORE", "FOR-PYTHON")] == [1, 1, 1]

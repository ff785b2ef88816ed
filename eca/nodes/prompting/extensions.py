"""Finds the skills and the MCP servers' tools. A broken one causes a warning, and the run continues without it."""

from collections.abc import Iterator

from eca.config.agent_store import AgentStore
from eca.config.servers import find_servers
from eca.config.skills import Skills, find_skills
from eca.core.errors import UsageError, suggest
from eca.core.events import Notice
from eca.core.records import Extensions, ToolOffer
from eca.core.text import one_line, valid_unicode
from eca.nodes.context import RunContext
from eca.tools.mcp.errors import Unreachable


def load_extensions(run: RunContext) -> Extensions | None:
    """Find the available skills and tools, once per run. Returns None unless they differ from the thread's."""
    if run.has_loaded_extensions:
        return None
    run.has_loaded_extensions = True
    skills = find_skills(run.store.home, run.project)
    for problem in skills.problems:
        _warn(problem, run)
    found = Extensions(
        text=valid_unicode("\n".join([*_skill_notes(skills, run), *_agent_notes(run)])),
        has_skills=bool(skills.by_name) and (run.harness.skills.listed or bool(run.harness.skills.always)),
        offers=list(_tool_offers(run)) if run.harness.tools.servers else [],
    )
    return found if found.model_dump() != run.toolbox.extensions.model_dump() else None


def _skill_notes(skills: Skills, run: RunContext) -> Iterator[str]:
    rules, note, unloaded = run.harness.skills, run.harness.note, dict(skills.by_name)
    for name in dict.fromkeys(map(str.lower, rules.always)):
        if not (skill := unloaded.pop(name, None)):
            raise UsageError(
                f"The harness always loads the skill `{name}`, which is not found.{suggest(name, skills.by_name)} "
                "Add the skill, or run `eca trust` if it belongs to the project, then resume the thread."
            )
        yield note("skill_loaded", name=skill.name, folder=skill.folder, body=skill.body)
    if unloaded and rules.listed:
        yield note(
            "skills_listed", skills="\n".join(f"- {each.name}: {each.description}" for each in unloaded.values())
        )


def _agent_notes(run: RunContext) -> Iterator[str]:
    stored = AgentStore(run.store.home, run.project).all() if "delegate" in run.tools else ()
    if lines := [
        f"- {each.name}: {one_line(each.agent.role, 200)}" for each in stored if each.agent and each.scope != "template"
    ]:
        yield run.harness.note("agents_listed", agents="\n".join(lines))


def _tool_offers(run: RunContext) -> Iterator[ToolOffer]:
    yield from run.servers.host_offers()
    servers = find_servers(run.store.home, run.project)
    for problem in servers.problems:
        _warn(problem, run)
    for name, server in servers.by_name.items():
        try:
            yield from run.servers.offers(name, server, run.workspace)
        except Unreachable as error:
            _warn(f"Continuing without the MCP server {name}: {error}.", run)


def _warn(text: str, run: RunContext) -> None:
    run.emit(Notice(type="warning", text=run.settings.redact(valid_unicode(text))))

"""Finds the skills and the MCP servers' tools. A broken one causes a warning, and the run continues without it."""

from collections.abc import Iterator

from eca.config.agent_store import AgentStore
from eca.config.servers import find_servers
from eca.config.skills import Skills, find_skills
from eca.core.errors import UsageError, suggest
from eca.core.events import Notice
from eca.core.records import Extensions, ToolOffer
from eca.core.text import head_and_tail, join_names, one_line, valid_unicode
from eca.nodes.context import RunContext
from eca.tools.catalogue import MAX_TOOLS, Toolbox
from eca.tools.mcp.errors import Unreachable
from eca.tools.mcp.pool import ServerListing

_MAX_INSTRUCTION_CHARS = 2000  # for each server
_MAX_NAMES_IN_WARNING = 30


def load_extensions(run: RunContext) -> Extensions | None:
    """Find the available skills and tools, once per run. Returns None unless they differ from the thread's."""
    if run.has_loaded_extensions:
        return None
    run.has_loaded_extensions = True
    skills = find_skills(run.store.home, run.project)
    for problem in skills.problems:
        _warn(problem, run)
    listings = dict(_server_listings(run)) if run.harness.tools.servers else {}
    found = Extensions(
        has_skills=bool(skills.for_model) and (run.harness.skills.listed or bool(run.harness.skills.always)),
        offers=_tool_offers(listings, run) if run.harness.tools.servers else [],
    )
    toolbox = Toolbox(run.harness, found, run.toolbox.agent)
    _warn_of_tool_limit(toolbox, run)
    notes = [*_skill_notes(skills, run), *_server_notes(listings, toolbox, run), *_agent_notes(run)]
    found.text = valid_unicode("\n".join(notes))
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
    lines = [f"- {each.name}: {each.description}" for each in unloaded.values() if each.model_may_load]
    if lines and rules.listed:
        yield note("skills_listed", skills="\n".join(lines))


def _server_notes(listings: dict[str, ServerListing], toolbox: Toolbox, run: RunContext) -> Iterator[str]:
    for name, listing in listings.items():
        if listing.instructions and any(offer.name in toolbox.tools for offer in listing.offers):
            text = head_and_tail(listing.instructions, _MAX_INSTRUCTION_CHARS)
            yield run.harness.note("server_instructions", name=name, instructions=text)


def _agent_notes(run: RunContext) -> Iterator[str]:
    stored = AgentStore(run.store.home, run.project).all() if "delegate" in run.tools else ()
    if lines := [
        f"- {each.name}: {one_line(each.agent.role, 200)}" for each in stored if each.agent and each.scope != "template"
    ]:
        yield run.harness.note("agents_listed", agents="\n".join(lines))


def _server_listings(run: RunContext) -> Iterator[tuple[str, ServerListing]]:
    servers = find_servers(run.store.home, run.project)
    for problem in servers.problems:
        _warn(problem, run)
    for name, server in servers.by_name.items():
        try:
            yield name, run.servers.listing(name, server, run.workspace)
        except Unreachable as error:
            _warn(f"Continuing without the MCP server {name}: {error}.", run)


def _tool_offers(listings: dict[str, ServerListing], run: RunContext) -> list[ToolOffer]:
    offers = {offer.name: offer for offer in run.servers.host_offers()}
    for name, listing in listings.items():
        left_out = list(listing.left_out)
        for offer in listing.offers:
            if offers.setdefault(offer.name, offer) is not offer:
                left_out.append(f"{offer.tool} (another tool is already called {offer.name})")
        if left_out:
            names = join_names(left_out, _MAX_NAMES_IN_WARNING)
            _warn(f"Continuing without these tools of the MCP server {name}: {names}.", run)
    return list(offers.values())


def _warn_of_tool_limit(toolbox: Toolbox, run: RunContext) -> None:
    for server in dict.fromkeys(offer.server for offer in toolbox.over_limit):
        names = join_names([each.tool for each in toolbox.over_limit if each.server == server], _MAX_NAMES_IN_WARNING)
        owner = f"the MCP server {server}" if server else "the calling program"
        _warn(
            f"A request can have at most {MAX_TOOLS} tools. Continuing without these tools of {owner}: {names}. "
            "To choose the tools, disable a server, or use an agent with `tools` or `without`.",
            run,
        )


def _warn(text: str, run: RunContext) -> None:
    run.emit(Notice(type="warning", text=run.settings.redact(valid_unicode(text))))

"""Managing custom agents: listing, drafting, saving, importing, editing and deleting them."""

from collections.abc import Callable
from fnmatch import filter as matching
from importlib.resources import files
from pathlib import Path
from string import Template

from pydantic import BaseModel

from eca.config.agent import NO_AGENT, Agent
from eca.config.agent_files import read_agent
from eca.config.agent_store import AgentStore, Scope, StoredAgent
from eca.config.harness import default_harness
from eca.config.settings import Settings
from eca.core.errors import EcaError, UsageError
from eca.core.events import Emit
from eca.core.files import replace_file
from eca.core.home import Home
from eca.engine.setup import check_endpoint, check_text
from eca.tools.catalogue import TOOLS
from eca.tools.context import ToolError


class AgentEntry(BaseModel):
    """One agent file in a listing. If the file cannot be read, `agent` is None and `problem` says why."""

    name: str
    scope: Scope
    path: str
    agent: Agent | None
    problem: str


class Preview(BaseModel):
    """An agent with the prompt and tools that it would have, for a person to review."""

    agent: Agent
    prompt: str  # as the model gets it
    tools: list[str]  # the default harness's tools that the agent may use
    unknown_tools: list[str]

    @classmethod
    def of(cls, agent: Agent) -> "Preview":
        harness = default_harness()
        named = [*(agent.tools or ()), *agent.without]
        return cls(
            agent=agent,
            prompt=harness.note("agent", name=agent.name, prompt=agent.prompt),
            tools=list(filter(agent.may_use, harness.tools.offered)),
            unknown_tools=[name for name in named if not name.startswith("mcp__") and not matching(TOOLS, name)],
        )


class AgentAdmin:
    def __init__(self, home: Home, project: Path) -> None:
        self._home, self._project = home, project
        self.agent_store = AgentStore(home, project)

    def entries(self) -> list[AgentEntry]:
        return [
            AgentEntry(name=each.name, scope=each.scope, path=str(each.path), agent=each.agent, problem=each.problem)
            for each in self.agent_store.all()
        ]

    def get(self, name: str) -> Agent:
        return self.agent_store.get(name).require_valid()

    @property
    def default_agent(self) -> str:
        """The name of the default agent for new threads in this project."""
        return self._home.project(self._project).agent

    def set_default_agent(self, name: str) -> None:
        project = self._home.project(self._project)
        project.agent = "" if name.lower() in NO_AGENT else self.get(name).name
        self._home.save(project)

    def draft(
        self, description: str, settings: Settings, emit: Emit, revising: tuple[Agent, str] | None = None
    ) -> Agent:
        """Ask the model to design an agent. `revising` holds its last draft and the change that the user wants."""
        from eca.models.client import Client
        from eca.models.messages import ModelRequest

        check_endpoint(settings, self._home)
        harness, create = default_harness(), TOOLS["agent_create"]
        wanted = settings.redact(check_text(description, "description"))
        if revising:
            wanted += f"\n\nYou drafted this:\n{revising[0].markdown}\nThe user wants it changed: {revising[1]}"
        template = Template(files("eca.config").joinpath("drafting.txt").read_text(encoding="utf-8"))
        prompt = template.substitute(description=wanted, tools=", ".join(harness.tools.offered))
        client, feedback = Client(settings, harness.recovery, emit), ""
        for _ in range(2):
            request = ModelRequest.asking(f"{prompt}\n\n{feedback}".strip(), [create.schema], internal=True)
            calls = client.ask(request).calls
            try:
                values = calls[0].values if calls else {}
                agent: Agent = create.parse(values if "agent" in values else {"agent": values})["agent"]
                return agent
            except ToolError as error:
                feedback = f"Your last reply held no usable call of `agent_create`. {error}"
        raise EcaError(
            "The model drafted no usable agent. Try again, or start from a template: eca agent edit reviewer"
        )

    def save(self, agent: Agent, scope: Scope = "user", *, replace: bool = False) -> Path:
        if scope == "project" and not self.agent_store.is_trusted:
            raise UsageError("A project's agents are used only after `eca trust`. Run that first.")
        path = self.agent_store.path_for(agent.name, scope)
        if path.exists() and not replace:
            raise UsageError(f"{path} already exists. Choose another name, or replace it with --force.")
        self._home.create()
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, agent.markdown.encode(), 0o644)
        return path

    def import_agent(self, file: Path, scope: Scope, *, replace: bool) -> tuple[Agent, Path, list[str]]:
        """Save an agent from a file. Returns the agent, its new path, and the file's settings that were left out."""
        agent, left_out = read_agent(file, importing=True)
        agent.without = [name for name in agent.without if name.startswith("mcp__") or matching(TOOLS, name)]
        return agent, self.save(agent, scope, replace=replace), left_out

    def export(self, name: str, file: Path) -> None:
        if file.exists():
            raise UsageError(f"{file} already exists. Name a new file.")
        file.write_text(self.get(name).markdown, encoding="utf-8")

    def edit(self, name: str, editor: Callable[[Path], None]) -> Agent:
        """Open an agent's file in `editor`, and return the edited agent.

        A template is first copied to the user's folder. A file that is invalid after the edit is kept, so that it can
        be edited again.
        """
        found = self.agent_store.get(name)
        path = self.save(found.require_valid()) if found.scope == "template" else found.path
        editor(path)
        return read_agent(path)[0]

    def deletable(self, name: str) -> StoredAgent:
        """Return the stored agent, or raise `UsageError` if it is a template and so cannot be deleted."""
        if (found := self.agent_store.get(name)).scope == "template":
            raise UsageError(f"{found.name} is a template, which cannot be deleted. `edit` makes a copy of your own.")
        return found

    def delete(self, name: str) -> Path:
        found = self.deletable(name)
        found.path.unlink()
        if self.default_agent.casefold() == found.name.casefold() and not self.agent_store.find(name):
            self.set_default_agent("")
        return found.path

"""Finding agent files. For each name, a project's agent overrides the user's, and the user's overrides a template."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from eca.config.agent import Agent
from eca.config.agent_files import read_agent
from eca.config.documents import entries, markdown_files
from eca.config.trust import Trust
from eca.core.errors import UsageError, suggest
from eca.core.home import Home

Scope = Literal["project", "user", "template"]


@dataclass(frozen=True)
class StoredAgent:
    """An agent file. If the file is invalid, `agent` is None and `problem` says why."""

    scope: Scope
    path: Path
    agent: Agent | None
    problem: str = ""

    @property
    def name(self) -> str:
        return self.agent.name if self.agent else self.path.stem

    def require_valid(self) -> Agent:
        """The agent. Raises `UsageError` if its file is invalid."""
        if self.agent is None:
            raise UsageError(self.problem)
        return self.agent


class AgentStore:
    def __init__(self, home: Home, project: Path) -> None:
        trust = Trust(home, project)
        self.is_trusted, self._project_folders = trust.is_trusted, trust.folders(".eca/agents", ".claude/agents")
        self._untrusted = {project / ".eca/agents", project / ".claude/agents"} - {*self._project_folders}
        self.folders: dict[Scope, Path] = {
            "project": project / ".eca" / "agents",
            "user": home.path / "agents",
            "template": Path(__file__).with_name("templates"),
        }

    def all(self) -> list[StoredAgent]:
        visible: dict[str, StoredAgent] = {}
        for each in self._read_all():
            visible.setdefault(each.name.casefold(), each)
        return list(visible.values())

    def find(self, name: str) -> StoredAgent | None:
        wanted = "-".join(name.removeprefix("@").casefold().split())
        return next((each for each in self.all() if each.name.casefold() == wanted), None)

    def get(self, name: str) -> StoredAgent:
        if found := self.find(name):
            return found
        hint = suggest(name, (each.name for each in self.all()))
        if any(map(entries, self._untrusted)):
            hint += " To use the project's agents, run `eca trust`."
        raise UsageError(f"There is no agent {name!r}.{hint} `eca agent list` shows them.")

    def path_for(self, name: str, scope: Scope = "user") -> Path:
        """The path at which to save an agent: its existing file if that is in this scope, else a new file."""
        found = self.find(name)
        return found.path if found and found.scope == scope else self.folders[scope] / f"{name.lower()}.md"

    def _read_all(self) -> Iterator[StoredAgent]:
        for scope, own in self.folders.items():
            for folder in self._project_folders if scope == "project" else [own]:
                for path in markdown_files(folder):
                    try:
                        yield StoredAgent(scope, path, read_agent(path)[0])
                    except UsageError as error:
                        yield StoredAgent(scope, path, None, str(error))

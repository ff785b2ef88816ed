"""The state folder (ECA_HOME), and what is stored there about each project."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel, JsonValue, ValidationError

from eca.core.errors import EcaError, describe_errors
from eca.core.files import digest, expand_home, replace_file


class Project(BaseModel):
    """The user's decisions about a project. They are stored outside it, so that a cloned repository cannot set them."""

    path: str
    trusted: bool = False
    digests: dict[str, str] | None = None  # the digest of each trusted file, by name; release 0.1.0 stored none
    restrictions: dict[str, JsonValue] = {}  # the trusted config.toml's restrictions, which outlast a change to it
    git_programs: list[tuple[str, str]] = []  # the trusted programs that the repository's git configuration names
    allow: list[str] = []  # the rules that the user chose to always allow
    agent: str = ""  # the default agent for new threads


def _default_path() -> Path:
    return expand_home(os.environ.get("ECA_HOME") or user_data_path("eca")).resolve()


@dataclass(frozen=True)
class Home:
    """The state folder, and the paths of the files in it."""

    path: Path = field(default_factory=_default_path)
    database_url: str = field(default_factory=lambda: os.environ.get("ECA_DATABASE_URL", "").strip(), repr=False)
    jobs_folder: Path | None = None  # a worker has one for each workspace

    @property
    def database(self) -> Path:
        return self.path / "eca.db"

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def demo(self) -> Path:
        """The empty workspace of the cockpit's demo. A separate workspace gives the demo a separate memory."""
        return self.path / "demo" / "work"

    @property
    def servers(self) -> Path:
        """The folder in which the user's own MCP servers start."""
        return self.path / "servers"

    @property
    def work(self) -> Path:
        """The folder for copies of projects. It is outside the state folder, which the sandbox hides."""
        return self.path.with_name(f"{self.path.name}-work")

    def live(self, thread: str) -> Path:
        """The file in which a running thread publishes its events for other processes to follow."""
        return self.jobs_folder / f"+live.{thread}" if self.jobs_folder else self.path / "live" / thread

    def lock(self, name: str) -> Path:
        return self.path / "locks" / name

    def jobs(self, thread: str) -> Path:
        return (self.jobs_folder or self.path / "jobs") / thread

    def processes(self, thread: str) -> Path:
        return self.jobs(f"{thread}+processes")

    def notifications(self, thread: str) -> Path:
        return self.jobs(f"{thread}+notifications")

    def threads_with_processes(self) -> list[str]:
        return sorted(each.name.partition("+")[0] for each in self.jobs("").glob("*+processes"))

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.database.exists():
                self.path.chmod(0o700)  # the user may have made the folder, to put config.toml in it
                if not self.database_url:
                    self.database.touch(mode=0o600)
        except OSError as error:
            raise EcaError(
                f"Cannot keep state in {self.path}: {error.strerror}. Set ECA_HOME to a folder that you can write to."
            ) from None

    def project(self, folder: Path) -> Project:
        path = self._project_file(folder)
        try:
            return Project.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return Project(path=str(folder))
        except ValidationError as error:
            raise EcaError(f"Correct or delete {path}: {describe_errors(error)}") from None

    def save(self, project: Project) -> None:
        self.create()
        path = self._project_file(Path(project.path))
        path.parent.mkdir(mode=0o700, exist_ok=True)
        replace_file(path, project.model_dump_json(indent=2).encode())

    def _project_file(self, folder: Path) -> Path:
        return self.path / "projects" / f"{digest(os.fsencode(folder))[:16]}.json"

"""Loads a suite of tasks, from a folder of eca's own YAML files or from a file of SWE-bench records."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BaseModel, Field, PositiveFloat, ValidationError

from eca.config.documents import entries, read_text
from eca.core.errors import EcaError, UsageError, describe_errors
from eca.core.files import digest, expand_home
from eca.core.git import git
from eca.evaluation.history.task import CommitTask
from eca.evaluation.scoring import Score, Scorer, copy_of

STARTER = Path(__file__).with_name("starter")
_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"


def _check_inside_workspace(path: str) -> str:
    if not (parts := PurePosixPath(path).parts) or {"/", "..", ".git"} & set(parts):
        raise ValueError("give a path inside the workspace")
    return path


RelativePath = Annotated[str, AfterValidator(_check_inside_workspace)]


class YamlTask(BaseModel, extra="forbid"):
    """A task in eca's own YAML format. The model never sees `check`, `tests` or `solution`."""

    task: str
    files: dict[RelativePath, str] = {}
    check: str
    tests: dict[RelativePath, str] = {}
    solution: dict[RelativePath, str | None] = {}
    seconds: PositiveFloat = 120

    def prepare(self, folder: Path, repositories: str) -> None:
        """Write the task's starting files into `folder`, and commit them."""
        write_files(folder, self.files)
        # Make the folder a git repository, so that it inherits no AGENTS.md or .gitignore from a parent folder.
        identity = ("-c", "user.name=eca", "-c", "user.email=eca@localhost", "-c", "commit.gpgsign=false")
        for arguments in (("init",), ("add", "--all"), (*identity, "commit", "--allow-empty", "--message=Start")):
            git(folder, *arguments)

    def score(self, workspace: Path, scorer: Scorer) -> Score:
        with copy_of(workspace) as copy:
            write_files(copy, self.tests)
            ran, output = scorer.run(self.check, copy, self.seconds)
        return Score(ran.ok, ran.exit_code, output)


class SweTask(BaseModel):
    """A SWE-bench record. Its patch, tests and hints are never loaded, so they cannot reach the model."""

    instance_id: Annotated[str, Field(pattern=_NAME_PATTERN)]
    repo: Annotated[str, Field(pattern=r"^\w[\w.-]*/[\w.-]+$")]
    base_commit: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{40,64}$")]
    problem_statement: str

    @property
    def task(self) -> str:
        return f"Resolve this issue by changing the repository's source code.\n\n{self.problem_statement}"

    def prepare(self, folder: Path, repositories: str) -> None:
        """Fetch only the base commit into `folder`, so that the fix in later commits cannot leak."""
        source = repositories.replace("{repo}", self.repo)
        source = str(Path(source).resolve()) if Path(source).exists() else source
        git(folder, "init")
        git(folder, "fetch", "--depth=1", "--no-tags", "--no-write-fetch-head", "--", source, self.base_commit)
        if git(folder, "checkout", "--detach", self.base_commit) is None:
            raise EcaError(f"git cannot fetch {self.base_commit} of {self.repo}. Check the network and --repos.")


ScoredTask = YamlTask | CommitTask
Task = ScoredTask | SweTask


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: Mapping[str, Task]
    path: Path

    @property
    def answers(self) -> set[Path]:
        """The paths that hold solutions or hidden tests."""
        return {self.path, *(task.repository for task in self.tasks.values() if isinstance(task, CommitTask))}

    @property
    def hash(self) -> str:
        return digest(json.dumps({name: task.model_dump(mode="json") for name, task in self.tasks.items()}).encode())[
            :12
        ]


def load_suite(name: str) -> Suite:
    """Load the suite that `name` refers to: `starter`, a folder of tasks, one task, or a file of SWE-bench records."""
    path = STARTER if name == STARTER.name else expand_home(name).resolve()
    if not path.exists():
        raise UsageError(
            f"There is no suite {name!r}. Give `starter`, a folder of tasks, or a file of SWE-bench records."
        )
    tasks: Mapping[str, Task]
    if path.is_file() and not _is_yaml(path):
        tasks = _load_swe_tasks(path)
    else:
        tasks = {file.stem: _load_yaml_task(file) for file in entries(path) or [path] if _is_yaml(file)}
    if not tasks:
        raise UsageError(f"{path} holds no task. A suite's folder needs one YAML file for each task.")
    return Suite(path.stem, tasks, path)


def write_files(folder: Path, files: Mapping[str, str | None]) -> None:
    """Write the files into `folder`, and delete those whose content is None.

    Whatever is in the way is removed first, so that a symlink left by the model cannot redirect a write.
    """
    for name, content in files.items():
        path = folder / name
        for part in (folder / each for each in (*Path(name).parents[-2::-1], Path(name))):
            if part.is_symlink() or part.is_file():
                part.unlink()
        shutil.rmtree(path, ignore_errors=True)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content, encoding="utf-8")
            path.chmod(0o755 if content.startswith("#!") else 0o644)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _load_yaml_task(path: Path) -> ScoredTask:
    if not re.fullmatch(_NAME_PATTERN, path.stem):
        raise UsageError(f"Rename {path} with only letters, digits, dots, dashes and underscores.")
    try:
        values = yaml.safe_load(read_text(path))
        kind = CommitTask if isinstance(values, dict) and "repository" in values else YamlTask
        return kind.model_validate(values)
    except yaml.YAMLError as error:
        raise UsageError(f"The task {path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise UsageError(f"Correct the task {path}: {describe_errors(error, kind.model_fields)}") from None


def _load_swe_tasks(path: Path) -> dict[str, SweTask]:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
        records: list[Any] = (
            json.loads(text)
            if text.startswith("[")
            else [json.loads(each) for each in text.split("\n") if each.strip()]
        )
        return {task.instance_id: task for task in map(SweTask.model_validate, records)}
    except ValidationError as error:
        raise UsageError(f"Correct a SWE-bench record in {path}: {describe_errors(error)}") from None
    except ValueError as error:
        raise UsageError(f"{path} must be SWE-bench records, as a JSON array or JSON Lines: {error}") from None

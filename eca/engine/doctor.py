"""Trying everything that a run depends on, so that a fault shows before a long task and not in it."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from eca.core.database import open_database
from eca.core.errors import EcaError
from eca.core.harness import Retries, default_harness
from eca.core.home import Home
from eca.core.options import Flags
from eca.core.settings import DEMO, Settings, distrust
from eca.engine.setup import check_endpoint, resolve_settings
from eca.models.client import Client
from eca.models.request import ModelRequest
from eca.tools.catalogue import Toolbox
from eca.tools.runner.environment import command_environment
from eca.tools.runner.jobs import Jobs

_OPTIONAL_PROGRAMS = {
    "git": "the model is not told the repository's state",
    "rg": "searches are slower",
    "bwrap": "--sandbox cannot be used",
}
_PROBE_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Literal["ok", "warning", "problem"]
    text: str


def examine(home: Home, project: Path, flags: Flags) -> Iterator[Finding]:
    yield _try("state", lambda: _database(home))
    yield _try("commands", _supervisor)
    for program, loss in _OPTIONAL_PROGRAMS.items():
        path = shutil.which(program)
        yield Finding(program, "ok", path) if path else Finding(program, "warning", f"Not installed, so {loss}.")
    if warning := distrust(home, project):
        yield Finding("project", "warning", warning)
    try:
        settings = resolve_settings(home, project, flags)
        check_endpoint(settings, home)
        yield Finding("settings", "ok", f"{settings.model} at {settings.public_url}")
        yield probe_model(settings)
    except EcaError as error:
        yield Finding("model", "problem", str(error))


def _try(subject: str, attempt: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, "ok", attempt())
    except (EcaError, OSError) as error:
        return Finding(subject, "problem", str(error))


def _database(home: Home) -> str:
    with closing(open_database(home)) as database:
        database.examine()
        return database.name


def _supervisor() -> str:
    word = secrets.token_hex(4)
    with tempfile.TemporaryDirectory() as folder, closing(Jobs(Path(folder), command_environment(""))) as jobs:
        exit = jobs.run("probe", ["bash", "-c", f"echo {word}"], Path(folder), 10, show=lambda text: None)
    if word not in exit.output:
        raise EcaError(f"bash did not run: {exit.output.strip()}. Install it, or put it on the PATH.")
    return "bash runs under the supervisor"


def probe_model(settings: Settings) -> Finding:
    """One small request, since an endpoint that answers may still not call tools."""
    if settings.model == DEMO:
        return Finding("model", "warning", "This is the demo planner, which cannot write code. Set ECA_MODEL.")
    harness = default_harness()
    never = Retries.model_validate(dict.fromkeys(Retries.model_fields, 0))
    recovery = harness.recovery.model_copy(update={"retries": never, "idle_seconds": _PROBE_SECONDS})
    request = ModelRequest(
        [{"role": "user", "content": "Call todo_list."}], [Toolbox(harness).tools["todo_list"].schema]
    )
    if Client(settings, recovery, lambda event: None).ask(request).calls:
        return Finding("model", "ok", "It answers, and calls tools")
    return Finding("model", "warning", "It answers, but did not call a tool when told to. eca needs one that does.")

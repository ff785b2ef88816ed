"""`eca doctor`: tests everything that a run depends on, so that a problem shows up before a long task and not in it."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from eca.config.flags import Flags
from eca.config.harness import Retries, default_harness
from eca.config.settings import DEMO, Settings, untrusted_warning
from eca.core.database import open_database
from eca.core.errors import EcaError
from eca.core.home import Home
from eca.engine.admin.project_files import in_use, problems
from eca.engine.setup import check_endpoint, resolve_settings
from eca.models.client import Client
from eca.models.messages import ModelRequest
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.tools.catalogue import Toolbox

_OPTIONAL_PROGRAMS = {
    "git": "the model is not told the repository's state",
    "rg": "searches are slower",
    "bwrap": "--sandbox cannot be used",
}
_PROBE_SECONDS = 60


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    level: Literal["ok", "warning", "problem"]
    text: str


def run_checks(home: Home, project: Path, flags: Flags) -> Iterator[Diagnosis]:
    yield _diagnose("state", lambda: _check_database(home))
    yield _diagnose("commands", _check_supervisor)
    for program, effect in _OPTIONAL_PROGRAMS.items():
        path = shutil.which(program)
        yield (
            Diagnosis(program, "ok", path) if path else Diagnosis(program, "warning", f"Not installed, so {effect}.")
        )
    if warning := untrusted_warning(home, project):
        yield Diagnosis("project", "warning", warning)
    try:
        yield from (Diagnosis(subject, "ok", text) for subject, text in in_use(home, project))
        yield from (Diagnosis("project", "warning", text) for text in problems(home, project))
    except (EcaError, OSError) as error:
        yield Diagnosis("project", "problem", str(error))
    try:
        settings = resolve_settings(home, project, flags)
        check_endpoint(settings, home)
        yield Diagnosis("settings", "ok", f"{settings.model} at {settings.public_url}")
        yield probe_model(settings)
    except EcaError as error:
        yield Diagnosis("model", "problem", str(error))


def _diagnose(subject: str, attempt: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(subject, "ok", attempt())
    except (EcaError, OSError) as error:
        return Diagnosis(subject, "problem", str(error))


def _check_database(home: Home) -> str:
    with closing(open_database(home)) as database:
        database.check_health()
        return database.name


def _check_supervisor() -> str:
    word = secrets.token_hex(4)
    with tempfile.TemporaryDirectory() as folder, closing(Jobs(Path(folder), command_environment(""))) as jobs:
        exit = jobs.run("probe", ["bash", "-c", f"echo {word}"], Path(folder), 10, show=lambda text: None)
    if word not in exit.output:
        raise EcaError(f"bash did not run: {exit.output.strip()}. Install it, or put it on the PATH.")
    return "bash runs under the supervisor"


def probe_model(settings: Settings) -> Diagnosis:
    """Send one small request that asks for a tool call, since a model that answers may still be unable to make one."""
    if settings.model == DEMO:
        return Diagnosis("model", "warning", "This is the demo planner, which cannot write code. Set ECA_MODEL.")
    harness = default_harness()
    no_retries = Retries.model_validate(dict.fromkeys(Retries.model_fields, 0))
    recovery = harness.recovery.model_copy(update={"retries": no_retries, "idle_seconds": _PROBE_SECONDS})
    request = ModelRequest.asking("Call todo_list.", [Toolbox(harness).tools["todo_list"].schema])
    with closing(Client(settings, recovery, lambda event: None)) as client:
        calls = client.ask(request).calls
    if calls:
        return Diagnosis("model", "ok", "It answers, and calls tools")
    return Diagnosis("model", "warning", "It answers, but did not call a tool when told to. eca needs one that does.")

"""The state that the cockpit's routes share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import methodcaller
from pathlib import Path
from threading import Semaphore
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from eca.config.flags import Flags
from eca.config.settings import DEMO, Settings
from eca.core.state import Mode
from eca.engine.args import RunArgs
from eca.engine.background import Background
from eca.engine.engine import Engine
from eca.engine.setup import resolve_settings
from eca.frontends.web.guard import Access


@dataclass
class Cockpit:
    """The server's engine, access rules and defaults, with methods that start threads in the background."""

    engine: Engine
    access: Access
    workspace: Path
    args: RunArgs  # the defaults for threads that are started from the cockpit
    is_closing: Callable[[], bool] = lambda: False
    demo_slots: Semaphore = field(default_factory=lambda: Semaphore(2))  # limited, because a demo needs no token

    @property
    def settings(self) -> Settings:
        return resolve_settings(self.engine.home, self.workspace, self.args.flags)

    def require_model(self) -> None:
        if not self.settings.can_run:
            raise HTTPException(409, "No model is set. Run `eca` once to choose one, or use the demo.")

    def start(self, message: str, mode: Mode | None) -> tuple[str, Background]:
        """Start a new thread in the background. Returns the thread's id and its run."""
        flags = self.args.flags | RunArgs.of({"mode": mode}).flags
        return self._start(message, replace(self.args, flags=flags, workspace=self.workspace, flags_are_defaults=True))

    def start_demo(self, message: str) -> tuple[str, Background]:
        """Start a new thread with the demo model, in the demo's own folder. Returns the thread's id and its run."""
        self.engine.home.demo.mkdir(parents=True, exist_ok=True)
        return self._start(message, RunArgs(Flags(model=DEMO, sandbox=False, max_steps=6), self.engine.home.demo))

    def _start(self, message: str, args: RunArgs) -> tuple[str, Background]:
        thread = self.engine.new_id()
        return thread, Background(self.engine.home, thread, args, methodcaller("start", message))


def _cockpit(request: Request) -> Cockpit:
    cockpit: Cockpit = request.app.state.cockpit
    return cockpit


CockpitDep = Annotated[Cockpit, Depends(_cockpit)]

"""The state that the cockpit's routes share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from threading import Lock, Semaphore
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from eca.config.flags import Flags
from eca.config.settings import DEMO, Settings
from eca.engine.args import RunArgs
from eca.engine.background import Background
from eca.engine.engine import Engine
from eca.engine.setup import resolve_settings
from eca.frontends.web.guard import Access
from eca.graph.agent import AGENT
from eca.graph.drawing.layout import Layout


@dataclass
class Cockpit:
    """The server's engine, access rules and defaults, with methods that start threads in the background."""

    engine: Engine
    access: Access
    workspace: Path
    args: RunArgs  # the defaults for threads that are started from the cockpit
    is_closing: Callable[[], bool] = lambda: False
    demo_slots: Semaphore = field(default_factory=lambda: Semaphore(2))  # limited, because a demo needs no token
    breakpoints_lock: Lock = field(default_factory=Lock)

    @cached_property
    def agent_layout(self) -> Layout:
        return Layout.of(AGENT)

    @property
    def settings(self) -> Settings:
        return resolve_settings(self.engine.home, self.workspace, self.args.flags)

    def require_model(self) -> None:
        if not self.settings.can_run:
            raise HTTPException(409, "No model is set. Run `eca` once to choose one, or use the demo.")

    def start(self, message: str, given: RunArgs) -> tuple[str, Background]:
        """Start a new thread in the background. Returns the thread's id and its run."""
        args = replace(
            self.args, flags=self.args.flags | given.flags, workspace=self.workspace, flags_are_defaults=True
        )
        if given.workflow:
            args = replace(args, workflow=given.workflow, inputs=given.inputs)
        return self._start(message, replace(args, is_one_step=given.is_one_step))

    def start_demo(self, message: str, *, is_one_step: bool = False) -> tuple[str, Background]:
        """Start a new thread with the demo model, in the demo's own folder. Returns the thread's id and its run."""
        self.engine.home.demo.mkdir(parents=True, exist_ok=True)
        flags = Flags(model=DEMO, sandbox=False, max_steps=6)
        return self._start(message, RunArgs(flags, self.engine.home.demo, is_one_step=is_one_step))

    def _start(self, message: str, args: RunArgs) -> tuple[str, Background]:
        thread = self.engine.new_id()
        return thread, Background(self.engine.home, thread, args, methodcaller("start", message))


def _cockpit(request: Request) -> Cockpit:
    cockpit: Cockpit = request.app.state.cockpit
    return cockpit


CockpitDep = Annotated[Cockpit, Depends(_cockpit)]

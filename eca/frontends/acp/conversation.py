"""A session's thread: its id, workspace and mode, and the options with which it runs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import cast

from eca.checkpoints.steps import Step
from eca.config.flags import Flags
from eca.config.servers import Server
from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.state import Mode
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.host_servers import HostServers
from eca.engine.reservations import Reservation, Reservations
from eca.engine.setup import MOVING_FLAGS, check_workspace, resolve_settings

_LOCK_SECONDS = 3  # a process that has just ended the task may still hold the thread's lock


class Conversation:
    def __init__(self, args: RunArgs, thread: str | None, cwd: str, servers: Mapping[str, Server]) -> None:
        """Open a stored or reserved thread or, if `thread` is None, reserve a new one."""
        self._args, self.cwd = args, Path(cwd)
        self.warnings: list[str] = []  # those that are still to be shown
        self.engine = Engine(warn=self.warnings.append)
        self._reservations = Reservations(self.engine.home)
        try:
            self.thread = self._reserve() if thread is None else thread
            reserved = self._reservations.find(self.thread)
            if reserved and not self.head:
                self.workspace, self.mode = reserved.workspace, reserved.mode
            else:
                details = self.engine.show(self.thread)
                self.workspace = Path(details.workspace)
                self.mode = reserved.mode if reserved else details.mode
        except BaseException:
            self.engine.close()
            raise
        self._is_new = self.head is None
        self._servers = HostServers(servers, self.engine.home, self.workspace)
        self._must_connect = bool(servers)

    @property
    def head(self) -> Step | None:
        """The thread's latest step, or None before its first task."""
        store = self.engine.store
        return store.steps.head(self.thread) if store.threads.find(self.thread) else None

    @property
    def project(self) -> Path:
        found = self.engine.store.threads.find(self.thread)
        return Path(found.project) if found else self.workspace

    @property
    def settings(self) -> Settings:
        stored = self.engine.store.options(head.state).flags if (head := self.head) else None
        return resolve_settings(self.engine.home, self.project, self._flags(), stored)

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._reservations.save(self.thread, Reservation(workspace=self.workspace, mode=mode))

    def release_reservation(self) -> None:
        """Remove the reservation once the thread itself holds the same choices."""
        if (head := self.head) and self.engine.store.options(head.state).mode is self.mode:
            self._reservations.remove(self.thread)

    def connect_servers(self) -> None:
        """Start the editor's MCP servers. This waits for the first prompt, as many sessions never get one."""
        if self._must_connect:
            self._must_connect = False
            tools = self._servers.connect(lambda text: self.warnings.append(self.settings.redact(text)))
            earlier, self.engine = self.engine, Engine(self.engine.home, self.warnings.append, tools)
            earlier.close()

    def run_args(self, stop: Event, should_pause: Callable[[], bool], *, is_new_task: bool) -> RunArgs:
        return replace(
            self._args,
            flags=self._flags(),
            workspace=None if self.head else self.workspace,
            workflow=self._args.workflow if is_new_task else None,
            inputs=self._args.inputs if is_new_task else {},
            flags_are_defaults=True,
            wait_seconds=_LOCK_SECONDS,
            stop=stop,
            should_pause=lambda: stop.is_set() or should_pause(),
        )

    def close(self) -> None:
        self._servers.close()
        self.engine.close()

    def _flags(self) -> Flags:
        """A loaded thread keeps its endpoint, so that its conversation is not sent elsewhere by accident."""
        flags = {name: value for name, value in self._args.flags.items() if self._is_new or name not in MOVING_FLAGS}
        return cast(Flags, flags | {"mode": self.mode.value})

    def _reserve(self) -> str:
        folder = self._args.workspace or self.cwd
        if not (folder.is_absolute() and folder.is_dir()):
            raise UsageError(f"{folder} cannot be the workspace. Give the absolute path of a folder.")
        workspace = check_workspace(folder, self.engine.home)
        mode = Mode(self._args.flags.get("mode", Mode.CODE))
        self._reservations.remove_old()
        while self._reservations.find(thread := self.engine.new_id()):
            pass
        self._reservations.save(thread, Reservation(workspace=workspace, mode=mode))
        return thread

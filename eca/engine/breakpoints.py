"""A thread's breakpoints. They are kept in a file and not in its state, so that they can be changed while it runs."""

import shutil
from collections.abc import Collection, Iterable

from eca.checkpoints.steps import Step
from eca.checkpoints.threads import Thread
from eca.core.errors import UsageError, suggest
from eca.core.files import replace_file
from eca.core.home import Home


class Breakpoints:
    """A workflow shares its breakpoints with its stages. Other children have none."""

    def __init__(self, home: Home, thread: Thread) -> None:
        self._thread, self._folder = thread, home.path / "breakpoints" / thread.owner

    @property
    def nodes(self) -> list[str]:
        return self._read("nodes").split()

    def check(self, nodes: Iterable[str], known: Collection[str]) -> None:
        for node in nodes:
            if self._thread.repository:
                raise UsageError("A thread on workers has no breakpoints. Fork it with --into DIR to debug it here.")
            if node not in known:
                raise UsageError(f"There is no node or stage `{node}`.{suggest(node, known)} `eca graph` shows them.")

    def set(self, nodes: Iterable[str]) -> None:
        self._write("nodes", " ".join(dict.fromkeys(nodes)))

    def stops(self, head: Step) -> bool:
        """Whether to stop before the next node. That happens once at each place, so that a resume goes on."""
        if head.next not in self.nodes or self._read("stopped") == (place := _place(head)):
            return False
        self._write("stopped", place)
        return True

    def pass_once(self, head: Step) -> None:
        self._write("stopped", _place(head))

    def message_at(self, head: Step) -> str | None:
        is_here = self._read("stopped") == _place(head) and head.next in self.nodes
        return f"Stopped at a breakpoint, before {head.next}." if is_here else None

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text()
        except FileNotFoundError:
            return ""

    def _write(self, name: str, text: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._folder / name, text.encode())


def _place(head: Step) -> str:
    return f"{head.thread} {head.state.head} {head.next}"

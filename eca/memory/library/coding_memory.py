"""Memory for another program's agent. It writes the same log, and searches it with the same code, as eca's own."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, ValidationError, validate_call

from eca.core.database import open_database
from eca.core.errors import UsageError, problems
from eca.core.home import Home
from eca.core.records import Check, Finding, Result, Said, Verdict
from eca.core.state import Todo, TodoStatus
from eca.core.text import valid_unicode
from eca.memory.audit.auditor import Auditor
from eca.memory.facts import Fact
from eca.memory.library.done_gate import why_not_done
from eca.memory.library.notebook import Notebook
from eca.memory.library.prompt import Prompter
from eca.memory.library.tasks import task_map, task_nodes
from eca.memory.memory import Memory, Retrieval
from eca.memory.packing import Item
from eca.memory.search.entities import Entity, entities_on

MAX_TEXT_CHARS = 20_000_000

P = ParamSpec("P")
T = TypeVar("T")


class Transition(BaseModel, str_strip_whitespace=True):
    to: str
    evidence_refs: list[str] = Field([], validation_alias=AliasChoices("evidence_refs", "evidence"))
    reason: str | None = Field(None, validation_alias=AliasChoices("reason", "unverified_reason"))
    answer: str = ""


class Gate(BaseModel):
    accepted: bool
    blocked_reason: str | None
    findings: list[Finding]
    ref: str


def _in_turn(
    method: Callable[Concatenate["CodingMemory", P], T],
) -> Callable[Concatenate["CodingMemory", P], Awaitable[T]]:
    """Make a method awaitable. Calls run one at a time, in the order in which they were made, off the event loop."""

    checked = validate_call(method)

    @wraps(method)
    async def awaited(self: "CodingMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self._closed:
            raise UsageError("This memory is closed. Open another CodingMemory on the same workspace.")
        try:
            return await asyncio.wrap_future(self._worker.submit(checked, self, *args, **kwargs))
        except ValidationError as error:
            raise UsageError(f"Correct the call of {method.__name__}: {problems(error)}") from None

    return awaited


class CodingMemory:
    """The memory of the project at `project_root`, kept in the folder `workspace`. Each `record_` returns a ref."""

    def __init__(
        self,
        project_root: str | PathLike[str] = ".",
        workspace: str | PathLike[str] = ".agent_memory",
        *,
        embedder: str = "",
    ) -> None:
        self._root = Path(project_root).expanduser().resolve()
        folder = (self._root / Path(workspace).expanduser()).resolve()
        # A memory that is kept inside its project moves with it.
        project = valid_unicode(
            str(folder.relative_to(self._root) if folder.is_relative_to(self._root) else self._root)
        )
        self._database = open_database(Home(folder, database_url=""))
        self._memory = Memory(self._database, project, self._root, embedder=embedder)
        self._notebook = Notebook(self._database, project, self._root, self._memory.catalogue.index)
        self._prompter = Prompter(self._memory, self._notebook)
        self._worker = ThreadPoolExecutor(1)
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            await asyncio.wrap_future(self._worker.submit(self._database.close))
            self._worker.shutdown()

    @_in_turn
    def record_user_message(
        self, text: str, speaker: str | None = None, at: datetime | None = None, session: str | int | None = None
    ) -> str:
        return self._notebook.append(_said("user", text, speaker, at, session))

    @_in_turn
    def record_assistant_message(
        self, text: str, speaker: str | None = None, at: datetime | None = None, session: str | int | None = None
    ) -> str:
        return self._notebook.append(_said("assistant", text, speaker, at, session))

    @_in_turn
    def record_tool_result(
        self, name: str, args: Mapping[str, Any] | None = None, result: object = "", exit_code: int | None = None
    ) -> str:
        with self._database.transaction(sync=True):
            return self._notebook.append(*self._notebook.exchange(name, args or {}, _text(result), exit_code))

    @_in_turn
    def record_check(self, command: str, result: str, exit_code: int) -> str:
        """A command that checks the work, though its words may not say so."""
        with self._database.transaction(sync=True):
            _, ran = self._notebook.exchange("bash", {"command": command}, _text(result), exit_code)
            return self._notebook.append(Check(**ran.model_dump()))

    @_in_turn
    def record_todo(self, content: str, status: TodoStatus = "pending") -> str:
        """Add a todo, or set the status of the one with these words."""
        with self._database.transaction(sync=True):
            lists = (each.todos for each in self._notebook.branch.latest(Result) if each.todos is not None)
            todos, content = {todo.content: todo for todo in next(lists, [])}, _text(content).strip()
            number = todos[content].id if content in todos else len(todos) + 1
            todos[content] = Todo(id=number, content=content, status=status)
            call, result = self._notebook.exchange("todo", {}, "", None)
            return self._notebook.append(call, result.model_copy(update={"todos": list(todos.values())}))

    @_in_turn
    def build_prompt_context(
        self, query: str, budget_chars: NonNegativeInt = 7200, recent_dialogue_limit: NonNegativeInt = 10
    ) -> list[dict[str, str]]:
        """Messages whose `content` adds up to at most `budget_chars`."""
        return self._prompter.messages(query, budget_chars, recent_dialogue_limit)

    @_in_turn
    def check_quality_gate(self, transition: Mapping[str, Any]) -> Gate:
        """Takes `to`, and optionally `evidence_refs`, the `answer` to check, and a `reason` why no check can pass."""
        wanted = Transition.model_validate(transition)
        branch, is_done = self._notebook.branch, wanted.to.upper() == "DONE"
        audit = Auditor(branch, self._notebook.blobs, self._root).audit(wanted.answer, refs=wanted.evidence_refs)
        blocked = f"Unsupported: {'; '.join(audit.objections)}." if audit.objections else None
        blocked = blocked or (why_not_done(branch) if is_done and not wanted.reason else None)
        reason = _text(f"{wanted.to}. {blocked or wanted.reason or ''}").strip()
        ref = self._notebook.append(audit, Verdict(accepted=not blocked, reason=reason))
        return Gate(accepted=not blocked, blocked_reason=blocked, findings=audit.findings, ref=ref)

    @_in_turn
    def remember(self, content: str, key: str | None = None, source_refs: Sequence[str] | None = None) -> Fact:
        """Keep a fact. With no refs its source is looked for, and it is refused if there is none."""
        lesson = self._memory.learn(content, key or "", source_refs or (), self._notebook.branch)
        return self._memory.facts.get(self._memory.facts.add(lesson))

    @_in_turn
    def forget(self, id_or_key: str) -> list[str]:
        return self._memory.facts.forget(id_or_key)

    @_in_turn
    def facts(self) -> list[Fact]:
        """Oldest first, the superseded ones too."""
        return self._memory.facts.all()

    @_in_turn
    def search(self, query: str, budget_chars: int = 7200) -> list[Item]:
        """Facts, then passages, best first, each with its score by signal."""
        return self._memory.recall(query, self._notebook.head, budget_chars, facts=self._memory.facts.current()).items

    @_in_turn
    def read_ref(self, ref: str) -> str:
        """The whole text of a message or an output."""
        if (text := self._memory.read(ref, self._notebook.branch)) is None:
            raise UsageError(f"This project has no message or output {ref!r}. Refs look like e12.")
        return text

    @_in_turn
    def entities(self) -> dict[Entity, list[str]]:
        """Each with the refs of the events that hold it."""
        return entities_on(self._notebook.branch, self._memory.events)

    @_in_turn
    def retrievals(self) -> list[Retrieval]:
        return list(self._memory.retrievals())

    @_in_turn
    def task_map(self) -> str:
        """As a Mermaid flowchart."""
        return task_map(task_nodes(self._notebook.branch))


def _said(
    role: Literal["user", "assistant"], text: str, speaker: str | None, at: datetime | None, session: str | int | None
) -> Said:
    names = {"speaker": _text(speaker or ""), "session": _text("" if session is None else session)}
    return Said(role=role, text=_text(text), at=at.timestamp() if at else 0, **names)


def _text(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(f"A text may have up to {MAX_TEXT_CHARS:,} characters. Record it in parts.")
    return valid_unicode(text)

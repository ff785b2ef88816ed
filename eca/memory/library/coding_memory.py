"""Memory for another program's agent. It uses the same log format and search code as eca's own memory."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import wraps
from os import PathLike
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, ValidationError, validate_call

from eca.core.database import open_database
from eca.core.errors import UsageError, describe_errors
from eca.core.files import expand_home
from eca.core.home import Home
from eca.core.records import Check, Finding, Result, Said, Verdict
from eca.core.state import Todo, TodoStatus
from eca.core.text import valid_unicode
from eca.memory.audit.auditor import Auditor
from eca.memory.facts import Fact
from eca.memory.library.done_gate import why_not_done
from eca.memory.library.project_log import ProjectLog
from eca.memory.library.prompt import PromptBuilder
from eca.memory.library.tasks import task_map, task_nodes
from eca.memory.memory import Memory, Retrieval
from eca.memory.packing import Item
from eca.memory.search.entities import Entity, entities_on

MAX_TEXT_CHARS = 20_000_000

P = ParamSpec("P")
T = TypeVar("T")


class Transition(BaseModel, str_strip_whitespace=True):
    """The argument of `check_quality_gate`: the state that the agent wants to move to, and its evidence."""

    to: str
    evidence_refs: list[str] = Field([], validation_alias=AliasChoices("evidence_refs", "evidence"))
    reason: str | None = Field(None, validation_alias=AliasChoices("reason", "unverified_reason"))
    answer: str = ""


class Gate(BaseModel):
    """The verdict of `check_quality_gate`. `ref` identifies the verdict's record in the log."""

    accepted: bool
    blocked_reason: str | None
    findings: list[Finding]
    ref: str


def _serialised(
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
            raise UsageError(f"Invalid arguments for {method.__name__}: {describe_errors(error)}") from None

    return awaited


class CodingMemory:
    """The memory of the project at `project_root`, stored in the folder `workspace`.

    Each `record_` method returns the ref of the new record.
    """

    def __init__(
        self,
        project_root: str | PathLike[str] = ".",
        workspace: str | PathLike[str] = ".agent_memory",
        *,
        embedder: str = "",
    ) -> None:
        self._root = expand_home(project_root).resolve()
        folder = (self._root / expand_home(workspace)).resolve()
        # A memory stored inside its project is keyed by a relative path, so that the project can be moved.
        project = valid_unicode(
            str(folder.relative_to(self._root) if folder.is_relative_to(self._root) else self._root)
        )
        self._database = open_database(Home(folder, database_url=""))
        self._memory = Memory(self._database, project, self._root, embedder=embedder)
        self._project_log = ProjectLog(self._database, project, self._root, self._memory.catalogue.index)
        self._prompt_builder = PromptBuilder(self._memory, self._project_log)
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

    @_serialised
    def record_user_message(
        self, text: str, speaker: str | None = None, at: datetime | None = None, session: str | int | None = None
    ) -> str:
        return self._project_log.append(_said("user", text, speaker, at, session))

    @_serialised
    def record_assistant_message(
        self, text: str, speaker: str | None = None, at: datetime | None = None, session: str | int | None = None
    ) -> str:
        return self._project_log.append(_said("assistant", text, speaker, at, session))

    @_serialised
    def record_tool_result(
        self, name: str, args: Mapping[str, Any] | None = None, result: object = "", exit_code: int | None = None
    ) -> str:
        with self._database.transaction(sync=True):
            return self._project_log.append(
                *self._project_log.build_exchange(name, args or {}, _text(result), exit_code)
            )

    @_serialised
    def record_check(self, command: str, result: str, exit_code: int) -> str:
        """Record a command as a check of the work, even if it does not look like a test, lint or build command."""
        with self._database.transaction(sync=True):
            _, ran = self._project_log.build_exchange("bash", {"command": command}, _text(result), exit_code)
            return self._project_log.append(Check(**ran.model_dump()))

    @_serialised
    def record_todo(self, content: str, status: TodoStatus = "pending") -> str:
        """Add a todo, or set the status of the existing todo with this content."""
        with self._database.transaction(sync=True):
            lists = (each.todos for each in self._project_log.branch.latest(Result) if each.todos is not None)
            todos, content = {todo.content: todo for todo in next(lists, [])}, _text(content).strip()
            number = todos[content].id if content in todos else len(todos) + 1
            todos[content] = Todo(id=number, content=content, status=status)
            call, result = self._project_log.build_exchange("todo", {}, "", None)
            return self._project_log.append(call, result.model_copy(update={"todos": list(todos.values())}))

    @_serialised
    def build_prompt_context(
        self, query: str, budget_chars: NonNegativeInt = 7200, recent_dialogue_limit: NonNegativeInt = 10
    ) -> list[dict[str, str]]:
        """Return chat messages with the task's state, what memory finds for the query, and the latest dialogue.

        Their `content` adds up to at most `budget_chars`.
        """
        return self._prompt_builder.messages(query, budget_chars, recent_dialogue_limit)

    @_serialised
    def check_quality_gate(self, transition: Mapping[str, Any]) -> Gate:
        """Decide whether the agent may move to a new state, and record the verdict.

        `transition` has the key `to`, and optionally `evidence_refs`, the `answer` to audit, and a `reason` why no
        check can pass.
        """
        wanted = Transition.model_validate(transition)
        branch, is_done = self._project_log.branch, wanted.to.upper() == "DONE"
        audit = Auditor(branch, self._project_log.blobs, self._root).audit(wanted.answer, refs=wanted.evidence_refs)
        blocked = f"Unsupported: {'; '.join(audit.objections)}." if audit.objections else None
        blocked = blocked or (why_not_done(branch) if is_done and not wanted.reason else None)
        reason = _text(f"{wanted.to}. {blocked or wanted.reason or ''}").strip()
        ref = self._project_log.append(audit, Verdict(accepted=not blocked, reason=reason))
        return Gate(accepted=not blocked, blocked_reason=blocked, findings=audit.findings, ref=ref)

    @_serialised
    def remember(self, content: str, key: str | None = None, source_refs: Sequence[str] | None = None) -> Fact:
        """Save a fact. Without `source_refs`, search for its source, and refuse the fact if none is found."""
        new_fact = self._memory.build_fact(content, key or "", source_refs or (), self._project_log.branch)
        return self._memory.facts.get(self._memory.facts.add(new_fact))

    @_serialised
    def forget(self, id_or_key: str) -> list[str]:
        """Delete a fact and the older facts that it superseded. Returns their ids."""
        return self._memory.facts.forget(id_or_key)

    @_serialised
    def facts(self) -> list[Fact]:
        """Return all facts, oldest first, including superseded ones."""
        return self._memory.facts.all()

    @_serialised
    def search(self, query: str, budget_chars: int = 7200) -> list[Item]:
        """Return the matching facts and then the matching passages, best first, each with its score by signal."""
        return self._memory.recall(
            query, self._project_log.head, budget_chars, facts=self._memory.facts.current()
        ).items

    @_serialised
    def read_ref(self, ref: str) -> str:
        """Return the full text of a message or a tool's output."""
        if (text := self._memory.read(ref, self._project_log.branch)) is None:
            raise UsageError(f"This project has no message or output {ref!r}. Refs look like e12.")
        return text

    @_serialised
    def entities(self) -> dict[Entity, list[str]]:
        """Return each entity, such as a file or a function, with the refs of the events that contain it."""
        return entities_on(self._project_log.branch, self._memory.events)

    @_serialised
    def retrievals(self) -> list[Retrieval]:
        """Return the record of past searches, with the scores of their results."""
        return list(self._memory.retrievals())

    @_serialised
    def task_map(self) -> str:
        """Draw the goals, todos, changes and checks as a Mermaid flowchart."""
        return task_map(task_nodes(self._project_log.branch))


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

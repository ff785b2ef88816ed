"""The records of the log. These classes are the storage format: add fields with defaults, and never change a field."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, Field, JsonValue
from pydantic_core import from_json

from eca.core.files import Change
from eca.core.state import Status, Todo, Usage, Waiting
from eca.core.text import join_names, one_line, valid_unicode

KINDS: dict[str, type["Record"]] = {}


class Owner(Enum):
    """Who changed a file."""

    THREAD = auto()
    UNCERTAIN = auto()
    OTHER = auto()


class OwnedChange(NamedTuple):
    """A change to a file, and who made it."""

    change: Change
    owner: Owner
    record: int = 0  # the id of the record that reports the change
    is_only_copy: bool = False  # see `FileChanges.only_copies`
    inputs: Sequence[str] = ()  # see `FileChanges.inputs`


class Record(BaseModel, defer_build=True):  # most commands use few kinds, and each takes a millisecond to build
    kind: ClassVar[str]
    id: Annotated[int, Field(exclude=True)] = 0  # set by the log
    at: Annotated[float, Field(exclude=True)] = 0  # set by the log, unless it already has a value

    def __init_subclass__(cls, kind: str = "", **more: Any) -> None:
        super().__init_subclass__(**more)
        if kind:
            cls.kind = kind
            KINDS[kind] = cls

    @property
    def ref(self) -> str:
        return ref_of(self.id)

    def owned_changes(self) -> Iterable[OwnedChange]:
        """The file changes that this record adds to its branch, each with who made it."""
        return ()


def ref_of(record_id: int) -> str:
    """The name by which people and the model cite a record as evidence."""
    return f"e{record_id}"


def id_of(ref: str) -> int:
    """The record id that a ref names. For an invalid ref this is 0, which no record has."""
    return int(ref[1:]) if re.fullmatch(r"e[0-9]{1,18}", ref) else 0


class Image(BaseModel, frozen=True):
    """An image as the model is shown it."""

    name: str
    blob: str
    media_type: str
    width: int
    height: int


class Request(Record, kind="request"):
    """A task, in the user's words, and what the user attached to it."""

    text: str
    typed: str = ""  # what the user typed, if that was a custom command
    files: dict[str, str] = {}  # the text of each, by name
    images: list[Image] = []


class Steering(Request, kind="steering"):
    """The messages that the user sent while the task was running."""

    through: int  # the id of the last inbox message that is included


class ToolOffer(BaseModel):
    """A tool provided by an MCP server or, if `server` is empty, by the program that uses eca's API."""

    name: str  # as the model calls it
    server: str
    tool: str
    description: str
    parameters: dict[str, JsonValue]
    read_only: bool = False


class Extensions(Record, kind="equipment"):
    """The skills and external tools that are available from this record on."""

    text: str = ""  # describes the skills to the model
    has_skills: bool = False
    offers: list[ToolOffer] = []


class Briefing(Record, kind="briefing"):
    """The workspace at the start of a task. Only a thread's first briefing has a text."""

    text: str = ""
    snapshot: str | None = None
    commit: str | None = None  # the repository's HEAD, for a fork's checkout
    instructions: list[str] = []  # the files, such as AGENTS.md, that the text holds


class Note(Record, kind="note"):
    """A message from eca to the model that is not the result of a tool call."""

    text: str


class Recalled(Note, kind="recollection"):
    """The memories that were retrieved at the start of a task, or after a compaction. The text may be empty."""


class FolderInstructions(Note, kind="instructions"):
    """The instructions for a part of the project in which the model has begun to work."""

    files: list[str]


class Missing(Note, kind="missing"):
    """Files that the thread created, that are in no snapshot, and that are not in its current workspace."""

    files: list[str]

    @property
    def warnings(self) -> list[str]:
        return [f"The thread made {join_names(self.files)}, which no snapshot holds and its current workspace lacks."]


class Said(Record, kind="said"):
    """A message that a program gave to the memory library, or a statement given to `eca memory add`."""

    role: Literal["user", "assistant"]
    text: str
    speaker: str = ""
    session: str = ""


class Call(BaseModel):
    """A tool call in a model's reply."""

    id: str
    name: str
    arguments: str  # a JSON object, exactly as the model wrote it
    opaque: dict[str, JsonValue] = {}  # fields that the provider needs sent back unchanged

    @property
    def values(self) -> dict[str, JsonValue]:
        """The parsed arguments."""
        try:
            values: dict[str, JsonValue] = from_json(self.arguments)
        except ValueError:  # too deeply nested; release 0.1 stored such arguments
            return {}
        return values

    @property
    def subject(self) -> str:
        """The argument that best says what the call is about."""
        values = self.values
        preferred_keys = (
            "command",
            "cmd",
            "code",
            "expression",
            "pattern",
            "query",
            "url",
            "name",
            "path",
            "question",
            "task",
            "summary",
            "content",
            "ref",
        )
        if isinstance(edits := values.get("edits"), list):
            return " ".join(dict.fromkeys(str(each.get("path")) for each in edits if isinstance(each, dict)))
        subject = next((values[key] for key in preferred_keys if values.get(key)), None)
        return str(subject or " ".join(str(each) for each in values.values() if isinstance(each, str | int)))

    def __str__(self) -> str:
        return f"{self.name} {one_line(self.subject)}".strip()


Api = Literal["chat", "responses", "anthropic"]
Effort = Literal["low", "medium", "high"]


class Target(BaseModel, frozen=True):
    """The model, host and protocol of a request. A reply's opaque fields are sent back only to the same target."""

    model: str = ""
    host: str = ""
    api: Api = "chat"


ReplyFault = Literal["empty", "malformed", "cut_off", "overflow"]


class Reply(Record, kind="reply"):
    """A model's reply. One with a fault is stored for its cost and token count, but is never sent back or acted on."""

    target: Target
    text: str = ""
    calls: list[Call] = []
    reasoning: str = ""  # for people to read; what the provider wants back is in `opaque`
    opaque: dict[str, JsonValue] = {}
    usage: Usage = Usage()
    fault: ReplyFault | None = None
    warnings: list[str] = []

    # These describe the model request.
    tools: str = ""  # digest of the tool schemas that were offered
    quirks: list[str] = []  # the workarounds that this endpoint needs
    streamed: bool = True
    effort: Effort | None = None
    known_window: int | None = None
    forgot_reasoning: bool = False  # the endpoint refused the reasoning of the earlier replies, which is not sent again
    weight: int = 0  # eca's estimate of the request's tokens
    counted: int = 0  # the provider's count of those tokens, if plausible; after an overflow, a lower bound
    window: int | None = None  # the size of the context window, if the request overflowed it


class Decision(Record, kind="decision"):
    """The user's answer to a question or to a request for approval, or the automatic approval of `--yes`."""

    approved: bool = True
    text: str = ""
    automatic: bool = False
    command: str = ""  # the user's own, to run in place of the one that was asked about

    @classmethod
    def from_answer(cls, answer: object, waiting: Waiting) -> "Decision":
        """Convert the value of a LangGraph `Command(resume=...)` to a decision. Only `True` approves."""
        if waiting.kind == "question":
            text = ("yes" if answer else "no") if isinstance(answer, bool) else str(answer)
            return cls(text=valid_unicode(text).strip() or "(no answer)")
        return cls(approved=answer is True, text="" if isinstance(answer, bool) else valid_unicode(str(answer)).strip())


class Intent(Record, kind="intent"):
    """What is about to be done, logged before it starts: the file changes to make, or the job that runs a command."""

    snapshot: str | None = None
    changes: list[Change] = []
    text: str = ""
    job: str = ""
    command: str = ""
    process: str = ""  # the job of a named background process, which is started and not waited for
    in_copy: bool = False  # the command runs in a proof's copy, and so cannot change the workspace
    inputs: list[str] = []  # the paths that the command names and whose content is in no snapshot


CommandEnding = Literal["exited", "timeout", "stopped", "unknown"]


def is_failure(exit_code: int | None) -> bool:
    """Whether a command ran to its end and failed. One that timed out or that the shell could not start did not."""
    return exit_code not in (None, 0, 126, 127)


class FileChanges(Record):
    """What changed in the workspace, and the snapshot that was taken afterwards."""

    changes: list[Change] = []
    uncertain: list[str] = []  # the changed paths that someone else may have changed
    only_copies: list[str] = []  # changed paths that may be the only copy of a removed file that is in no snapshot
    inputs: list[str] = []  # from the intent; if one is deleted, the changed files may be its only copy
    new_products: list[str] = []  # new ignored files that are not source code, such as a compiled program
    replaced_products: list[str] = []  # existing files of that kind that were overwritten
    snapshot: str | None = None

    @property
    def uncertain_paths(self) -> set[str]:
        return set(self.uncertain)

    def owned_changes(self) -> Iterable[OwnedChange]:
        uncertain, only_copies = self.uncertain_paths, set(self.only_copies)
        for change in self.changes:
            owner = Owner.UNCERTAIN if change.path in uncertain else Owner.THREAD
            yield OwnedChange(change, owner, self.id, change.path in only_copies, self.inputs)


class Unwatched(FileChanges, kind="unwatched"):
    """The workspace changed between two calls. `changes` lists what a background process may have changed."""


class Evidence(FileChanges):
    """The result of running a tool or a check."""

    text: str
    ok: bool = True
    full: str | None = None  # digest of the whole output, when `text` is only its head and tail
    command: str = ""
    ending: CommandEnding | None = None
    exit_code: int | None = None
    commit: str | None = None
    has_own_commits: bool = False  # on a worker: a local branch or the stash has commits that are not on the remote
    warnings: list[str] = []

    @property
    def uncertain_paths(self) -> set[str]:
        """The uncertain paths. If the ending is unknown, as after a power cut, all are: file times are unreliable."""
        return {each.path for each in self.changes} if self.ending == "unknown" else super().uncertain_paths

    @property
    def outcome(self) -> str:
        if self.ending == "exited":
            return f"exit code {self.exit_code}"
        return self.ending or ("done" if self.ok else "failed")

    @property
    def could_run(self) -> bool:
        """False if the shell could not find or execute the program, or if the command was stopped or lost."""
        return self.exit_code not in (126, 127) and self.ending not in ("stopped", "unknown")

    @property
    def has_failed(self) -> bool:
        return is_failure(self.exit_code)


class NewFact(BaseModel):
    """A fact to remember in other threads too."""

    content: str
    key: str = ""
    sources: list[str]
    files: dict[str, str] = {}  # the digest of each file that the fact is about


class Result(Evidence, kind="result"):
    """The result of one tool call in the latest reply."""

    call: int = 0  # the call's position in that reply
    source: Literal["tool", "person", "gate", "guard", "edited"] = "tool"
    seen: dict[str, str] = {}  # the digest of each file as the model now knows it
    images: list[Image] = []
    url: str = ""  # of a page that was fetched
    read_to: dict[str, int] = {}  # how much of a background process's output the model has seen, by its job
    todos: list[Todo] | None = None
    lesson: NewFact | None = None
    agent: tuple[str, str] | None = None  # the name and digest of the agent to switch to

    @property
    def outcome(self) -> str:
        return "edited" if self.source == "edited" else super().outcome


class TestEvidence(Evidence):
    """A run of tests that eca made itself."""

    tests: str | None = None  # the digest of each test's result, if eca knows the runner
    seconds: float = 0
    outdated_by: list[str] = []  # the files that changed while it ran, which it may have read before they changed


class WiderTests(TestEvidence, kind="tests"):
    """A run of the wider tests, which show whether the task broke something."""


class CopyRun(Record, kind="copy_run"):
    """A run of the check or the wider tests in a proof's copy of the project."""

    command: str
    side: str  # the state of the files
    problem: str = ""  # why it could not be run
    ending: CommandEnding | None = None
    exit_code: int | None = None
    text: str = ""
    full: str | None = None
    tests: str | None = None
    is_isolated: bool = False


class BuildOutput(Record, kind="build_output"):
    """Whether the task has changed ignored build output, which a proof's copy shares."""

    changed: bool


class Proof(BaseModel):
    """What the tests show about a task's changes. Tests are named as their runner names them."""

    level: Literal["proved", "passes", "none"]
    fixed: list[str] = []  # they fail without the change and pass with it
    broken: list[str] = []
    already_failing: list[str] = []
    removed: list[str] = []  # they passed before, and are now gone, skipped, or rewritten to pass
    unknown: list[str] = []  # they fail or did not run, and eca could not tell whether the change is the cause
    tests: str | None = None  # the command of the wider tests
    reason: str = ""

    def lines(self) -> list[str]:
        """The level with its reason, and then what the wider tests showed."""
        label = {"proved": "Proved", "passes": "Passes, not proved", "none": "Not proved"}[self.level]
        lists = {
            "broken": self.broken,
            "removed or rewritten": self.removed,
            "failed before too": self.already_failing,
            "cause unknown": self.unknown,
        }
        found = "; ".join(f"{name}: {join_names(tests, 3)}" for name, tests in lists.items() if tests)
        wider = [f"Wider tests, `{self.tests}`: {found}." if found else f"The wider tests were `{self.tests}`."]
        return [f"{label}: {self.reason}", *(wider if self.tests else [])]


class ProofResult(Record, kind="proof"):
    """A proof, with what the quality gate needs to know about it."""

    proof: Proof
    check: str = ""  # the command of the check, if that passed
    check_counts: bool  # the check passed, and it is the user's, ran a test, or fails without the change
    is_runner_unknown: bool = False
    is_broken: bool = False  # the wider tests passed before and fail now, even if none can be named
    can_repair: bool = False  # the model could still get a proof
    wider: int | None = None  # the record of the wider tests


class Check(TestEvidence, kind="check"):
    """The result of eca's own run of the check command."""

    void: str = ""  # why the model's command is not a valid check, whatever its result; empty if it is valid

    @property
    def is_valid(self) -> bool:
        """Whether this is a valid check that really ran, whether it passed or failed."""
        return self.could_run and not self.void


class Outdated(Record, kind="outdated"):
    """Someone else changed these files of the task after its check had passed."""

    files: list[str]


class Finding(BaseModel):
    """One claim in a final answer, and the evidence that supports it. `source` is None if there is no evidence."""

    about: Literal["ref", "quote", "file", "test", "error"]
    subject: str
    source: str | None = None

    @property
    def objection(self) -> str:
        """A phrase that says that the claim is unsupported."""
        return {
            "ref": "it cites {}, which does not exist on this branch",
            "quote": 'its evidence, "{}", quotes no real output',
            "file": "it describes {}, which was never read, searched or written",
            "test": 'it says "{}", which no command\'s log shows',
            "error": "it reports {}, which no command's log shows",
        }[self.about].format(self.subject)


class Audit(Record, kind="audit"):
    """The claims found in a final answer, each checked against the log."""

    findings: list[Finding] = []

    @property
    def objections(self) -> list[str]:
        return [each.objection for each in self.findings if not each.source]


class Verdict(Record, kind="verdict"):
    """Whether the quality gate accepted the model's claim that it has finished."""

    accepted: bool
    reason: str


class Outcome(Record, kind="outcome"):
    """How a task ended."""

    status: Status
    answer: str | None = None
    changed_files: list[str] = []
    warnings: list[str] = []
    notes: list[str] = []
    evidence: list[str] = []
    proof: Proof | None = None


class Compaction(Record, kind="compaction"):
    """How the log is shortened for the model from here on. Only the latest compaction applies.

    `images`, `fold`, `cut` and `through` are record ids.
    """

    images: int = 0  # the images of records before this are left out
    fold: int = 0  # results before this are shown as refs
    cut: int = 0  # records before this are replaced by `standing` and `summary`
    standing: str = ""  # text that the model must still see after the cut, whatever the summary says
    summary: str = ""
    cap: int = 0  # the maximum characters shown of each result, up to the record `through`
    through: int = 0
    usage: Usage | None = None  # of the model request that wrote the summary


class Jump(Record, kind="jump"):
    """The first record after a fork or a rewind. It keeps the journal from reusing the old branch's records."""

    changes: list[Change] = []  # what a rewind does to the files
    left: list[Change] = []  # the changes that the rewind did not revert, which the new branch starts with

    def owned_changes(self) -> Iterable[OwnedChange]:
        return (OwnedChange(change, Owner.UNCERTAIN, self.id) for change in self.left)


class Overwritten(FileChanges, kind="overwritten"):
    """The user's edits that a rewind overwrote. It ends the old branch, so undoing the rewind restores them."""

    def owned_changes(self) -> Iterable[OwnedChange]:
        return (OwnedChange(change, Owner.OTHER, self.id) for change in self.changes)

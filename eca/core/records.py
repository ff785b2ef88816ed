"""What the log holds. These classes are the storage format: add fields with defaults, and never change one."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, Field, JsonValue
from pydantic_core import from_json

from eca.core.files import Change
from eca.core.state import Status, Todo, Usage, Waiting
from eca.core.text import one_line, some, valid_unicode

KINDS: dict[str, type["Record"]] = {}


class Owner(Enum):
    """Who changed a file."""

    THREAD = auto()
    UNCERTAIN = auto()
    OTHER = auto()


class OwnedChange(NamedTuple):
    change: Change
    owner: Owner
    record: int = 0
    is_only_copy: bool = False
    inputs: Sequence[str] = ()  # of the command that made it


class Record(BaseModel):
    kind: ClassVar[str]
    id: Annotated[int, Field(exclude=True)] = 0  # given by the log
    at: Annotated[float, Field(exclude=True)] = 0  # likewise, unless it is set

    def __init_subclass__(cls, kind: str = "", **more: Any) -> None:
        super().__init_subclass__(**more)
        if kind:
            cls.kind = kind
            KINDS[kind] = cls

    @property
    def ref(self) -> str:
        return ref_of(self.id)

    def owned_changes(self) -> Iterable[OwnedChange]:
        """What this record adds to the history of the files on its branch."""
        return ()


def ref_of(record_id: int) -> str:
    """The name by which people and the model cite a record as evidence."""
    return f"e{record_id}"


def id_of(ref: str) -> int:
    """The id that a ref names, or 0, which no record has."""
    return int(ref[1:]) if re.fullmatch(r"e[0-9]{1,18}", ref) else 0


class Request(Record, kind="request"):
    """A task, in the user's words."""

    text: str


class Steering(Request, kind="steering"):
    """What the user typed while the task was under way."""

    through: int  # the last of the inbox's messages that it holds


class ToolOffer(BaseModel):
    """A tool of an MCP server or, with no server, of the program that runs the thread."""

    name: str  # as the model calls it
    server: str
    tool: str
    description: str
    parameters: dict[str, JsonValue]
    read_only: bool = False


class Extensions(Record, kind="equipment"):
    """The skills and servers' tools at hand from here on."""

    text: str = ""  # about the skills, for the model
    has_skills: bool = False
    offers: list[ToolOffer] = []


class Briefing(Record, kind="briefing"):
    """The workspace at the start of a task. Only a thread's first briefing has a text."""

    text: str = ""
    snapshot: str | None = None
    commit: str | None = None  # the repository's HEAD, for a fork's checkout


class Note(Record, kind="note"):
    """Something the harness tells the model outside any call."""

    text: str


class Recalled(Note, kind="recollection"):
    """What memory brought back, at the start of a task or after a cut. It may be nothing."""


class Missing(Note, kind="missing"):
    """Files that the thread made, that no snapshot holds, and that its workspace no longer has."""

    files: list[str]

    @property
    def warnings(self) -> list[str]:
        return [f"The thread made {some(self.files)}, which no snapshot holds and its present workspace lacks."]


class Said(Record, kind="said"):
    """A message that a program gave to the memory library, or a statement given to `eca memory add`."""

    role: Literal["user", "assistant"]
    text: str
    speaker: str = ""
    session: str = ""


class Call(BaseModel):
    id: str
    name: str
    arguments: str  # a JSON object, exactly as the model wrote it
    opaque: dict[str, JsonValue] = {}

    @property
    def values(self) -> dict[str, JsonValue]:
        try:
            values: dict[str, JsonValue] = from_json(self.arguments)
        except ValueError:  # nested too deep, which release 0.1 stored all the same
            return {}
        return values

    @property
    def subject(self) -> str:
        """The argument that best says what the call is about."""
        values = self.values
        telling = (
            "command",
            "cmd",
            "code",
            "expression",
            "pattern",
            "query",
            "name",
            "path",
            "question",
            "summary",
            "content",
            "ref",
        )
        if isinstance(edits := values.get("edits"), list):
            return " ".join(dict.fromkeys(str(each.get("path")) for each in edits if isinstance(each, dict)))
        subject = next((values[key] for key in telling if values.get(key)), None)
        return str(subject or " ".join(str(each) for each in values.values() if isinstance(each, str | int)))

    def __str__(self) -> str:
        return f"{self.name} {one_line(self.subject)}".strip()


Api = Literal["chat", "responses"]


class Target(BaseModel, frozen=True):
    """Which model is asked, and how. A reply's opaque fields go back only to the same target."""

    model: str = ""
    host: str = ""
    api: Api = "chat"


ReplyFault = Literal["empty", "malformed", "cut_off", "overflow"]


class Reply(Record, kind="reply"):
    """A model's reply. One with a fault is kept for its cost and its measure, but is never sent back or acted on."""

    target: Target
    text: str = ""
    calls: list[Call] = []
    reasoning: str = ""  # for people to read; what the provider wants back is in `opaque`
    opaque: dict[str, JsonValue] = {}
    usage: Usage = Usage()
    fault: ReplyFault | None = None
    warnings: list[str] = []

    # About the request.
    tools: str = ""  # digest of the schemas that it offered
    quirks: list[str] = []
    streamed: bool = True
    weight: int = 0  # our guess at its tokens
    counted: int = 0  # the provider's count, where that is believable; after an overflow, the least that it can be
    window: int | None = None  # what an overflow showed


class Decision(Record, kind="decision"):
    """A person's answer, or the one that `--yes` gave for them."""

    approved: bool = True
    text: str = ""
    automatic: bool = False

    @classmethod
    def from_answer(cls, answer: object, waiting: Waiting) -> "Decision":
        """What the value of a LangGraph `Command(resume=...)` means. Nothing but `True` approves."""
        if waiting.kind == "question":
            text = ("yes" if answer else "no") if isinstance(answer, bool) else str(answer)
            return cls(text=valid_unicode(text).strip() or "(no answer)")
        return cls(approved=answer is True, text="" if isinstance(answer, bool) else valid_unicode(str(answer)).strip())


class Intent(Record, kind="intent"):
    """Written before an effect begins: either the changes to make, or the job that will run a command."""

    snapshot: str | None = None
    changes: list[Change] = []
    text: str = ""
    job: str = ""
    command: str = ""
    inputs: list[str] = []  # the paths that the command names, and whose content no snapshot has


CommandEnding = Literal["exited", "timeout", "stopped", "unknown"]


class FileChanges(Record):
    """What changed in the workspace, and the snapshot that was taken afterwards."""

    changes: list[Change] = []
    uncertain: list[str] = []  # the paths of those that someone else may have made
    only_copies: list[str] = []  # the paths that may hold all that is left of a file that no snapshot has
    inputs: list[str] = []  # as in the intent. Once one is gone, the changes may hold all that is left of it
    new_products: list[str] = []  # ignored files that are not sources, such as a program that was built
    replaced_products: list[str] = []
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
    """The workspace changed between two effects. `changes` has what a background process may have done."""


class Evidence(FileChanges):
    """What came of carrying something out."""

    text: str
    ok: bool = True
    full: str | None = None  # digest of the whole output, when `text` is only its head and tail
    command: str = ""
    ending: CommandEnding | None = None
    exit_code: int | None = None
    commit: str | None = None
    has_own_commits: bool = False  # on a worker: some branch or stash holds commits that the remote does not
    warnings: list[str] = []

    @property
    def uncertain_paths(self) -> set[str]:
        """After a power cut, not even the files' times can be relied on."""
        return {each.path for each in self.changes} if self.ending == "unknown" else super().uncertain_paths

    @property
    def outcome(self) -> str:
        if self.ending == "exited":
            return f"exit code {self.exit_code}"
        return self.ending or ("done" if self.ok else "failed")

    @property
    def could_run(self) -> bool:
        """False where the shell found no such program, or the command was cut short through no fault of its own."""
        return self.exit_code not in (126, 127) and self.ending not in ("stopped", "unknown")


class NewFact(BaseModel):
    """A fact to be kept beyond this thread."""

    content: str
    key: str = ""
    sources: list[str]
    files: dict[str, str] = {}  # the digest of each file that it is about


class Result(Evidence, kind="result"):
    """The answer to one call of the latest reply."""

    call: int = 0
    source: Literal["tool", "person", "gate", "guard"] = "tool"
    seen: dict[str, str] = {}  # the digest of each file as the model now knows it
    todos: list[Todo] | None = None
    lesson: NewFact | None = None
    agent: tuple[str, str] | None = None  # the name and digest of one that takes over


class Check(Evidence, kind="check"):
    """The harness's own run of the check."""

    void: str = ""  # why a command that the model named can show nothing, whatever its result
    outdated_by: list[str] = []  # the files that changed while it ran, which it may have seen as they were before

    @property
    def counts(self) -> bool:
        return self.could_run and not self.void


class Finding(BaseModel):
    """One thing that an answer asserts, and what bears it out."""

    about: Literal["ref", "quote", "file", "test", "error"]
    subject: str
    source: str | None = None

    @property
    def objection(self) -> str:
        return {
            "ref": "it cites {}, which does not exist on this branch",
            "quote": 'its evidence, "{}", quotes no real output',
            "file": "it describes {}, which was never read, searched or written",
            "test": 'it says "{}", which no command\'s log shows',
            "error": "it reports {}, which no command's log shows",
        }[self.about].format(self.subject)


class Audit(Record, kind="audit"):
    """The claims of a final answer."""

    findings: list[Finding] = []

    @property
    def objections(self) -> list[str]:
        return [each.objection for each in self.findings if not each.source]


class Verdict(Record, kind="verdict"):
    accepted: bool
    reason: str


class Outcome(Record, kind="outcome"):
    status: Status
    answer: str | None = None
    changed_files: list[str] = []
    warnings: list[str] = []
    notes: list[str] = []
    evidence: list[str] = []


class Compaction(Record, kind="compaction"):
    """How the log is shown to the model from here on. The latest one alone counts. Numbers are ids of records."""

    fold: int = 0  # results before this are shown as refs
    cut: int = 0  # records before this are not shown; `standing` and `summary` are
    standing: str = ""
    summary: str = ""
    cap: int = 0  # characters shown of each result up to `through`
    through: int = 0
    usage: Usage | None = None  # of the request for the summary


class Jump(Record, kind="jump"):
    """Starts the branch of a fork or a rewind, so that the journal finds nothing from the branch that was left."""

    changes: list[Change] = []  # what a rewind does to the files
    left: list[Change] = []  # what it did not revert, which the new branch therefore starts with

    def owned_changes(self) -> Iterable[OwnedChange]:
        return (OwnedChange(change, Owner.UNCERTAIN, self.id) for change in self.left)


class Overwritten(FileChanges, kind="overwritten"):
    """The user's edits that a rewind replaced. They end the branch that was left, so undoing restores them."""

    def owned_changes(self) -> Iterable[OwnedChange]:
        return (OwnedChange(change, Owner.OTHER, self.id) for change in self.changes)
